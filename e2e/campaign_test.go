package e2e

import (
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"
)

var campaignKills = flag.Int("kills", 30, "kills in the fault campaign; the long one takes 1000, with -timeout 1h")

// The model is the list of what was acknowledged. A change that is lost leaves a state_version, a count of failed
// gates or a plan revision too low, and one that is applied twice leaves it too high.
type (
	modelRun struct {
		id, status string
		phases     []*modelPhase
		// revision and items are a goal's.
		revision, items int
		// finish is set for a run that is left open until the kills are over.
		finish func()
	}
	modelPhase struct {
		at                   result
		status, notes        string
		version, failedGates int
		consent              string
	}
)

// enter adds the phase that an answer hands out.
func (m *modelRun) enter(at result) *modelPhase {
	at.t.Helper()
	p := &modelPhase{at: at.want("work_item.state_version", 1), status: "ready", version: 1}
	m.phases = append(m.phases, p)
	return p
}

func (v *victim) planRun(args obj) (*modelRun, result) {
	plan := v.insist("plan_work", v.keyed(args))
	return &modelRun{id: plan.runID(), status: "completed"}, plan
}

// change sends a call that the phase must count exactly once.
func (v *victim) change(p *modelPhase, status, tool string, args obj) result {
	v.t.Helper()
	p.status, p.version = status, p.version+1
	return v.insist(tool, args).want("resulting_state_version", p.version)
}

// passPhase needs no key, since a passed gate replays by itself.
func (v *victim) passPhase(p *modelPhase) result {
	v.t.Helper()
	for v.dice.IntN(4) == 0 {
		p.failedGates++
		v.change(p, "active", "evaluate_gate", v.keyed(p.at.gate(obj{"succeeded": false}))).want("passed", false)
	}
	p.notes = fmt.Sprint("Note ", v.dice.Uint32())
	return v.change(p, "completed", "evaluate_gate", p.at.gate(obj{"notes": p.notes})).want("passed", true)
}

func (v *victim) passAll(m *modelRun, at result) {
	v.t.Helper()
	for at.get("work_item") != nil {
		at = v.passPhase(m.enter(at))
	}
	at.want("run_status", "completed")
}

func (v *victim) single() *modelRun {
	m, plan := v.planRun(obj{"objective": "Rename the cart module"})
	v.passAll(m, plan)
	return m
}

func (v *victim) shortForm() *modelRun {
	m, plan := v.planRun(obj{"objective": threePhases})
	v.passAll(m, plan)
	return m
}

func (v *victim) longForm() *modelRun {
	m, at := v.planRun(obj{"objective": threePhases})
	for range 3 {
		p := m.enter(at)
		for _, step := range [][2]string{{"start", "active"}, {"pause", "paused"}, {"resume", "active"}, {"submit", "verifying"}} {
			v.change(p, step[1], "record_work_event", v.keyed(at.event(step[0], obj{"expected_state_version": p.version})))
		}
		at = v.change(p, "completed", "evaluate_gate", v.keyed(at.gate(obj{"expected_state_version": p.version}))).want("passed", true)
	}
	return m
}

func (v *victim) cancelled() *modelRun {
	m, plan := v.planRun(obj{"objective": threePhases})
	second := m.enter(v.passPhase(m.enter(plan)))
	v.change(second, "skipped", "record_work_event", v.keyed(second.at.event("cancel"))).want("run_status", "cancelled")
	m.status = "cancelled"
	return m
}

func (v *victim) leftOpen() *modelRun {
	m, plan := v.planRun(obj{"objective": threePhases})
	first := m.enter(plan)
	v.passPhase(first)
	m.finish = func() {
		v.passAll(m, v.insist("get_next_work", obj{"workflow_run_id": m.id}).want("work_item.phase_id", "implement", "work_item.notes.0.text", first.notes))
	}
	return m
}

func (v *victim) consent() *modelRun {
	m, plan := v.planRun(obj{"objective": threePhases, "explicit_skill_ids": []string{"api-designer"}})
	p := m.enter(plan)
	proposal := v.insist("propose_support_consent", v.keyed(plan.proposing("go-coder"))).want("status", "proposal-required")
	action, support := "approve", []string{"skill:go-coder"}
	if p.consent = "approved"; v.dice.IntN(2) == 0 {
		action, p.consent, support = "reject", "rejected", nil
	}
	v.insist("transition_support_consent", proposal.deciding(action)).want("status", p.consent)
	v.insist("get_next_work", plan.inRun()).want("work_item.support_skill_ids", support)
	v.passAll(m, v.passPhase(p))
	return m
}

