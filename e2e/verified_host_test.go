package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/checks"
	"github.com/signalbox-mcp/signalbox/internal/host/ledger"
	"github.com/signalbox-mcp/signalbox/models"
)

// route proposes the work item's own primary skill.
func (r result) route(snapshot result, risk string, extra ...obj) obj {
	return obj{"route_proposal": r.address(append([]obj{{
		"capability_snapshot_id": snapshot.str("capability_snapshot_id"), "risk": risk, "action_digest": models.Digest([]byte("edit")),
		"primary_selection": obj{"capability_id": r.str("work_item.primary_skill_id")},
	}}, extra...)...)}
}

func TestOnlyAHookVerifiesAHost(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addHostSkills()
	for i := range 100 {
		w.write(fmt.Sprintf(".claude/skills/a%d/SKILL.md", i), fmt.Sprintf("---\ndescription: Filler %d\n---\n", i))
	}
	c := w.chat("claude", "mine")
	(&chat{w: w, host: "claude", id: "other"}).silent("SessionStart", nil)
	for _, tool := range []string{"sync_runtime_context", "validate_route"} {
		c.refused("capability-unavailable", tool, obj{"context": obj{"session_id": "other"}, "intent": obj{"host_snapshot_ref": "other"}}).mentions("signalbox install claude")
	}

	c.silent("SessionStart", nil)
	plan := c.use("plan_work", obj{"objective": threePhases})
	ghost := obj{"capabilities": []obj{{"canonical_id": "skill:ghost", "kind": "skill", "exposure": "exposed", "display_name": "Ghost", "aliases": []string{}}}}
	snapshot := c.call("sync_runtime_context", obj{"intent": obj{"agent_runtime_snapshot": ghost, "host_snapshot_ref": nil}}).want(
		"authority_mode", "verified-host", "verified_for", []string{"session-start", "router-call"}, "freshness.stale", false, "capability_count", 104,
		"capabilities.0.canonical_id", "skill:api-designer", "capabilities.0.provenance", []string{"filesystem"},
		"capabilities.0.availability_by_risk", obj{"R0": "available", "R1": "available", "R2": "unknown", "R3": "unknown"},
		"capabilities.1.provenance", []string{"agent-claim"}, "capabilities.1.availability_by_risk.R0", "unknown")
	listed := snapshot.count("capabilities")
	for page := snapshot; page.str("cursor") != ""; listed += page.count("capabilities") {
		page = c.call("sync_runtime_context", obj{"cursor": page.str("cursor")}).want("capability_snapshot_id", snapshot.str("capability_snapshot_id"))
	}
	if listed != 104 {
		t.Errorf("the pages list %d capabilities", listed)
	}

	c.call("validate_route", plan.route(snapshot, "R1", obj{"primary_selection": obj{"capability_id": "skill:ghost"}})).
		want("valid", false, "lease", nil, "violations.0.code", "capability-unavailable")
	lease := c.call("validate_route", plan.route(snapshot, "R1")).want("valid", true, "lease.single_use", true).str("lease.lease_id")
	contains(t, c.fire("PostToolUse", obj{"tool_name": "Read", "tool_input": obj{"file_path": c.skillPath("api-designer")}}), lease)
	if again := c.call("validate_route", plan.route(snapshot, "R1")).str("lease.lease_id"); again == lease {
		t.Error("a used lease was handed out again")
	}

	fresh := c.call("sync_runtime_context", nil).want("capabilities.0.availability_by_risk.R3", "available", "drift.0", obj{"capability_id": "skill:api-designer", "change": "exposure-changed"})
	c.call("validate_route", plan.route(snapshot, "R1")).want("violations.0.code", "snapshot-identity-mismatch")
	risky := plan.route(fresh, "R2")
	c.call("validate_route", risky).want("valid", false, "requires_runtime_approval", true, "violations.0.code", "runtime-approval-required")
	announced := obj{"tool_name": "mcp__signalbox__validate_route", "tool_use_id": "toolu_1", "tool_input": risky}
	c.meta = obj{"claudecode/toolUseId": "toolu_1"}
	parseResult(t, c.fire("PreToolUse", announced)).want("hookSpecificOutput.permissionDecision", "ask")
	c.call("validate_route", risky).want("valid", true)

	records := ledger.Ledger{Dir: w.dir()}
	aged, err := records.Snapshot(c.id)
	aged.TakenAt = aged.TakenAt.Add(-time.Hour)
	if err != nil || records.SaveSnapshot(c.id, aged) != nil {
		t.Fatal("cannot age the snapshot", err)
	}
	c.call("validate_route", risky).want("valid", false, "violations.0.code", "snapshot-stale")
	announced["permission_mode"] = "bypassPermissions"
	c.silent("PreToolUse", announced)
	c.call("validate_route", risky).want("requires_runtime_approval", true)

	// After /clear the server still has the old ID, and the hook supplies the new one.
	c.id = "cleared"
	c.fire("PreToolUse", announced)
	c.call("sync_runtime_context", nil).want("verified_for", []string{"before-router-call"})
}

