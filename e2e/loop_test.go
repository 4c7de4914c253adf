package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/models"
)

func TestThreePhasesTakeFourCalls(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addUsualSkills()
	a := w.agent()

	plan := a.plan(threePhases).want(
		"routing_envelope", "phased", "phases", []string{"design", "implement", "verify"},
		"signals", obj{"distinct_stages": 3, "dependency_edges": 2, "resumable": false},
		"decision", obj{
			"execution_kind": "routed-work", "envelope": "phased", "classifier_revision": "deterministic-objective-v2",
			"classification_source": "deterministic-analyzer", "classification_reason_codes": []string{"multiple-distinct-stages"},
		},
		"selection_mode", "auto", "route_source", "builtin-default", "activation_status", "intended-unverified",
		"planned_skill_ids", []string{"skill:api-designer"}, "authority_mode", "router-local",
		"work_item.phase_id", "design", "work_item.status", "ready", "work_item.state_version", 1, "work_item.exit_gate", "design-done",
		"work_item.skill_paths", []string{filepath.Join(w.workspace, ".agents", "skills", "api-designer", "SKILL.md")})
	second := a.pass(plan).want("run_status", "running", "work_item.phase_id", "implement", "work_item.primary_skill_id", "skill:go-coder",
		"evidence_class", "user-or-agent-reported-local", "host_transition_authorized", false, "replayed", false)
	third := a.pass(second).want("work_item.phase_id", "verify", "work_item.primary_skill_id", "skill:test-writer")
	last := a.pass(third).want("run_status", "completed", "work_item", nil)

	// The scratch folder's name is no part of the product's cost.
	traffic := strings.ReplaceAll(plan.text+second.text+third.text+last.text, filepath.Dir(w.workspace), "/home/user") +
		string(models.JSON([]obj{{"objective": threePhases}, plan.gate(), second.gate(), third.gate()}))
	if len(traffic) > 3500 {
		t.Errorf("the run took %d bytes", len(traffic))
	}
	a.call("get_next_work", nil).want("status", "no-ready-work", "run_status", "completed", "host_goal_mutated", false)
	a.call("get_router_status", obj{"workflow_run_id": plan.runID()}).
		want("runs.0.run_status", "completed", "phases.2.status", "completed", "phases.2.evidence.unchecked", true)
	if strays := a.Strays(); len(strays) > 0 {
		t.Errorf("not protocol: %q", strays)
	}
}

func TestASingleTakesTwoCalls(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addUsualSkills()
	a := w.agent()
	plan := a.plan("Fix the typo in the footer").want("routing_envelope", "single", "phases", []string{"single-work"}, "planned_skill_ids", nil)
	a.pass(plan).want("run_status", "completed")
	a.pass(plan).want("replayed", true, "run_status", "completed")
}

func TestAFailedGateReturnsToWorkWithAFreshRoute(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	plan := a.plan(threePhases).want("work_item.primary_skill_id", nil)

	w.addUsualSkills()
	a.call("evaluate_gate", plan.address()).want("passed", false, "failures", []string{"missing-local-check:design-done"},
		"work_item.status", "active", "work_item.state_version", 2, "work_item.primary_skill_id", "skill:api-designer")
	a.call("evaluate_gate", plan.gate(obj{"reported_outcome": "TESTS FAILED"})).want("passed", false)
	a.call("evaluate_gate", plan.gate(obj{"succeeded": false, "reported_outcome": "no paging yet"})).want("failures", []string{"reported-failure"})
	a.call("get_next_work", nil).want("status", "in-progress", "last_gate_failure.reported_outcome", "no paging yet")

	if err := os.RemoveAll(filepath.Join(w.workspace, ".agents")); err != nil {
		t.Fatal(err)
	}
	a.call("record_work_event", plan.event("pause")).want("status", "paused", "resulting_state_version", 5)
	a.refused("transition-not-allowed", "evaluate_gate", plan.gate()).mentions("resume")
	a.call("record_work_event", plan.event("resume")).want("status", "active", "work_item.primary_skill_id", nil)
	a.pass(plan, obj{"reported_outcome": "fixed the tests that failed"})
	w.json("status", plan.runID()).want("phases.0.routes.0.cause", "entry", "phases.0.routes.1.cause", "failed-gate", "phases.0.routes.4.cause", "resume")
}

func TestARepeatedGateNeverTouchesTheNextPhase(t *testing.T) {
	t.Parallel()
	a := newWorld(t).agent()
	plan := a.plan(threePhases)
	second := a.pass(plan)
	for range 3 {
		a.pass(plan).want("replayed", true, "work_item", second.get("work_item"))
	}
	a.call("get_next_work", nil).want("work_item.phase_id", "implement", "work_item.state_version", 1)
}

func TestAKilledDaemonAndServerLoseNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	first := w.agent()
	plan := first.plan(threePhases)
	gate := plan.gate(obj{"notes": "Orders are paged by cursor", "idempotency_key": "k"})
	first.call("evaluate_gate", gate)
	w.agent().call("get_next_work", nil).want("other_window", true)
	first.Kill()
	w.killDaemon()

	second := w.agent()
	next := second.call("get_next_work", nil).want("status", "ready", "run_status", "running", "objective", threePhases, "other_window", nil,
		"work_item.phase_id", "implement", "work_item.notes", []obj{{"from": "design", "text": "Orders are paged by cursor"}})
	second.call("evaluate_gate", gate).want("replayed", true)

	// The daemon also comes back in the middle of a client's life.
	w.killDaemon()
	second.pass(second.pass(next)).want("run_status", "completed")
}

