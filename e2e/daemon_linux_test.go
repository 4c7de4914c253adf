package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestDoctorListsEveryPortAndAllFilesArePrivate(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.configure("lease: 1h")
	if err := os.Chmod(w.dir().Path("config"), 0o755); err != nil {
		t.Fatal(err)
	}
	w.cli("plan", threePhases)
	process := fmt.Sprint("/proc/", w.daemonPID())
	var open, listening []string
	descriptors, _ := filepath.Glob(process + "/fd/*")
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor)
		open = append(open, target)
	}
	for _, table := range []string{"tcp", "tcp6"} {
		sockets, _ := os.ReadFile(process + "/net/" + table)
		for line := range strings.Lines(string(sockets)) {
			if fields := strings.Fields(line); fields[3] == "0A" && slices.Contains(open, "socket:["+fields[9]+"]") {
				host, hexPort, _ := strings.Cut(fields[1], ":")
				port, _ := strconv.ParseUint(hexPort, 16, 16)
				listening = append(listening, fmt.Sprint(strings.Replace(host, "0100007F", "127.0.0.1", 1), ":", port))
			}
		}
	}
	if listed := w.daemonListeners(); !slices.Equal(slices.Sorted(slices.Values(listed)), slices.Sorted(slices.Values(listening))) {
		t.Errorf("doctor lists %v, and the daemon listens on %v", listed, listening)
	}

	w.stopDaemon()
	w.eachDataFile(func(path string, mode fs.FileMode) error {
		if mode.Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, mode)
		}
		return nil
	})
}

func (w *world) eachDataFile(visit func(path string, mode fs.FileMode) error) {
	w.t.Helper()
	err := filepath.Walk(w.data, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		return visit(path, info.Mode())
	})
	if err != nil {
		w.t.Fatal(err)
	}
}

func TestADeletedDataDirectoryStartsAfresh(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	lost := a.plan(threePhases)
	orphan := w.daemonPID()
	if err := os.RemoveAll(w.data); err != nil {
		t.Fatal(err)
	}
	a.refused("capability-unavailable", "evaluate_gate", lost.gate())
	step := a.plan(threePhases)
	w.eventually("the orphaned daemon to exit", func() bool { return unix.Kill(orphan, 0) != nil })
	w.killDaemon()
	a.pass(step).want("work_item.phase_id", "implement")
}

// A limit on file size fails writes as a full disk does, and needs no privilege.
func TestAFullDiskIsNamedAndLosesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	step := a.pass(a.plan(threePhases), obj{"notes": "Paged by cursor"})
	limit := func(pid int, size uint64) {
		if err := unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil); err != nil {
			t.Fatal(err)
		}
	}
	// The daemons that the window starts inherit its limit.
	limit(a.Cmd.Process.Pid, 1)
	limit(w.daemonPID(), 1)
	a.refused("engine-unavailable", "evaluate_gate", step.gate()).mentions("cannot be written", "disk space")

	limit(a.Cmd.Process.Pid, unix.RLIM_INFINITY)
	w.stopDaemon()
	a.call("get_next_work", nil).want("work_item.phase_id", "implement", "work_item.notes.0.text", "Paged by cursor")
	a.pass(a.pass(step)).want("run_status", "completed")
}

func TestAReadOnlyDataDirectoryIsNamedAndLosesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	step := w.json("plan", threePhases)
	w.stopDaemon()
	w.eachDataFile(func(path string, mode fs.FileMode) error { return os.Chmod(path, mode&^0o200) })

	refusal := make(chan error)
	go func() {
		// Root ignores file modes, except in processes started from this thread, which ends with the goroutine.
		runtime.LockOSThread()
		_ = unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_DAC_OVERRIDE, 0, 0, 0) // only root has it to drop
		_, err := w.try("gate", step.runID(), "design")
		refusal <- err
	}()
	if err := <-refusal; err == nil || !strings.Contains(err.Error(), "cannot be written: permission denied") {
		t.Errorf("got %v", err)
	}

	w.eachDataFile(func(path string, mode fs.FileMode) error { return os.Chmod(path, mode|0o200) })
	w.json("next").want("work_item", step.get("work_item"))
}
