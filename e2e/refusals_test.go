package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/signalbox-mcp/signalbox/internal/stdioclient"
	"github.com/signalbox-mcp/signalbox/models"
)

func TestTheLongFormWithVersionsAndKeys(t *testing.T) {
	t.Parallel()
	a := newWorld(t).agent()
	context := obj{"session_id": "s", "actor": "agent", "runtime_policy_snapshot_id": "p"}
	long := func(version int, key string) obj {
		return obj{"context": context, "expected_state_version": version, "idempotency_key": key, "correlation_id": "c"}
	}
	request := obj{
		"context": context, "expected_state_version": 0, "idempotency_key": "k", "correlation_id": "c", "objective": threePhases,
		"goal_binding_id": nil, "requested_work_mode": nil, "explicit_skill_ids": []string{}, "explicit_semantics": nil,
	}
	plan := a.call("plan_work", request)
	a.call("plan_work", request).want("workflow_run_id", plan.runID(), "replayed", true)
	request["objective"] = "Fix something else"
	a.refused("idempotency-conflict", "plan_work", request)

	observe := func(transition string, checkIDs ...string) obj {
		return obj{"activation_receipt_ref": nil, "observation": obj{
			"work_item_id": plan.str("work_item.work_item_id"), "transition": transition, "check_ids": checkIDs, "reported_outcome": nil,
		}}
	}
	// A refused call leaves its key free.
	a.refused("state-conflict", "record_work_event", plan.address(long(7, "k"), observe("start"))).mentions("expected_state_version 1")
	a.refused("transition-not-allowed", "record_work_event", plan.address(long(1, "k"), observe("submit")))
	start := plan.address(long(1, "k"), observe("start"))
	a.call("record_work_event", start).want("resulting_state_version", 2, "replayed", false)
	a.call("record_work_event", start).want("resulting_state_version", 2, "replayed", true)
	a.refused("idempotency-conflict", "record_work_event", plan.address(long(2, "k"), observe("pause")))
	a.call("record_work_event", plan.address(long(2, "k2"), observe("submit", "design-done"))).want("resulting_state_version", 3)

	digest := models.Digest([]byte(`{"evidence_class":"user-or-agent-reported-local","persisted_check_ids":["design-done"]}`))
	gate := func(revision int, digest string) obj {
		return plan.address(long(3, "k3"), obj{"expected_plan_revision": revision, "expected_evidence_digest": digest, "evidence_refs": []string{}})
	}
	a.refused("state-conflict", "evaluate_gate", gate(2, digest))
	a.refused("state-conflict", "evaluate_gate", gate(1, models.Digest(nil)))
	second := a.call("evaluate_gate", gate(1, digest)).want("passed", true, "status", "evaluated-local", "resulting_state_version", 4, "evidence_digest", digest)

	// Keys outlive their phase, and cannot be spent again on another.
	a.call("evaluate_gate", gate(1, digest)).want("replayed", true, "resulting_state_version", 4)
	a.call("record_work_event", start).want("replayed", true, "resulting_state_version", 2)
	a.refused("idempotency-conflict", "evaluate_gate", second.gate(long(1, "k3")))
	a.refused("state-conflict", "get_next_work", obj{"workflow_run_id": plan.runID(), "context": obj{"session_id": "other"}})
	a.call("get_next_work", obj{"workflow_run_id": plan.runID(), "context": context}).want("work_item.phase_id", "implement", "work_item.state_version", 1)
}

func TestRefusalsNameTheirCauseAndChangeNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	plan := a.plan(threePhases)
	before := w.cli("status", plan.runID(), "--json") + w.cli("status", "--json")

	for _, c := range []struct {
		code, tool string
		args       obj
		cause      string
	}{
		{"invalid-arguments", "plan_work", obj{}, "objective"},
		{"invalid-arguments", "plan_work", obj{"objective": "x", "colour": "red"}, "colour"},
		{"invalid-arguments", "plan_work", obj{"objective": 7}, "objective must be of type string"},
		{"invalid-arguments", "plan_work", obj{"objective": "x", "requested_work_mode": "huge"}, "managed-goal"},
		{"invalid-arguments", "plan_work", obj{"objective": "x", "phases": []string{"a", "a"}}, "repeated"},
		{"invalid-arguments", "plan_work", obj{"objective": "x", "explicit_semantics": "only"}, "explicit_skill_ids"},
		{"invalid-arguments", "plan_work", obj{"objective": "x", "workspace_root": "missing"}, "not a folder"},
		{"workspace-root-untrusted", "plan_work", obj{"objective": "x", "workspace_root": w.home}, "outside"},
		{"transition-not-allowed", "plan_work", obj{"workflow_run_id": plan.runID(), "work_items": []obj{{"id": "a", "objective": "x"}}}, "managed goal"},
		{"invalid-arguments", "evaluate_gate", obj{"workflow_run_id": plan.runID()}, "phase_id is required"},
		{"invalid-arguments", "evaluate_gate", plan.gate(obj{"phase_id": "desing"}), "design, implement, verify"},
		{"transition-not-allowed", "evaluate_gate", plan.gate(obj{"phase_id": "verify"}), "phase design is ready"},
		{"transition-not-allowed", "record_work_event", plan.event("resume"), "ready"},
		{"invalid-arguments", "record_work_event", plan.event("finish"), "cancel"},
		{"invalid-arguments", "record_work_event", plan.address(obj{"observation": "gate"}), "cancel"},
		{"invalid-arguments", "get_router_status", obj{"cursor": "x"}, "cursor"},
		{"capability-unavailable", "get_next_work", obj{"workflow_run_id": "run-none"}, "router-owned-work-graph"},
		{"capability-unavailable", "evaluate_gate", plan.gate(obj{"workflow_run_id": "run-none"}), "router-owned-work-graph"},
		{"capability-unavailable", "record_work_event", plan.event("start", obj{"workflow_run_id": "run-none"}), "router-owned-work-graph"},
	} {
		a.refused(c.code, c.tool, c.args).mentions(c.cause)
	}
	if after := w.cli("status", plan.runID(), "--json") + w.cli("status", "--json"); after != before {
		t.Errorf("refusals changed\n%s\ninto\n%s", before, after)
	}
	a.call("evaluate_gate", plan.address(obj{"check_ids": `["design-done"]`, "succeeded": "true", "expected_state_version": "1", "notes": nil})).want("passed", true)
}

func TestANativeGoalFailsClosed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	plan := a.call("plan_work", obj{"objective": "Fix the typo", "goal_binding_id": "goal-1", "requested_work_mode": "single"}).
		want("routing_envelope", "managed-goal", "decision.classification_source", "native-goal-binding", "work_item", nil)
	address := obj{"phase_id": "host-scheduler-boundary"}
	a.refused("capability-unavailable", "get_next_work", obj{"workflow_run_id": plan.runID()}).want("required_capabilities", []string{"verified-host-scheduler"})
	a.refused("capability-unavailable", "record_work_event", plan.event("start", address)).
		want("required_capabilities", []string{"verified-event-store", "activation-receipt-verifier"})
	a.refused("capability-unavailable", "evaluate_gate", plan.gate(address)).want("required_capabilities", []string{"verified-evidence-store", "gate-authority"})

	// It does not stand in the way of other work, and a person can clear it away.
	other := a.plan("Rename the cart module")
	w.agent().call("get_router_status", obj{"goal_binding_id": "goal-1"}).want("runs.0.workflow_run_id", plan.runID(), "runs.1", nil)
	w.cli("cancel", plan.runID())
	w.agent().call("get_next_work", nil).want("workflow_run_id", other.runID())
}

func rootsOf(dirs ...string) json.RawMessage {
	var roots []obj
	for _, dir := range dirs {
		roots = append(roots, obj{"uri": (&url.URL{Scheme: "file", Path: filepath.ToSlash(dir)}).String()})
	}
	return models.JSON(obj{"roots": roots})
}

