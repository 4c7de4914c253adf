package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/signalbox-mcp/signalbox/internal/memory"
	"github.com/signalbox-mcp/signalbox/internal/stdioclient"
	"github.com/signalbox-mcp/signalbox/models"
)

func memoryPolicy(scope, mode string) string {
	return fmt.Sprintf("{schema_id: workflow-skill-router/memory-policy, schema_version: 1.0.0, artifact_kind: memory-policy, "+
		"policy_id: '%s:test', scope: %[1]s, mode: %s, eligibility: {minimum_distinct_days_reviewed: 1}}", scope, mode)
}

func (w *world) setMemoryPolicy(text string) {
	w.write(w.dir().Path("config", "workflow-memory.yaml"), text)
}

// reviewingWorld has memory in reviewed mode, with one day's evidence being enough.
func reviewingWorld(t *testing.T) *world {
	t.Parallel()
	w := newWorld(t)
	w.addUsualSkills()
	w.addSkill("house-style", "How this team likes things done.")
	w.setMemoryPolicy(memoryPolicy("personal", "reviewed"))
	return w
}

var (
	migrationRequests = []string{"Add a migration that drops the legacy flag", "Make the last migration idempotent", "Fix the migration that hangs"}
	localeRequests    = []string{"Add the missing French translations", "Add a Japanese locale", "Remove the unused i18n keys"}
)

// correctToHouseStyle runs each request as a single, with the user correcting its skill.
func (a *agent) correctToHouseStyle(requests []string, assessment obj) {
	a.t.Helper()
	for _, request := range requests {
		planned := a.plan(request)
		a.call("record_route_feedback", planned.address(obj{"feedback_type": "corrected", "corrected_skill_id": "house-style"})).want("status", "recorded")
		contains(a.t, a.pass(planned).str("next_call"), "remember_workflow")
		args := obj{"workflow_run_id": planned.runID(), "risk_class": "r1", "side_effect_outcome": "none"}
		maps.Copy(args, assessment)
		a.call("remember_workflow", args).want("status", "recorded", "authority_mode", "router-local")
	}
}

func (a *agent) previewFirstCandidate() result {
	a.t.Helper()
	return a.call("preview_profile_update", obj{"candidate_id": a.call("list_workflow_candidates", nil).str("candidates.0.candidate_id")})
}

func (r result) profileDecision(action string) obj {
	return obj{"proposal_id": r.str("proposal.proposal_id"), "expected_proposal_digest": r.str("proposal.proposal_digest"), "action": action}
}

// dataBelow is the names and contents of all files below a folder of the data directory.
func (w *world) dataBelow(folder string) string {
	var all strings.Builder
	_ = filepath.WalkDir(w.dir().Path(folder), func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		fmt.Fprintln(&all, filepath.Base(path), string(content))
		return nil
	})
	return all.String()
}

func TestMemoryIsOffWithoutAPersonalPolicy(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(".signalbox/workflow-memory.yaml", memoryPolicy("workspace", "automatic"))
	a := w.agent()
	planned := a.plan(threePhases)
	a.pass(a.pass(a.pass(planned))).want("run_status", "completed", "next_call", nil)

	a.call("get_memory_status", nil).want("effective_mode", "disabled", "memory_store_exists", false, "reason_codes", []string{"personal-policy-missing"})
	a.call("remember_workflow", obj{"workflow_run_id": planned.runID(), "one_shot": "remember-once"}).want("status", "memory-disabled")
	a.call("record_route_feedback", planned.address(obj{"feedback_type": "accepted"})).want("status", "memory-disabled")
	a.call("list_workflow_candidates", nil).want("candidates", nil)
	a.refused("capability-unavailable", "preview_profile_update", obj{"candidate_id": "candidate:1"})
	a.refused("capability-unavailable", "transition_profile_update", nil)
	a.refused("capability-unavailable", "rollback_profile_revision", nil)
	a.call("purge_workflow_memory", obj{"scope": "all-memory-data", "confirmed": true}).want("status", "purged")
	for _, command := range []string{"status", "candidates", "review", "export"} {
		w.cli("memory", command)
	}
	if _, err := w.try("memory", "promote"); err == nil {
		t.Error("a pass ran")
	}
	for _, folder := range []string{"memory", "profiles"} {
		if _, err := os.Stat(w.dir().Path(folder)); err == nil {
			t.Errorf("%s exists", folder)
		}
	}
}

func TestASkillOnlyInstallExplainsMemoryAndClaimsNone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.cli("install", "claude", "--skill-only")
	text, err := os.ReadFile(filepath.Join(w.home, ".claude", "skills", "signalbox", "SKILL.md"))
	if contains(t, string(text), "no memory", "signalbox memory enable"); err != nil || strings.Contains(string(text), "remember_workflow") {
		t.Errorf("got %v: %s", err, text)
	}
}

