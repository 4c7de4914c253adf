package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// load is a Signalbox whose skills, stored runs, goal and texts are all some times the usual size.
type load struct {
	signalbox
	*session
	scale     int
	objective string
	items     []obj
	goal      step
	browser   *http.Client
	board     string
	// revision is the latest of the profile that memory writes.
	revision string
}

func (b *bench) newLoad(scale int) *load {
	l := &load{signalbox: b.newSignalbox(usualSkills * scale), scale: scale, items: workItems(20 * scale)}
	l.objective = threePhases + ". " + strings.Repeat("The old orders page is slow for our customers. ", 10*scale)
	l.env = append(l.env, "CLAUDE_CODE_SESSION_ID="+conversation)
	l.configureEvaluation()
	l.seedClosedRuns(100 * scale)
	l.session = l.window()
	l.goal = planGoal(l.session, l.items)
	l.teachMemory()
	l.openBoard()
	return l
}

// running makes a trial of a command.
func (s signalbox) running(stdin string, args ...string) trial {
	return func() time.Duration {
		cmd := s.command(s.binary, args...)
		cmd.Stdin = strings.NewReader(stdin)
		return timed(func() { output(cmd) })
	}
}

func (l *load) tool(name string, args obj) time.Duration {
	return l.waiting(thinking/4, func() { call[struct{}](l.session, name, args) })()
}

func (l *load) shell(args ...string) time.Duration { return l.running("", args...)() }

// probe times one call. What it does to prepare that call does not count.
type probe struct {
	name string
	time func(*load) time.Duration
}

// command is a probe of a command that needs nothing prepared.
func command(line string) probe {
	return probe{"signalbox " + line, func(l *load) time.Duration { return l.shell(strings.Fields(line)...) }}
}

// tool is a probe of a tool that needs nothing prepared.
func tool(name string, args obj) probe {
	return probe{name, func(l *load) time.Duration { return l.tool(name, args) }}
}

func measureSweep(b *bench) {
	fmt.Println("  usual: 50 skills, 100 closed runs, a goal of 20 items, objectives of 0.5 KB, 10 remembered runs, 20 cases")
	large, usual := b.newLoad(10), b.newLoad(1)
	for _, p := range slices.Concat(loopProbes, hostProbes, boardProbes, evaluationProbes, memoryProbes) {
		took := interleave(max(b.rounds/3, 1), func() time.Duration { return p.time(large) }, func() time.Duration { return p.time(usual) })
		b.ratio(p.name, took[0], took[1], atMost(10))
	}
}