func TestAReceiptCountsOnceAndOnlyWhereItWasIssued(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addHostSkills()
	c, other := w.chat("codex", "mine"), w.chat("codex", "other")
	plan := c.plan(threePhases)
	with := func(receipt string) obj { return obj{"activation_receipt_ref": receipt} }
	rejects := func(c *chat, cause string, args obj) {
		t.Helper()
		c.refused("capability-unavailable", "record_work_event", args).mentions(cause)
	}
	rejects(c, "no hook has issued it", plan.event("start", with("receipt-madeup")))
	c.call("get_router_status", obj{"workflow_run_id": plan.runID()}).want("phases.0.activation_status", "intended-unverified", "phases.0.state_version", 1)

	receipt := c.load("api-designer")
	rejects(other, "another conversation", plan.event("start", with(receipt)))
	c.refused("transition-not-allowed", "record_work_event", plan.event("resume", with(receipt)))
	start := plan.event("start", with(receipt), obj{"idempotency_key": "k"})
	c.call("record_work_event", start)
	c.call("record_work_event", start).want("replayed", true)
	rejects(c, "has been used", plan.event("submit", with(receipt)))

	unspent := c.load("api-designer")
	w.addSkill("api-designer", "Design REST APIs differently.")
	rejects(c, "has changed", plan.event("submit", with(unspent)))
	second := c.pass(plan)
	rejects(c, "no hook has issued it", second.event("start", with(unspent)))
	w.addSkill("go-coder", "Something else than was routed.")
	c.load("go-coder")
	c.call("get_router_status", obj{"workflow_run_id": plan.runID()}).want("phases.1.activation_status", "intended-unverified")

	w.cli("forget", plan.runID())
	if left, err := os.ReadDir(filepath.Join(w.data, "hosts", "runs")); err != nil || len(left) > 0 {
		t.Errorf("forget left %v, %v", left, err)
	}
}

// appServer answers as codex app-server does, from the file goal.json, and logs any other request.
const appServer = `#!/bin/sh
while read -r line; do
	case $line in
	*'"initialize"'*) echo '{"id":1,"result":{}}' ;;
	*'"thread/goal/get"'*) echo "{\"id\":2,\"result\":{\"goal\":$(cat "$HOME/goal.json")}}" ;;
	*'"initialized"'*) ;;
	*) echo "$line" >> "$HOME/unexpected" ;;
	esac
done
`

func TestANativeGoalIsFollowedAndNeverChanged(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for codex needs sh")
	}
	t.Parallel()
	w := newWorld(t)
	w.addHostSkills()
	program := filepath.Join(w.home, "bin", "codex")
	w.write(program, appServer)
	if err := os.Chmod(program, 0o700); err != nil {
		t.Fatal(err)
	}
	w.env = []string{"PATH=" + filepath.Dir(program) + ":" + os.Getenv("PATH")}
	goal := func(status, objective string) {
		w.write(filepath.Join(w.home, "goal.json"), string(models.JSON(obj{"status": status, "objective": objective})))
	}
	c, other := w.chat("codex", "mine"), w.chat("codex", "other")
	items := obj{"work_items": []obj{{"id": "api", "objective": "Design the orders REST API"}, {"id": "docs", "objective": "Write the guide", "depends_on": []string{"api"}}}}
	args := obj{"objective": "Ship orders", "goal_binding_id": "goal"}
	maps.Copy(args, items)
	run := obj{"workflow_run_id": c.call("plan_work", args).want("work_item", nil, "authority_mode", "router-local").runID()}
	lacks := func(c *chat, tool string, args obj, capabilities ...string) result {
		t.Helper()
		return c.refused("capability-unavailable", tool, args).want("required_capabilities", capabilities)
	}
	lacks(c, "get_next_work", run, "verified-host-scheduler").mentions("signalbox install codex")

	c.fire("SessionStart", nil)
	other.fire("SessionStart", nil)
	w.write(filepath.Join(w.home, "goal.json"), "null")
	lacks(c, "get_next_work", run, "verified-host-scheduler").mentions("no Goal")
	goal("active", "Ship orders")
	lacks(other, "get_next_work", run, "verified-host-scheduler").mentions("another conversation")
	next := c.use("get_next_work", obj{"goal_binding_id": "goal"}).want("status", "ready", "authority_mode", "verified-host", "host_goal_mutated", false)

	lacks(c, "record_work_event", next.event("start"), "verified-event-store", "activation-receipt-verifier")
	c.load("api-designer")
	c.call("record_work_event", next.event("start")).want("authority_mode", "verified-host", "host_transition_authorized", false)
	lacks(c, "record_work_event", next.event("submit"), "verified-event-store", "activation-receipt-verifier").mentions("has been used")
	lacks(c, "record_work_event", next.event("cancel"), "verified-event-store", "activation-receipt-verifier")
	lacks(c, "evaluate_gate", next.gate(), "verified-evidence-store", "gate-authority")
	w.write(checks.FileName, "checks:\n  - {id: ok, run: 'true', gates: ['*']}\n")
	rules, err := checks.Read(w.workspace)
	if err != nil || checks.Trust(w.dir(), w.workspace, rules, os.Getenv("PATH")) != nil {
		t.Fatal("cannot trust the check", err)
	}

	goal("paused", "Ship orders")
	c.call("get_next_work", run).want("status", "blocked", "work_item", nil).mentions("paused")
	c.refused("transition-not-allowed", "evaluate_gate", next.gate())
	goal("active", "Ship orders and refunds")
	c.call("get_next_work", run).want("status", "decomposition-required", "objective", "Ship orders and refunds")
	maps.Copy(items, run)
	c.call("plan_work", items).want("authority_mode", "verified-host")
	c.pass(next).want("evidence_class", "router-executed-check", "authority_mode", "verified-host", "work_item.work_item_id", "docs")
	goal("complete", "Ship orders and refunds")
	c.call("get_next_work", run).want("status", "no-ready-work")
	w.json("cancel", next.runID()).want("run_status", "cancelled", "authority_mode", "router-local")
	if asked, err := os.ReadFile(filepath.Join(w.home, "unexpected")); err == nil {
		t.Errorf("Codex was asked for more than the Goal: %s", asked)
	}
}