func TestMemoryLearnsACorrectionAndRollsItBack(t *testing.T) {
	w := reviewingWorld(t)
	a := w.agent()
	a.correctToHouseStyle(migrationRequests, nil)
	const reworded = "We need a schema migration for soft deletes"
	a.plan(reworded).want("route_source", "builtin-default")

	preview := a.previewFirstCandidate().want("proposal.status", "pending", "proposal.backtest.matches_gained", 3)
	approval := preview.profileDecision("approve")
	approval["idempotency_key"] = "once"
	revision := a.call("transition_profile_update", approval).want("status", "applied", "replayed", false).str("revision_id")
	a.call("transition_profile_update", approval).want("revision_id", revision, "replayed", true)
	approval["action"] = "reject"
	a.refused("idempotency-conflict", "transition_profile_update", approval)

	a.plan(reworded).want("route_source", "managed-personal-profile", "planned_skill_ids", []string{"skill:house-style"},
		"routing_envelope", "single", "activation_status", "intended-unverified")
	a.plan("Document how our migrations work").want("route_source", "builtin-default")
	a.call("plan_work", obj{"objective": reworded, "explicit_skill_ids": []string{"skill:go-coder"}}).want("route_source", "user-explicit")
	contains(t, w.cli("profile", "revisions"), revision, "+ learned-migration")
	contains(t, w.cli("profile", "diff", revision), `"primary_skill_id": "skill:house-style"`)

	rollback := a.call("rollback_profile_revision", obj{"source_revision_id": revision}).want("proposal.status", "pending", "proposal.backtest.matches_lost", 3)
	a.plan(reworded).want("route_source", "managed-personal-profile")
	a.call("transition_profile_update", rollback.profileDecision("approve")).want("status", "applied")
	a.plan(reworded).want("route_source", "builtin-default")
	w.json("profile", "revisions").want("revisions.1.revision_id", revision, "revisions.2.cause", "rollback")
}

func TestMemoryLearnsThePhasesThatTheUserAsksFor(t *testing.T) {
	w := reviewingWorld(t)
	a := w.agent()
	phases := []string{"design", "implement", "review"}
	for _, request := range migrationRequests {
		a.pass(a.pass(a.pass(a.call("plan_work", obj{"objective": request, "phases": phases, "explicit_skill_ids": []string{"skill:house-style"}}))))
	}
	w.cli("memory", "review", "--yes")
	planned := a.plan("Squash the old migrations").want("phases", phases, "decision.classification_source", "profile-route", "work_item.primary_skill_id", "skill:house-style")
	a.pass(a.pass(a.pass(planned))).want("run_status", "completed")
	a.plan(localeRequests[0]).want("routing_envelope", "single")
	a.call("list_workflow_candidates", nil).want("candidates", nil)
}

func TestMemoryLetsOneOfTwoWindowsApproveAndKeepsEdits(t *testing.T) {
	w := reviewingWorld(t)
	a := w.agent()
	a.correctToHouseStyle(migrationRequests, nil)
	approval := a.previewFirstCandidate().profileDecision("approve")
	var statuses [2]string
	var windows sync.WaitGroup
	for i, window := range []*agent{a, w.agent()} {
		windows.Go(func() {
			answer, _ := window.send("transition_profile_update", approval)
			statuses[i] = answer.str("status")
		})
	}
	if windows.Wait(); statuses != [2]string{"applied", "blocked"} && statuses != [2]string{"blocked", "applied"} {
		t.Fatalf("got %v", statuses)
	}

	a.correctToHouseStyle(localeRequests, nil)
	approval = a.previewFirstCandidate().profileDecision("approve")
	path := w.dir().Path("profiles", "managed", "personal.json")
	text, _ := os.ReadFile(path)
	w.write(path, strings.Replace(string(text), "-100", "7", 1))
	edited := w.dataBelow("profiles")
	a.call("transition_profile_update", approval).want("status", "blocked", "reason_codes", []string{"profile-preview-stale"})
	if w.dataBelow("profiles") != edited {
		t.Error("the edit was overwritten")
	}
}

func TestMemoryAsksTheUserBeforeChangingTheirOwnProfile(t *testing.T) {
	w := reviewingWorld(t)
	a := w.agent()
	a.correctToHouseStyle(migrationRequests, obj{"target_profile_class": "workspace-file"})
	approval := a.previewFirstCandidate().profileDecision("approve")
	a.call("transition_profile_update", approval).want("status", "blocked", "reason_codes", []string{"person-approval-required"})
	if _, err := w.try("memory", "review", "--yes"); err == nil {
		t.Error("a script approved")
	}
	asking := w.agentOn(hostOptions{capabilities: `{"elicitation": {}}`, handle: func(message stdioclient.Message) json.RawMessage {
		return models.JSON(obj{"action": "accept", "content": obj{"approve": strings.Contains(string(message.Params), "skill:house-style")}})
	}})
	asking.call("transition_profile_update", approval).want("status", "applied", "decided_via", "elicitation")
	a.plan("Squash the old migrations").want("route_source", "workspace-profile")
}