func TestWorkspaceTrust(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	other, configured := filepath.Join(w.home, "other project"), filepath.Join(w.home, "configured")
	w.write(filepath.Join(other, "file"), "")
	w.write(filepath.Join(configured, "file"), "")
	w.write("sub/file", "")
	w.configure(fmt.Sprintf("workspace_roots: [%q]", configured))
	in := func(root string) obj { return obj{"objective": "Rename the cart module", "workspace_root": root} }

	fromSubfolder := w.in(filepath.Join(w.workspace, "sub")).agent()
	run := fromSubfolder.call("plan_work", in(w.workspace))
	fromSubfolder.call("plan_work", in(configured))
	fromSubfolder.refused("workspace-root-untrusted", "plan_work", in(other))
	fromSubfolder.refused("workspace-root-untrusted", "plan_work", in(filepath.Join(w.workspace, "..", "home")))
	if err := os.Symlink(other, filepath.Join(w.workspace, "link")); err == nil {
		fromSubfolder.refused("workspace-root-untrusted", "plan_work", in("link"))
	}

	// The home directory vouches for nothing, but a client's roots do.
	w.in(w.home).agent().refused("workspace-root-untrusted", "plan_work", obj{"objective": "Rename the cart module"})
	rooted := w.in(w.home).agentOn(hostOptions{capabilities: `{"roots":{}}`, handle: func(stdioclient.Message) json.RawMessage { return rootsOf(other) }})
	elsewhere := rooted.plan("Rename the cart module")
	w.in(other).json("next").want("workflow_run_id", elsewhere.runID())
	rooted.refused("workspace-root-untrusted", "evaluate_gate", run.gate())
	rooted.refused("workspace-root-untrusted", "get_router_status", obj{"workflow_run_id": run.runID()})

	// A worktree shares trust and keeps its own runs.
	worktree := filepath.Join(w.home, "worktree")
	w.git("commit", "-q", "--allow-empty", "-m", "First")
	w.git("worktree", "add", "-q", worktree)
	inWorktree := fromSubfolder.call("plan_work", in(worktree))
	w.in(worktree).agent().call("get_next_work", nil).want("workflow_run_id", inWorktree.runID())
	w.agent().call("get_next_work", nil).want("workflow_run_id", run.runID())
}

// answered calls a tool on protocol 2026-07-28, and repeats it with an answer to the one thing that the server asks.
func (a *agent) answered(tool string, args obj, answer json.RawMessage) result {
	a.t.Helper()
	params := obj{"name": tool, "arguments": args, "_meta": a.meta}
	request := func() result {
		raw, err := a.Request("tools/call", models.JSON(params))
		if err != nil {
			a.t.Fatal(err)
		}
		return parseResult(a.t, string(raw))
	}
	first := request().want("resultType", "input_required")
	asked, _ := first.get("inputRequests").(obj)
	for key := range asked {
		params["inputResponses"], params["requestState"] = obj{key: answer}, first.str("requestState")
	}
	return parseResult(a.t, request().str("content.0.text"))
}

func TestRootsWithoutAHandshake(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.in(w.home).agentOn(hostOptions{modern: true, capabilities: `{"roots":{}}`})
	plan := a.answered("plan_work", obj{"objective": "Rename the cart module"}, rootsOf(w.workspace))
	a.pass(plan)
	w.json("status").want("runs.0.workflow_run_id", plan.runID(), "runs.0.run_status", "completed", "runs.1", nil)
}

func TestAnEmptyListDoesNotSteerAGoalToItsEnd(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	plan := a.call("plan_work", obj{"objective": "Tidy up", "work_items": []obj{{"id": "a", "objective": "Fix a"}, {"id": "b", "objective": "Fix b"}}})
	a.pass(plan)
	empty := obj{"workflow_run_id": plan.runID(), "work_items": []obj{}}
	a.refused("invalid-arguments", "plan_work", empty).mentions("needs work_items")
	w.signal(plan.runID(), "steer", obj{})
	w.explain(plan.runID()).mentions("work_items is empty")
	empty["objective"] = "How is it going?"
	a.call("plan_work", empty).want("decision.execution_kind", "control-query", "plan_revision", 1, "progress.total", 2)
}

func TestAnAgentThatPausesTooEarlyIsNotSentToTheGate(t *testing.T) {
	t.Parallel()
	a := newWorld(t).agent()
	refusal := a.refused("transition-not-allowed", "record_work_event", a.plan("Fix the typo").event("pause"))
	contains(t, refusal.str("fallback_action"), "record_work_event", `"transition": "start"`)
}