func TestSkipFailAndCancel(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()

	plan := a.plan(threePhases)
	a.refused("invalid-arguments", "record_work_event", plan.address(obj{"observation": "skip"})).mentions("reason")
	a.refused("invalid-arguments", "record_work_event", plan.event("skip", obj{"phase_id": nil})).mentions("design")
	second := a.call("record_work_event", plan.event("skip")).want("status", "skipped", "work_item.phase_id", "implement")
	a.call("record_work_event", second.event("fail")).want("run_status", "failed")
	a.refused("transition-not-allowed", "evaluate_gate", second.gate())
	a.refused("transition-not-allowed", "evaluate_gate", second.gate(obj{"phase_id": "verify"}))

	plan = a.plan(threePhases)
	a.pass(plan)
	a.call("record_work_event", plan.event("cancel")).want("run_status", "cancelled", "phase_id", "implement")
	a.call("record_work_event", plan.event("cancel")).want("run_status", "cancelled", "replayed", true)
	a.call("get_next_work", nil).want("status", "no-ready-work", "run_status", "cancelled", "reason", "because")
}

func TestWhichRunIsResumed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	one, two := w.agent(), w.agent()
	one.call("get_next_work", nil).want("status", "no-ready-work", "runs", nil)
	first, second := one.plan("Rename the cart module"), two.plan("Add a --json flag to the list command")
	one.call("get_next_work", nil).want("workflow_run_id", first.runID())
	two.call("get_next_work", nil).want("workflow_run_id", second.runID())
	if listed := w.agent().call("get_next_work", nil).want("work_item", nil); listed.count("runs") != 2 {
		t.Fatalf("want both runs: %s", listed.text)
	}
	one.pass(first)
	w.agent().call("get_next_work", nil).want("workflow_run_id", second.runID())
}

func TestAStatusQuestionCreatesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.json("plan", "what's the status?").want("decision.execution_kind", "control-query", "workflow_run_id", nil)
	if w.daemonPID() != 0 {
		t.Error("a question started the daemon")
	}
	a := w.agent()
	plan := a.plan(threePhases)
	a.plan("are you done yet?").want("decision.execution_kind", "control-query", "runs.0.workflow_run_id", plan.runID(), "runs.0.phase_id", "design", "runs.1", nil)
}

func TestTheCallerMayNameThePhases(t *testing.T) {
	t.Parallel()
	a := newWorld(t).agent()
	plan := a.call("plan_work", obj{"objective": "Move to the new queue", "phases": []any{"spike", obj{"phase_id": "ship", "objective": "Deploy it"}}}).
		want("phases", []string{"spike", "ship"}, "decision.classification_source", "caller-work-mode-hint")
	a.pass(a.pass(plan).want("work_item.objective", "Deploy it", "work_item.exit_gate", "ship-done")).want("run_status", "completed")

	forced := a.call("plan_work", obj{"objective": "Rename the cart module", "requested_work_mode": "phased"}).want("phases", []string{"implement", "verify"})
	a.pass(a.pass(forced)).want("run_status", "completed")
	a.call("plan_work", obj{"objective": threePhases, "requested_work_mode": "single"}).want("phases", []string{"single-work"})
}

func TestLongTextIsCutAndCanBeReadWhole(t *testing.T) {
	t.Parallel()
	a := newWorld(t).agent()
	objective := "Fix the parser for this input: " + strings.Repeat("\"é\\<\x01", (models.MaxObjectiveBytes-31)/6)
	plan := a.call("plan_work", obj{"objective": objective, "requested_work_mode": "phased"})
	a.pass(plan, obj{"notes": strings.Repeat("n", models.MaxNotesBytes)})

	next := a.call("get_next_work", nil)
	for cursor, want := range map[string]string{next.str("cursor"): objective, next.str("work_item.cursor"): strings.Repeat("n", models.MaxNotesBytes)} {
		var whole strings.Builder
		for cursor != "" {
			page := a.call("get_router_status", obj{"workflow_run_id": plan.runID(), "cursor": cursor})
			whole.WriteString(page.str("text"))
			cursor = page.str("cursor")
		}
		if !strings.HasSuffix(whole.String(), want) {
			t.Errorf("read %d bytes that do not end in the %d sent", whole.Len(), len(want))
		}
	}
}

func TestARefusedCallThatOvertakesAPhaseLeavesItRunning(t *testing.T) {
	t.Parallel()
	a := newWorld(t).agent()
	for range 8 {
		step := a.plan(threePhases)
		for step.get("work_item") != nil {
			a.refused("transition-not-allowed", "record_work_event", step.event("resume"))
			a.call("get_next_work", nil).want("status", "ready", "work_item.state_version", 1)
			step = a.pass(step)
		}
	}
}

func TestTheLongestNotesOnEveryPhaseDoNotEndARun(t *testing.T) {
	t.Parallel()
	a := newWorld(t).agent()
	var phases []string
	for i := range models.MaxPhases {
		phases = append(phases, fmt.Sprint("step-", i))
	}
	// Temporal stores each of these characters as six bytes.
	step := a.call("plan_work", obj{"objective": "Fix it", "phases": phases})
	for range phases {
		step = a.pass(step, obj{"notes": strings.Repeat("<", models.MaxNotesBytes)})
	}
	step.want("run_status", "completed")
}