func TestMemoryKeepsNoTextAndPurgesItsBytes(t *testing.T) {
	const marker = "zq7marker"
	w := reviewingWorld(t)
	w.write(marker+"/notes.txt", "")
	a := w.agent()
	var observation string
	for _, request := range migrationRequests {
		planned := a.call("plan_work", obj{
			"objective": request + " in /srv/" + marker + ".sql with token sk-" + marker, "workspace_root": marker,
			"phases": []string{"build-" + marker}, "explicit_skill_ids": []string{"skill:house-style"},
		})
		a.pass(planned, obj{"notes": marker, "reported_outcome": marker})
		observation = a.call("record_route_feedback", planned.address(obj{"feedback_type": "accepted", "reason_code": marker, "free_text": marker})).str("observation_id")
	}
	a.pass(a.call("plan_work", obj{"objective": migrationRequests[0], "no_memory": true})).want("next_call", nil)
	w.cli("memory", "review", "--yes")
	stored, profiles := w.dataBelow("memory"), w.dataBelow("profiles")
	if strings.Contains(stored+profiles+w.cli("memory", "export"), marker) || !strings.Contains(stored, observation) {
		t.Fatal("a marker was kept, or the observation was not")
	}

	digest := a.call("get_memory_status", nil).want("eligible_workflow_count", 3, "actual_skill_consistency", "unavailable").str("history_summary_digest")
	a.refused("invalid-arguments", "purge_workflow_memory", obj{"scope": "history-only", "confirmed": false})
	if _, err := w.try("memory", "purge"); err == nil {
		t.Error("purge did not ask")
	}
	a.call("purge_workflow_memory", obj{"scope": "all-memory-data", "expected_summary_digest": digest, "confirmed": true}).want("deleted_observations", 3)
	if stored = w.dataBelow("memory"); strings.Contains(stored, observation) || strings.Contains(stored, "house-style") || w.dataBelow("profiles") != profiles {
		t.Error("the purge left bytes or changed a profile")
	}
}

func TestMemoryTroubleNeverStopsRouting(t *testing.T) {
	w := reviewingWorld(t)
	a := w.agent()
	w.write(w.dir().Path("memory", "memory.db"), strings.Repeat("damage", 1000))
	a.pass(a.plan(migrationRequests[0])).want("run_status", "completed")
	a.call("get_memory_status", nil).mentions("memory-store-unavailable", "signalbox memory purge")
	w.cli("memory", "purge", "--yes")
	w.setMemoryPolicy("mode: [")
	a.pass(a.plan(migrationRequests[0])).want("run_status", "completed")
	a.call("get_memory_status", nil).want("reason_codes", []string{"invalid-memory-policy"}, "observation_count", 0)
}

func TestMemoryObservesEachEndedRunAndGoalItemOnce(t *testing.T) {
	w := reviewingWorld(t)
	a := w.agent()
	second := a.pass(a.plan(threePhases))
	a.call("record_work_event", second.event("start"))
	a.call("record_work_event", second.event("pause"))
	a.call("record_work_event", second.event("resume"))
	a.call("remember_workflow", obj{"workflow_run_id": second.runID()}).want("status", "not-recorded")
	a.pass(a.pass(second))
	a.call("record_work_event", a.plan(localeRequests[0]).event("fail"))
	a.call("get_memory_status", nil).want("observation_count", 2, "eligible_workflow_count", 1)

	goal := a.call("plan_work", obj{"objective": "Tidy up", "work_items": []obj{{"id": "a", "objective": migrationRequests[0]}, {"id": "b", "objective": localeRequests[1]}}})
	for range 2 {
		a.pass(a.call("get_next_work", obj{"workflow_run_id": goal.runID()}))
	}
	a.call("remember_workflow", obj{"workflow_run_id": goal.runID(), "risk_class": "r0"}).want("status", "recorded")
	w.json("memory", "export").want("observations.0.phases.2.stage", "verify", "observations.2.risk_class", "r0", "observations.3.risk_class", "r0", "observations.4", nil)
	a.call("record_route_feedback", obj{"workflow_run_id": goal.runID(), "feedback_type": "no-memory"})
	a.call("get_memory_status", nil).want("observation_count", 2)
	w.cli("forget", second.runID())
	a.call("get_memory_status", nil).want("observation_count", 1)
}

