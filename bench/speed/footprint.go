package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/daemon"
)

func measureFootprint(b *bench) {
	if runtime.GOOS != "linux" {
		fmt.Println("  not measured: the figures come from Linux's /proc")
		return
	}
	const runs, settling, idling = 30, 10 * time.Second, 30 * time.Second
	ours := b.newSignalbox(usualSkills)
	s := ours.window()
	for range runs {
		threePhaseRun(s)
	}
	plan(s, threePhases)
	state, running := daemon.Current(ours.data())
	expect(running, "no daemon is running")
	window, after := s.Cmd.Process.Pid, fmt.Sprintf("after %d runs", runs)
	b.row("One window, straight after calls back to back", after, anonymousMB(window), "MB", atMost(20))
	b.row("The daemon", after, anonymousMB(state.PID), "MB", atMost(120))

	time.Sleep(settling)
	b.row("One window, at rest", after, anonymousMB(window), "MB", atMost(20))
	before := cpuTime(window) + cpuTime(state.PID)
	time.Sleep(idling)
	spent := cpuTime(window) + cpuTime(state.PID) - before
	b.row("Idle CPU of both, with a run open, of one core", fmt.Sprint("over ", idling), 100*spent.Seconds()/idling.Seconds(), "%", under(2))
}

// procFields are the words of a process's file that follow a mark.
func procFields(pid int, file, mark string) []string {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file)))), mark)
	return strings.Fields(rest)
}

func anonymousMB(pid int) float64 {
	return float64(must(strconv.Atoi(procFields(pid, "status", "RssAnon:")[0]))) * 1024 / 1e6
}

func cpuTime(pid int) time.Duration {
	const tick = 10 * time.Millisecond
	fields := procFields(pid, "stat", ") ")
	user, system := must(strconv.Atoi(fields[11])), must(strconv.Atoi(fields[12]))
	return time.Duration(user+system) * tick
}