func (v *victim) steeredGoal() *modelRun {
	items := []obj{workItem("a"), {"id": "b", "objective": threePhases, "depends_on": []string{"a"}}}
	m, goal := v.planRun(obj{"objective": "Launch the shop", "work_items": append(slices.Clone(items), workItem("dropped", "b"))})
	m.revision = 1
	at := v.insist("get_next_work", goal.inRun(obj{"claimant": v.name})).want("work_item.work_item_id", "a")
	for last := "b"; m.revision < 3; m.revision++ {
		added := fmt.Sprint("added-", m.revision)
		items, last = append(items, workItem(added, last)), added
		v.insist("plan_work", v.keyed(goal.inRun(obj{"work_items": items}))).want("plan_revision", m.revision+1, "diff.added", []string{added})
		at = v.passPhase(m.enter(at))
	}
	v.passAll(m, at)
	m.items = len(items)
	return m
}

// audit compares a run with the model, both as status shows it and as its history replays.
func (m *modelRun) audit(w *world, a *agent) {
	a.t.Helper()
	status := a.call("get_router_status", obj{"workflow_run_id": m.id}).want("runs.0.run_status", m.status)
	if m.revision > 0 {
		status.want("plan_revision", m.revision, "progress", obj{"total": m.items, "completed": m.items, "active": 0, "failed": 0})
		w.explain(m.id).want(fmt.Sprint("revisions.", m.revision-1, ".number"), m.revision, fmt.Sprint("revisions.", m.revision), nil)
	}
	for _, p := range m.phases {
		if m.revision > 0 {
			status = a.call("get_router_status", obj{"workflow_run_id": m.id, "work_item_id": p.at.str("work_item.work_item_id")}).want("work_items.0.attempts", 1)
		}
		listed, _ := status.get("phases").([]any)
		at := slices.IndexFunc(listed, func(phase any) bool { return phase.(obj)["phase_id"] == p.at.str("work_item.phase_id") })
		if at < 0 {
			a.t.Fatalf("%s is missing from %s", p.at.str("work_item.phase_id"), status.text)
		}
		shown := result{t: a.t, text: status.text, tree: listed[at]}.want("consents.0.status", unlessZero(p.consent), "consents.1", nil)
		for _, view := range []result{shown, w.explain(shown.str("workflow_id"))} {
			view.want("status", p.status, "state_version", p.version, "notes", unlessZero(p.notes), "failed_gates", unlessZero(p.failedGates))
		}
	}
}

func unlessZero[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

func TestTheFaultCampaign(t *testing.T) {
	t.Parallel()
	c := newChaos(t, 4)
	load := []func(*victim) *modelRun{
		(*victim).single, (*victim).shortForm, (*victim).longForm, (*victim).cancelled, (*victim).leftOpen, (*victim).consent, (*victim).steeredGoal,
	}
	var mu sync.Mutex
	var runs []*modelRun
	c.rage(t, 300*time.Millisecond, func() bool { return c.kills() >= *campaignKills }, func(v *victim, calm func() bool) {
		var own []*modelRun
		// Each goes round the kinds from another start, so that even a short campaign has them all.
		for turn := 2 * slices.Index(c.victims, v); !calm() || len(own) < 2; turn++ {
			own = append(own, load[turn%len(load)](v))
		}
		for _, run := range own {
			if run.finish != nil {
				run.finish()
			}
		}
		mu.Lock()
		defer mu.Unlock()
		runs = append(runs, own...)
	})

	phases := 0
	for _, run := range runs {
		run.audit(c.world, c.witness)
		phases += len(run.phases)
	}
	listed := 0
	for args := (obj{}); args["cursor"] != ""; {
		page := c.witness.call("get_router_status", args)
		listed, args["cursor"] = listed+page.count("runs"), page.str("cursor")
	}
	if listed != len(runs)+1 {
		t.Errorf("%d runs are stored, but %d were planned besides the witness's", listed, len(runs))
	}
	c.awaitWorkflowCount(stillOpen, 0)
	c.awaitWorkflowCount("WorkflowType = 'Phase' AND ExecutionStatus = 'Completed'", phases+1)
	t.Logf("%d runs with %d phases match the model", len(runs), phases)
}
