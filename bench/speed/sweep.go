package main

import (
	"fmt"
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
}

func (b *bench) newLoad(scale int) *load {
	l := &load{signalbox: b.newSignalbox(usualSkills * scale), scale: scale, items: workItems(20 * scale)}
	l.objective = threePhases + ". " + strings.Repeat("The old orders page is slow for our customers. ", 10*scale)
	l.seedClosedRuns(100 * scale)
	l.session = l.window()
	l.goal = planGoal(l.session, l.items)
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

func (l *load) newRun() step { return plan(l.session, l.objective) }

func (l *load) proposal() obj {
	locked := call[step](l.session, "plan_work", obj{"objective": l.objective, "explicit_skill_ids": []string{"api-designer"}})
	return locked.address(obj{"support_skill_ids": []string{"go-coder"}, "purpose": "It knows the handlers"})
}

func (l *load) proposalID() string {
	return call[step](l.session, "propose_support_consent", l.proposal()).ProposalID
}

// probe times one call. What it does to prepare that call does not count.
type probe struct {
	name string
	time func(*load) time.Duration
}

// command is a probe of a command that needs nothing prepared.
func command(line string) probe {
	return probe{"signalbox " + line, func(l *load) time.Duration { return l.shell(strings.Fields(line)...) }}
}

var loopProbes = []probe{
	{"plan_work", func(l *load) time.Duration { return l.tool("plan_work", obj{"objective": l.objective}) }},
	{"plan_work, a status question", func(l *load) time.Duration { return l.tool("plan_work", obj{"objective": "How is it going?"}) }},
	{"plan_work, a goal", func(l *load) time.Duration {
		return l.tool("plan_work", obj{"objective": "Tidy the modules", "work_items": l.items})
	}},
	{"plan_work, steering", func(l *load) time.Duration {
		l.items[len(l.items)-1]["objective"] = fmt.Sprint("Rename field ", time.Now().UnixNano())
		return l.tool("plan_work", obj{"workflow_run_id": l.goal.RunID, "work_items": l.items})
	}},
	{"get_next_work", func(l *load) time.Duration { return l.tool("get_next_work", obj{"workflow_run_id": l.newRun().RunID}) }},
	{"record_work_event", func(l *load) time.Duration {
		return l.tool("record_work_event", l.newRun().address(obj{"observation": obj{"transition": "start"}}))
	}},
	{"evaluate_gate", func(l *load) time.Duration {
		run := l.newRun()
		return l.waiting(thinking/4, func() { pass(l.session, run) })()
	}},
	{"get_router_status", func(l *load) time.Duration { return l.tool("get_router_status", nil) }},
	{"get_router_status, a goal", func(l *load) time.Duration { return l.tool("get_router_status", obj{"workflow_run_id": l.goal.RunID}) }},
	{"propose_support_consent", func(l *load) time.Duration { return l.tool("propose_support_consent", l.proposal()) }},
	{"transition_support_consent", func(l *load) time.Duration {
		return l.tool("transition_support_consent", obj{"proposal_id": l.proposalID(), "action": "approve"})
	}},

	{"signalbox plan", func(l *load) time.Duration { return l.shell("plan", l.objective) }},
	{"signalbox next", func(l *load) time.Duration { return l.shell("next", l.newRun().RunID) }},
	{"signalbox gate", func(l *load) time.Duration { return l.shell("gate", l.newRun().RunID) }},
	{"signalbox approve", func(l *load) time.Duration { return l.shell("approve", l.proposalID()) }},
	{"signalbox cancel", func(l *load) time.Duration { return l.shell("cancel", l.newRun().RunID) }},
	{"signalbox forget", func(l *load) time.Duration { return l.shell("forget", threePhaseRun(l.session)) }},
	{"signalbox status, a goal", func(l *load) time.Duration { return l.shell("status", l.goal.RunID) }},
	{"signalbox status --mermaid", func(l *load) time.Duration { return l.shell("status", l.goal.RunID, "--mermaid") }},
	{"signalbox route", func(l *load) time.Duration { return l.shell("route", "--explain", l.objective) }},
	command("status"), command("skills list"), command("skills lint"), command("doctor"), command("version"),
	command("install claude --dry-run"),
}

func measureSweep(b *bench) {
	fmt.Println("  usual: 50 skills, 100 closed runs, a goal of 20 items, objectives of 0.5 KB")
	large, usual := b.newLoad(10), b.newLoad(1)
	for _, p := range loopProbes {
		took := interleave(max(b.rounds/3, 1), func() time.Duration { return p.time(large) }, func() time.Duration { return p.time(usual) })
		b.ratio(p.name, took[0], took[1], atMost(10))
	}
}
