//go:build unix

package daemon

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// detach keeps the command alive past its parent's terminal and process group, and holding none of its files.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// Descriptors that this process inherited would otherwise be passed on, and keep a caller's pipe or lock open.
	descriptors, _ := os.ReadDir("/dev/fd")
	for _, entry := range descriptors {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}

// ownedByUser reports whether a file and every folder above it belong to this user or to root.
func ownedByUser(file string) bool {
	var info syscall.Stat_t
	if syscall.Lstat(file, &info) != nil || info.Uid != 0 && int(info.Uid) != os.Getuid() {
		return false
	}
	return file == filepath.Dir(file) || ownedByUser(filepath.Dir(file))
}
