//go:build linux || darwin

package process

import (
	"encoding/json"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	supervisorName = "signalbox-supervisor"
	lifelineFD     = 3
	reportFD       = 4
	// graceTime lets a program clean up between SIGTERM and SIGKILL.
	graceTime = time.Second
	// killTime bounds the attempts on a process that cannot be killed, such as one that root owns.
	killTime = 5 * time.Second
)

// report is how the program ended. Empty means well.
type report struct {
	StartError string
	Exit       *ExitError
}

// Every binary that links this package can be its own supervisor, test binaries too.
func init() {
	if len(os.Args) > 1 && os.Args[0] == supervisorName {
		_ = json.NewEncoder(os.NewFile(reportFD, "report")).Encode(supervise(os.Args[1:]))
		syscall.Exit(0)
	}
}

func supervise(args []string) report {
	syscall.CloseOnExec(lifelineFD)
	syscall.CloseOnExec(reportFD)
	if err := adoptOrphans(); err != nil {
		return report{StartError: err.Error()}
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	go func() {
		_, _ = os.NewFile(lifelineFD, "lifeline").Read(make([]byte, 1))
		stop <- syscall.SIGHUP
	}()

	child, err := os.StartProcess(args[0], args, &os.ProcAttr{
		Files: []*os.File{os.Stdin, os.Stdout, os.Stderr},
		Sys:   &syscall.SysProcAttr{Setpgid: true},
	})
	if err != nil {
		return report{StartError: err.Error()}
	}
	ended, childless := make(chan syscall.WaitStatus, 1), make(chan struct{})
	go reap(child.Pid, ended, childless)
	defer endTree(child.Pid, childless)

	select {
	case <-stop:
		return report{Exit: &ExitError{Status: -1, Signal: syscall.SIGTERM.String()}}
	case status := <-ended:
		if status.Signaled() {
			return report{Exit: &ExitError{Status: -1, Signal: status.Signal().String()}}
		}
		if status.ExitStatus() != 0 {
			return report{Exit: &ExitError{Status: status.ExitStatus()}}
		}
		return report{}
	}
}

// reap collects the program and every orphan that falls to this process, until none is left.
func reap(program int, ended chan<- syscall.WaitStatus, childless chan<- struct{}) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if err == syscall.ECHILD {
			close(childless)
			return
		}
		if pid == program {
			ended <- status
			program = 0
		}
	}
}

func endTree(group int, childless <-chan struct{}) {
	known := map[int]bool{}
	signalAll := func(sig syscall.Signal) {
		// List first: on macOS the death of a parent cuts the trail to its children.
		pids := descendants(known)
		_ = syscall.Kill(-group, sig)
		for _, pid := range pids {
			_ = syscall.Kill(pid, sig)
		}
	}
	gone := func(wait time.Duration) bool {
		select {
		case <-childless:
			return true
		case <-time.After(wait):
			return false
		}
	}
	if gone(5*time.Millisecond) && syscall.Kill(-group, 0) != nil {
		return
	}
	signalAll(syscall.SIGTERM)
	gone(graceTime)
	for deadline := time.Now().Add(killTime); time.Now().Before(deadline); {
		signalAll(syscall.SIGKILL)
		if gone(20 * time.Millisecond) {
			return
		}
	}
}

// descendants lists the living processes below this one, adding them to those known to be ours.
func descendants(known map[int]bool) []int {
	children := map[int][]int{}
	var found []int
	for pid, parent := range parents() {
		if known[pid] {
			parent = os.Getpid()
		}
		children[parent] = append(children[parent], pid)
	}
	for queue := children[os.Getpid()]; len(queue) > 0; queue = queue[1:] {
		known[queue[0]] = true
		found = append(found, queue[0])
		queue = append(queue, children[queue[0]]...)
	}
	return found
}
