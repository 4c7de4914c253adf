package e2e

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
)

func TestProfileCommands(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	text, err := os.ReadFile("../internal/profile/testdata/backend.json")
	if err != nil {
		t.Fatal(err)
	}
	w.write("backend.json", "\ufeff"+string(text))
	digest := w.json("profile", "validate", "backend.json").want("status", "valid").str("profile_digest")
	w.json("profile", "lint", "backend.json", "--current-phase", "design").want("issues", []string{})
	if out, err := w.try("profile", "lint", "backend.json", "--current-phase", "release"); err == nil || !strings.Contains(out, "missing-current-phase") {
		t.Errorf("got %v: %s", err, out)
	}
	w.cli("profile", "install", "backend.json")
	w.json("profile", "list").want("profiles.0.profile_digest", digest, "profiles.0.route_source", "personal-profile")

	w.json("profile", "preview", "--objective", "Extend the orders APIs", "--current-phase", "implement").
		want("matched_profile_rule_id", "endpoints", "decision.classification_source", "profile-route", "routes.0.exit_gate", "tests-pass", "routes.1", nil)
	w.json("profile", "preview", "Extend the orders API", "--work-mode", "single").
		want("decision.envelope", "single", "routes.0.route.skills.0.id", "skill:go-service")
	w.json("profile", "preview", "--explain", "Fix the capitalization").want("route_source", "builtin-default", "rules.0.unmet", "objective_keywords")

	w.write(".signalbox/profile.json", string(text))
	for _, args := range [][]string{{"validate", ".signalbox/profile.json"}, {"list"}, {"preview", "Fix it"}} {
		if _, err := w.try(append([]string{"profile"}, args...)...); err == nil || !strings.Contains(err.Error(), "profile.json, line 6, scope") {
			t.Errorf("%v: got %v", args, err)
		}
	}
}

// The predecessor's callers send every field, null or not, and take each phase through start, submit and gate.
func TestThePredecessorsLongCallsCompleteARun(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	text, err := os.ReadFile("../internal/profile/testdata/backend.json")
	if err != nil {
		t.Fatal(err)
	}
	w.write(".codex/workflow-skill-router.json", strings.ReplaceAll(string(text), `"personal`, `"workspace`))
	a, context, calls := w.agent(), obj{"session_id": "tuesday", "actor": "assistant", "runtime_policy_snapshot_id": "defaults"}, 0
	long := func(tool string, version int, args obj) result {
		t.Helper()
		calls++
		maps.Copy(args, obj{"context": context, "expected_state_version": version, "idempotency_key": fmt.Sprint("call-", calls), "correlation_id": "trace"})
		return a.call(tool, args)
	}
	planned := long("plan_work", 0, obj{
		"objective": "Extend the refunds API", "goal_binding_id": nil, "requested_work_mode": nil, "explicit_skill_ids": []string{}, "explicit_semantics": nil,
	}).want("route_source", "workspace-profile", "routing_envelope", "phased", "phases", []string{"design", "implement"})
	resume := obj{"context": context, "workflow_run_id": planned.runID()}

	for i := range planned.count("planned_skill_tree") {
		step := fmt.Sprint("planned_skill_tree.", i)
		gate := planned.str(step + ".exit_gate")
		next := a.call("get_next_work", resume).want("status", "ready", "host_goal_mutated", false,
			"work_item.phase_id", planned.get(step+".phase_id"), "work_item.primary_skill_id", planned.get(step+".primary_skill_id"))
		event := func(transition string, checks []string, outcome any) obj {
			return next.address(obj{"activation_receipt_ref": nil, "observation": obj{
				"work_item_id": next.str("work_item.work_item_id"), "transition": transition, "check_ids": checks, "reported_outcome": outcome,
			}})
		}
		long("record_work_event", 1, event("start", []string{}, nil)).want("resulting_state_version", 2, "replayed", false)
		long("record_work_event", 2, event("submit", []string{gate}, "finished")).want("resulting_state_version", 3)
		evidence := fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil, `{"evidence_class":"user-or-agent-reported-local","persisted_check_ids":[%q]}`, gate)))
		long("evaluate_gate", 3, next.address(obj{"expected_plan_revision": 1, "expected_evidence_digest": evidence, "evidence_refs": []string{}})).
			want("status", "evaluated-local", "passed", true, "evidence_digest", evidence, "resulting_state_version", 4, "host_transition_authorized", false)
	}
	a.call("get_next_work", resume).want("status", "no-ready-work", "run_status", "completed")
}
