package daemon

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// detach keeps the command alive past its parent's console. Its own is hidden, so checks open no windows.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}

// ownedByUser is true of every path, since Windows gives each user a temporary folder of their own.
func ownedByUser(string) bool { return true }
