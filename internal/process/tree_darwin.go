package process

import (
	"os"

	"golang.org/x/sys/unix"
)

func executable() (string, error) { return os.Executable() }

// adoptOrphans has nothing to ask for: macOS gives every orphan to launchd.
func adoptOrphans() error { return nil }

// parents maps every process to its parent.
func parents() map[int]int {
	found := map[int]int{}
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, p := range processes {
		found[int(p.Proc.P_pid)] = int(p.Eproc.Ppid)
	}
	return found
}
