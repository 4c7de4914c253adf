package e2e

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"

	"go.temporal.io/sdk/client"
)

func workItem(id string, dependsOn ...string) obj {
	return obj{"id": id, "objective": "Build the " + id + " part", "depends_on": dependsOn}
}

func (a *agent) planGoal(items ...obj) result {
	a.t.Helper()
	return a.call("plan_work", obj{"objective": "Launch the shop", "work_items": items})
}

func (a *agent) claimIn(goal result, claimant string, extra ...obj) result {
	a.t.Helper()
	return a.call("get_next_work", goal.inRun(append(extra, obj{"claimant": claimant})...))
}

func (r result) inRun(extra ...obj) obj {
	args := r.address(extra...)
	delete(args, "phase_id")
	return args
}

func TestAGoalRunsInDependencyOrder(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addUsualSkills()
	a := w.agent()
	goal := a.planGoal(workItem("docs"), obj{"id": "api", "objective": threePhases, "milestone": "beta"}, workItem("web", "api")).
		want("routing_envelope", "managed-goal", "plan_revision", 1, "work_item.work_item_id", "api", "work_item.primary_skill_id", "skill:api-designer")

	web := obj{"phase_id": "web/single-work", "check_ids": []string{"router-local-single-completed"}}
	a.refused("transition-not-allowed", "evaluate_gate", goal.gate(web)).mentions("depends on api")
	first := a.claimIn(goal, "one").want("work_item.phase_id", "api/design")
	a.claimIn(goal, "one").want("work_item", first.get("work_item"))
	docs := a.claimIn(goal, "two").want("work_item.work_item_id", "docs")
	a.claimIn(goal, "three").want("status", "no-ready-work", "work_item", nil)
	a.refused("state-conflict", "evaluate_gate", docs.gate(obj{"claimant": "three"})).mentions("two")
	contains(t, w.cli("status", goal.runID()), "beta  0 of 1 complete, 1 active", "held by one in api/design", "after api")
	contains(t, w.cli("status", goal.runID(), "--mermaid"), "flowchart", `subgraph m2["beta"]`, "n2 --> n3")

	verify := a.pass(a.pass(first, obj{"notes": "Paged by cursor"}))
	next := a.pass(verify).want("run_status", "running", "work_item.work_item_id", "web", "work_item.dependency_ids", []string{"api"},
		"work_item.notes", []obj{{"from": "api/design", "text": "Paged by cursor"}})
	a.pass(verify).want("replayed", true, "work_item.work_item_id", "web")
	a.claimIn(goal, "three").want("work_item", nil)
	a.pass(docs).want("work_item", nil, "goal_status_candidate", nil)
	a.pass(next).want("run_status", "completed", "goal_status_candidate", obj{"status": "complete", "evidence": obj{"user-or-agent-reported-local": 3}})
	a.pass(next).want("replayed", true, "run_status", "completed")
	a.claimIn(goal, "one").want("status", "no-ready-work", "run_status", "completed")
}

func TestAnOfferIsClaimedByWhoeverActsOnIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	scoped := func(id, scope string) obj {
		return obj{"id": id, "objective": "Rename " + id, "write_scopes": []string{scope}}
	}
	goal := a.planGoal(scoped("a", "web/"), scoped("b", "./Web/cart/*.ts"), scoped("c", "website"))
	a.refused("transition-not-allowed", "record_work_event", goal.event("pause"))
	a.call("get_next_work", nil).want("progress.active", 0)

	a.call("record_work_event", goal.event("start"))
	w.agent().call("get_next_work", nil).want("work_item.work_item_id", "c", "status", "ready")
	a.refused("transition-not-allowed", "evaluate_gate", goal.gate(obj{"phase_id": "b/single-work"})).mentions("write scope")
	a.Kill()
	after := w.agent()
	step := after.call("get_next_work", nil).want("work_item.work_item_id", "a", "status", "in-progress")
	after.pass(after.pass(after.pass(step))).want("run_status", "completed")
}

func TestABadGraphIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	refused := func(code string, items ...obj) result {
		return a.refused(code, "plan_work", obj{"objective": "Launch", "work_items": items})
	}
	refused("invalid-arguments", workItem("a", "b"), workItem("b", "c"), workItem("c", "a"), workItem("d", "a")).mentions("a -> b -> c -> a")
	refused("invalid-arguments", workItem("a", "a")).mentions("a -> a")
	refused("invalid-arguments", workItem("a", "ghost")).mentions("ghost")
	refused("invalid-arguments", workItem("a"), workItem("a")).mentions("repeated")
	refused("workspace-root-untrusted", obj{"id": "a", "objective": "x", "workspace_root": w.home})
	a.call("get_router_status", nil).want("runs", nil)
}

func TestAGoalWithoutAGraphIsNoDeadEnd(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	goal := a.call("plan_work", obj{"objective": "Rewrite the storage layer", "requested_work_mode": "managed-goal"}).
		want("status", "decomposition-required").mentions("work_items")
	a.claimIn(goal, "one").want("status", "decomposition-required")
	a.refused("transition-not-allowed", "evaluate_gate", goal.gate()).mentions("work_items")
	steered := a.call("plan_work", goal.inRun(obj{"work_items": []obj{workItem("a")}})).want("plan_revision", 1, "diff.added", []string{"a"})
	a.pass(steered).want("run_status", "completed")

	a.call("plan_work", obj{"objective": "Retire v1\n- [x] warn\n- [ ] move consumers\n- [ ] delete it", "requested_work_mode": "managed-goal"}).
		want("progress", obj{"total": 3, "completed": 1, "active": 0, "failed": 0}, "work_item.objective", "move consumers")

	a.call("plan_work", obj{"objective": "- [ ] Cart (depends on Checkout)\n- [ ] Checkout (depends on Cart)", "requested_work_mode": "managed-goal"}).
		want("status", "decomposition-required").mentions("cart -> checkout -> cart")

	w.write("tasks.md", "# Shop\r\n\r\n## Beta\r\n- [x] Schema\r\n- [ ] Checkout (depends on Cart)\r\n- [ ] Cart\r\n")
	fromFile := w.json("plan", "--file", "tasks.md").want("work_item.objective", "Cart")
	w.json("status", fromFile.runID()).want("milestones.0.milestone", "Beta", "milestones.0.completed", 1)
	w.cli("gate", fromFile.runID())
	w.json("gate", fromFile.runID()).want("run_status", "completed")
}

func TestALeaseFreesADeadAgentsItemWithItsProgress(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.configure("lease: 2s")
	a := w.agent()
	goal := a.planGoal(obj{"id": "api", "objective": threePhases}, workItem("late"))
	dead := a.pass(a.claimIn(goal, "dead"), obj{"notes": "Paged by cursor"})
	slow := a.claimIn(goal, "slow")
	w.killDaemon()

	taken := a.claimIn(goal, "heir", obj{"wait_seconds": 600}).
		want("work_item.phase_id", "api@2/implement", "work_item.notes", []obj{{"from": "api/design", "text": "Paged by cursor"}})
	a.refused("state-conflict", "evaluate_gate", dead.gate()).mentions("heir")

	// A late gate still counts while nobody else has claimed the item.
	w.eventually("the second lease to lapse", func() bool { return w.json("status", goal.runID()).get("work_items.1.lease_lapsed") == true })
	a.claimIn(goal, "heir")
	a.pass(slow).want("progress.completed", 1)
	a.claimIn(goal, "heir")
	a.claimIn(goal, "dead").want("lost_work_item_id", "api")
	a.pass(a.pass(taken)).want("run_status", "completed")
}

