package main

import (
	"fmt"
	"time"
)

func (l *load) newRun() step { return plan(l.session, l.objective) }

func (l *load) proposal() obj {
	locked := call[step](l.session, "plan_work", obj{"objective": l.objective, "explicit_skill_ids": []string{"api-designer"}})
	return locked.address(obj{"support_skill_ids": []string{"go-coder"}, "purpose": "It knows the handlers"})
}

func (l *load) proposalID() string {
	return call[step](l.session, "propose_support_consent", l.proposal()).ProposalID
}

var loopProbes = []probe{
	{"plan_work", func(l *load) time.Duration { return l.tool("plan_work", obj{"objective": l.objective}) }},
	{"plan_work, a status question", tool("plan_work", obj{"objective": "How is it going?"}).time},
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
	tool("get_router_status", nil),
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