func TestAGoalCanBeKeptOutOfMemoryBeforeItsFirstItem(t *testing.T) {
	a := reviewingWorld(t).agent()
	goal := a.call("plan_work", obj{"objective": "Tidy up", "work_items": []obj{{"id": "a", "objective": migrationRequests[0]}, {"id": "b", "objective": localeRequests[1]}}})
	a.call("record_route_feedback", obj{"workflow_run_id": goal.runID(), "feedback_type": "no-memory"}).want("status", "recorded")
	a.pass(a.call("get_next_work", obj{"workflow_run_id": goal.runID()}))
	a.call("get_memory_status", nil).want("observation_count", 0)
}

func TestPromotionWaitsDurablyForAReviewSignal(t *testing.T) {
	w := reviewingWorld(t)
	a := w.agent()
	a.correctToHouseStyle(migrationRequests, nil)
	id := w.json("memory", "promote").want("waiting_count", 1, "written_revision_ids", nil).str("workflow_id")
	w.killDaemon()
	a.correctToHouseStyle(localeRequests, nil)

	var state models.Promotion
	signal := func(name string, payload obj, until func() bool) {
		w.temporal(func(ctx context.Context, c client.Client) error { return c.SignalWorkflow(ctx, id, "", name, payload) })
		w.eventually("the "+name+" signal", func() bool {
			w.temporal(func(ctx context.Context, c client.Client) error {
				answer, err := c.QueryWorkflow(ctx, id, "", "explain")
				if state = (models.Promotion{}); err != nil {
					return err
				}
				return answer.Get(&state)
			})
			return until()
		})
	}
	review := func(action string) obj {
		return obj{"proposal_id": state.Waiting[0].ProposalID, "expected_proposal_digest": state.Waiting[0].Digest, "action": action}
	}
	signal("review", obj{"proposal_id": "unknown", "action": "approve"}, func() bool { return len(state.Handled) == 2 })
	if len(state.Waiting) != 1 || len(state.Refused) != 1 {
		t.Fatalf("got %+v", state)
	}
	signal("promote", obj{}, func() bool { return len(state.Waiting) == 2 })
	signal("review", review("approve"), func() bool { return len(state.Waiting) == 1 })
	signal("review", review("approve"), func() bool { return len(state.Waiting) == 0 })
	a.plan("Add a Korean locale").want("route_source", "managed-personal-profile")

	w.temporal(func(ctx context.Context, c client.Client) error {
		for events := c.GetWorkflowHistory(ctx, id, "", false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			event, err := events.Next()
			if err != nil {
				return err
			}
			for _, content := range []string{"house-style", "migration", "i18n"} {
				if strings.Contains(event.String(), content) {
					t.Errorf("history holds %q: %s", content, event)
				}
			}
		}
		return nil
	})
}

func TestMemoryWritesAutomaticallyOnlyInAPassAndIsUndoneWhenOff(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addSkill("house-style", "How this team likes things done.")
	contains(t, w.cli("memory", "enable", "automatic"), "stores", "never")
	// No policy lowers the automatic thresholds, so the days are those of the past.
	for day := range 5 {
		run := memory.Run{
			ID: fmt.Sprint(day), Workspace: w.workspace, Envelope: models.Single, Domains: []string{"migration"}, Completed: true, EndedAt: time.Now().AddDate(0, 0, -day),
			Phases: []memory.Phase{{Primary: "skill:house-style", Source: models.FromLock, Gate: memory.GatePassed}},
		}
		if _, err := memory.New(w.dir(), nil).Remember(t.Context(), run, memory.Assessment{Risk: "r1", SideEffect: memory.NoSideEffect}); err != nil {
			t.Fatal(err)
		}
	}
	a := w.agent()
	a.call("list_workflow_candidates", nil).want("candidates.0.confidence", "high")
	a.plan(migrationRequests[0]).want("route_source", "builtin-default")
	contains(t, w.cli("memory", "promote"), "+ learned-migration", "Written: 1", "signalbox profile rollback")
	revision := a.call("get_memory_status", nil).want("recent_revisions.0.cause", "automatic").str("recent_revisions.0.revision_id")

	w.cli("memory", "enable", "disabled")
	if _, err := w.try("profile", "rollback", revision); err == nil {
		t.Error("the rollback did not ask")
	}
	a.plan(migrationRequests[1]).want("route_source", "managed-personal-profile")
	w.json("profile", "rollback", revision, "--yes").want("status", "applied", "decided_via", models.ViaAgent)
	a.plan(migrationRequests[1]).want("route_source", "builtin-default")
	w.cli("memory", "enable", "automatic")
	w.json("memory", "promote").want("written_revision_ids", nil, "waiting_count", 0)
}