func TestSteering(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	goal := a.planGoal(workItem("done"), workItem("broken", "done"), workItem("busy", "done"), workItem("unstarted", "broken"))
	steer := func(items ...obj) obj { return goal.inRun(obj{"work_items": items}) }
	broken := a.pass(a.claimIn(goal, "one")).want("work_item.work_item_id", "broken")
	busy := a.call("record_work_event", broken.event("fail")).want("run_status", "running", "work_item.work_item_id", "busy")

	a.refused("transition-not-allowed", "plan_work", steer(workItem("new"))).mentions("busy", "one")
	a.refused("transition-not-allowed", "plan_work", steer(obj{"id": "busy", "objective": "Something else"}))
	a.call("plan_work", goal.inRun(obj{"objective": "how is it going?"})).want("decision.execution_kind", "control-query", "plan_revision", 1)
	a.pass(busy).want("goal_status_candidate.status", "blocked", "goal_status_candidate.blocked_by", []string{"broken failed: because"})
	a.claimIn(goal, "one").want("status", "blocked", "run_status", "running")

	second := steer(workItem("broken", "done"), workItem("new", "broken", "busy"))
	second["idempotency_key"] = "k"
	diff := obj{"added": []string{"new"}, "removed": []string{"unstarted"}, "retried": []string{"broken"}, "kept_completed": []string{"done", "busy"}}
	a.call("plan_work", second).want("plan_revision", 2, "diff", diff, "work_item.phase_id", "broken@2/single-work")
	a.call("plan_work", second).want("plan_revision", 2, "diff", diff, "replayed", true)
	delete(second, "idempotency_key")
	a.call("plan_work", second).want("plan_revision", 2, "diff", obj{})
	a.call("get_router_status", goal.inRun(obj{"plan_revision": 1})).want("work_items.3.id", "unstarted")

	w.signal(goal.runID(), "steer", obj{"work_items": []obj{workItem("x", "x")}})
	w.signal(goal.runID(), "steer", obj{"work_items": []obj{workItem("broken", "done")}})
	w.explain(goal.runID()).want("revisions.2.number", 3, "refused_signals.0.code", "invalid-arguments")
	a.pass(a.claimIn(goal, "one")).want("run_status", "completed", "progress.total", 3)
	a.refused("transition-not-allowed", "plan_work", steer(workItem("more")))
}

func TestAnItemInAnotherRepositoryGetsItsSkills(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	other := w.in(filepath.Join(w.home, "api"))
	other.addUsualSkills()
	other.write(".signalbox/checks.yaml", "approvals: [design]")
	w.configure(fmt.Sprintf("workspace_roots: [%q]", other.workspace))
	a := w.agent()
	goal := a.planGoal(obj{"id": "api", "objective": threePhases, "workspace_root": other.workspace})
	a.call("get_next_work", nil).want("status", "awaiting-approval")
	w.cli("approve", goal.runID())
	next := a.call("get_next_work", nil).want("work_item.primary_skill_id", "skill:api-designer", "work_item.workspace_root", other.workspace)

	w.cli("cancel", goal.runID())
	a.refused("transition-not-allowed", "evaluate_gate", next.gate())
	w.eventually("the item to end", func() bool {
		return w.json("status", goal.runID(), "--item", "api").get("phases.0.status") == "skipped"
	})
}

func TestAnAgentThatForgotItsNameIsRemindedOfIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a, other := w.agent(), w.agent()
	goal := a.planGoal(workItem("api"), workItem("web"))
	a.claimIn(goal, "first").want("notice", nil)
	other.claimIn(goal, "second").want("notice", nil)
	contains(t, a.call("get_next_work", nil).want("work_item", nil).str("notice"), `Claimed: api by "first".`)
	other.Kill()
	contains(t, w.agent().call("get_next_work", nil).str("notice"), `Claimed: web by "second".`)
}

func TestACancelledOrTerminatedGoalLeavesNothingActive(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	for _, end := range []func(runID string){
		func(runID string) { w.cli("cancel", runID) },
		func(runID string) {
			w.temporal(func(ctx context.Context, c client.Client) error { return c.TerminateWorkflow(ctx, runID, "", "") })
		},
	} {
		goal := a.planGoal(obj{"id": "api", "objective": threePhases}, workItem("web"))
		a.pass(a.claimIn(goal, "one"))
		end(goal.runID())
		a.claimIn(goal, "one").want("run_status", "cancelled", "work_item", nil)
		w.json("status", goal.runID()).
			want("progress.active", 0, "work_items.0.status", "pending", "work_items.0.claimant", nil, "work_items.1.status", "pending")
		w.awaitWorkflowCount(stillOpen, 0)
	}
}
