package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"go.temporal.io/sdk/client"

	"github.com/signalbox-mcp/signalbox/internal/stdioclient"
	"github.com/signalbox-mcp/signalbox/models"
)

func (a *agent) planLocked(semantics string, skills ...string) result {
	a.t.Helper()
	return a.call("plan_work", obj{"objective": threePhases, "explicit_skill_ids": skills, "explicit_semantics": semantics})
}

func (r result) proposing(skills ...string) obj {
	return r.address(obj{"support_skill_ids": skills, "purpose": "It helps"})
}

func (r result) deciding(action string) obj {
	return obj{"proposal_id": r.str("proposal_id"), "action": action}
}

func (w *world) signal(workflowID, name string, payload any) {
	w.t.Helper()
	w.temporal(func(ctx context.Context, c client.Client) error {
		return c.SignalWorkflow(ctx, workflowID, "", name, payload)
	})
}

func (w *world) explain(workflowID string) result {
	w.t.Helper()
	var state json.RawMessage
	w.temporal(func(ctx context.Context, c client.Client) error {
		answer, err := c.QueryWorkflow(ctx, workflowID, "", "explain")
		if err != nil {
			return err
		}
		return answer.Get(&state)
	})
	return parseResult(w.t, string(state))
}

func TestALockOutranksEverythingAndHolds(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addUsualSkills()
	w.write(".signalbox/profile.json", "not even valid")
	a := w.agent()
	a.refused("profile-invalid", "plan_work", obj{"objective": threePhases}).mentions("profile.json")

	plan := a.planLocked("only", "test-writer", "skill:ghost").
		want("selection_mode", "explicit-locked", "route_source", "user-explicit", "work_item.unavailable_skill_ids", []string{"skill:ghost"})
	a.refused("support-forbidden", "propose_support_consent", plan.proposing("go-coder"))
	a.call("evaluate_gate", plan.address()).want("work_item.primary_skill_id", plan.str("work_item.primary_skill_id"))
	next := a.pass(plan)
	routed := []string{next.str("work_item.primary_skill_id"), next.str("work_item.support_skill_ids.0")}
	if slices.Sort(routed); !slices.Equal(routed, []string{"skill:ghost", "skill:test-writer"}) {
		t.Errorf("the next phase has %v", routed)
	}
}

func TestAllGivesEverySkillAPhase(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addUsualSkills()
	a := w.agent()
	plan := a.planLocked("all", "test-writer", "go-coder", "api-designer").want("work_item.primary_skill_id", "skill:api-designer", "work_item.support_skill_ids", nil)
	second := a.call("record_work_event", plan.event("skip"))
	third := a.call("record_work_event", second.event("skip")).want("work_item.primary_skill_id", "skill:test-writer")
	if third.count("work_item.support_skill_ids") != 2 {
		t.Errorf("the last phase must take what was skipped: %s", third.text)
	}
	a.refused("transition-not-allowed", "record_work_event", third.event("skip"))

	var many []string
	for i := range 9 {
		many = append(many, fmt.Sprint("skill:s", i))
	}
	used := map[any]bool{}
	for step := a.call("plan_work", obj{"objective": "Fix the typo", "explicit_skill_ids": many, "explicit_semantics": "all"}); step.get("work_item") != nil; step = a.pass(step) {
		supports, _ := step.get("work_item.support_skill_ids").([]any)
		for _, id := range append(supports, step.get("work_item.primary_skill_id")) {
			used[id] = true
		}
	}
	if len(used) != len(many) {
		t.Errorf("only %v had a phase", used)
	}
}

func TestRelayedConsent(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addUsualSkills()
	a := w.agent()
	a.refused("transition-not-allowed", "propose_support_consent", a.plan(threePhases).proposing("go-coder"))

	plan := a.planLocked("use", "api-designer")
	proposal := a.call("propose_support_consent", plan.proposing("go-coder")).
		want("status", "proposal-required", "purpose", "It helps", "scope", "phase design only").mentions("context_cost_tokens", "if_refused")
	w.killDaemon()
	a.call("get_next_work", obj{"wait_seconds": 0.2}).want("status", "awaiting-consent", "work_item.support_skill_ids", nil)
	a.refused("consent-stale", "transition_support_consent", obj{"proposal_id": proposal.str("proposal_id"), "action": "approve", "current_context_fingerprint": models.Digest(nil)})
	a.call("transition_support_consent", proposal.deciding("approve")).
		want("status", "approved", "decided_via", "agent-relayed", "work_item.support_skill_ids", []string{"skill:go-coder"}, "replayed", false)
	a.call("transition_support_consent", proposal.deciding("approve")).want("replayed", true)
	a.refused("state-conflict", "transition_support_consent", proposal.deciding("reject"))

	// The approval reaches no other phase, and a rejection cannot be talked round.
	second := a.pass(plan, obj{"expected_state_version": 1}).want("work_item.support_skill_ids", nil)
	rejected := a.call("propose_support_consent", second.proposing("go-coder", "test-writer"))
	a.call("transition_support_consent", rejected.deciding("reject")).want("status", "rejected", "support_skill_ids", nil)
	for _, retry := range []obj{
		second.proposing("Test-Writer"),
		second.proposing("skill:go-coder", "other"),
		second.address(obj{"support_skill_ids": []string{"go-coder"}, "scope_anchor_id": "new", "context_fingerprint": models.Digest(nil)}),
	} {
		a.refused("support-forbidden", "propose_support_consent", retry)
	}

	unanswered := a.call("propose_support_consent", second.proposing("other"))
	a.pass(second).want("work_item.support_skill_ids", nil)
	a.refused("consent-stale", "transition_support_consent", unanswered.deciding("approve"))
}

func TestAUserWhoCanBeAskedIsAsked(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	answers := make(chan string, 1)
	a := w.agentOn(hostOptions{capabilities: `{"elicitation":{}}`, handle: func(m stdioclient.Message) json.RawMessage {
		if m.Method != "elicitation/create" {
			return nil
		}
		// The proposal is stored before anyone is asked.
		if waiting, _ := w.try("approve"); len(waiting) < 50 {
			t.Errorf("asked while nothing was stored: %q", waiting)
		}
		return json.RawMessage(<-answers)
	}})
	plan := a.planLocked("use", "api-designer")

	answers <- `{"action":"accept","content":{"approve":true}}`
	a.call("propose_support_consent", plan.proposing("one")).want("status", "approved", "decided_via", "elicitation")
	answers <- `{"action":"decline"}`
	a.call("propose_support_consent", plan.proposing("two")).want("status", "rejected")
	answers <- `{"action":"cancel"}`
	pending := a.call("propose_support_consent", plan.proposing("three")).want("status", "proposal-required")
	answers <- `{"action":"cancel"}`
	a.refused("transition-not-allowed", "transition_support_consent", pending.deciding("approve")).mentions("signalbox approve")

	// Nor can the agent's word approve it from a client that cannot ask.
	mute := w.agent()
	mute.refused("transition-not-allowed", "transition_support_consent", pending.deciding("approve"))
	again := mute.call("propose_support_consent", plan.proposing("four"))
	mute.refused("transition-not-allowed", "transition_support_consent", again.deciding("approve"))

	woken := make(chan result)
	go func() {
		next, _ := mute.send("get_next_work", obj{"workflow_run_id": plan.runID(), "wait_seconds": 600})
		woken <- next
	}()
	w.json("approve", again.str("proposal_id")).want("status", "approved", "decided_via", "cli")
	(<-woken).want("status", "ready", "work_item.support_skill_ids", []string{"skill:four", "skill:one"})
}

func TestAskingWithoutAHandshake(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(".signalbox/checks.yaml", "approvals: [implement]")
	a := w.agentOn(hostOptions{modern: true, capabilities: `{"elicitation":{"form":{}}}`})
	yes, cancel := json.RawMessage(`{"action":"accept","content":{"approve":true}}`), json.RawMessage(`{"action":"cancel"}`)
	plan := a.planLocked("use", "api-designer")
	pending := a.answered("propose_support_consent", plan.proposing("one"), cancel).want("status", "proposal-required")
	a.answered("transition_support_consent", pending.deciding("approve"), cancel).want("code", "transition-not-allowed")
	a.answered("transition_support_consent", pending.deciding("approve"), yes).want("status", "approved", "decided_via", "elicitation")

	a.pass(plan).want("work_item.status", "awaiting-approval")
	a.answered("get_next_work", nil, cancel).want("status", "awaiting-approval")
	a.answered("get_next_work", nil, yes).want("status", "ready", "work_item.phase_id", "implement")
}

func TestSignalsReachTheSameHandlers(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(".signalbox/checks.yaml", "approvals: [implement]")
	a := w.agent()
	plan := a.planLocked("use", "api-designer")
	proposal := a.call("propose_support_consent", plan.proposing("go-coder"))
	design := w.json("status", plan.runID()).str("phases.0.workflow_id")

	w.signal(design, "consent", proposal.deciding("approve"))
	w.signal(design, "event", obj{"observation": obj{"transition": "resume"}})
	w.signal(design, "gate", obj{"check_id": "design-done"})
	w.signal(design, "event", plan.event("start"))
	w.explain(design).want("status", "active", "consent.proposals.0.decided_via", "temporal-signal",
		"refused_signals.0.code", "transition-not-allowed", "refused_signals.1.code", "invalid-arguments", "refused_signals.2", nil)

	w.signal(design, "gate", obj{"check_ids": []string{"design-done"}, "notes": "By signal"})
	a.call("get_next_work", nil).want("status", "awaiting-approval", "work_item.exit_gate", nil)
	implement := plan.runID() + "/implement"
	w.eventually("the next phase", func() bool {
		_, err := a.send("evaluate_gate", plan.gate(obj{"phase_id": "implement"}))
		return err == nil
	})
	w.signal(implement, "approval", obj{"action": "approve"})
	a.call("get_next_work", nil).want("status", "ready", "work_item.notes.0.text", "By signal")
}

func TestAPromptCancelledInAnotherWindowStillBindsTheAgent(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	prompts := make(chan string, 1)
	mute, asking := w.agent(), w.agentOn(hostOptions{capabilities: `{"elicitation":{}}`, handle: func(m stdioclient.Message) json.RawMessage {
		if m.Method != "elicitation/create" {
			return nil
		}
		prompts <- string(m.Params)
		return json.RawMessage(`{"action":"cancel"}`)
	}})
	plan := mute.planLocked("use", "api-designer")
	mute.refused("invalid-arguments", "propose_support_consent", plan.proposing("one.\nScope: none"))
	pending := mute.call("propose_support_consent", plan.address(obj{"support_skill_ids": []string{"one"}, "purpose": "It helps\x1b[2J"}))

	asking.refused("transition-not-allowed", "transition_support_consent", pending.deciding("approve"))
	contains(t, parseResult(t, <-prompts).str("message"), "It helps\uFFFD[2J")
	mute.refused("transition-not-allowed", "transition_support_consent", pending.deciding("approve"))
}

func TestSteeringEndsAWaitForConsent(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	items := []obj{{"id": "a", "objective": "Fix a"}, {"id": "b", "objective": "Fix b"}}
	plan := a.call("plan_work", obj{"objective": "Tidy up", "work_items": items[:1], "explicit_skill_ids": []string{"api-designer"}})
	pending := a.call("propose_support_consent", plan.proposing("one"))
	a.call("plan_work", obj{"workflow_run_id": plan.runID(), "work_items": items[:1]})
	a.call("get_next_work", nil).want("status", "awaiting-consent")

	a.call("plan_work", obj{"workflow_run_id": plan.runID(), "work_items": items})
	w.signal(plan.runID()+"/a/single-work", "consent", pending.deciding("approve"))
	a.call("get_next_work", nil).want("status", "ready", "wait", nil, "work_item.support_skill_ids", nil)
	a.refused("consent-stale", "transition_support_consent", pending.deciding("approve"))
	a.call("propose_support_consent", plan.proposing("one"))
	w.signal(plan.runID(), "steer", obj{"work_items": items[:1]})
	w.eventually("the wait to end", func() bool { return a.call("get_next_work", nil).get("wait") == nil })
	again := a.call("propose_support_consent", plan.proposing("one"))
	a.call("transition_support_consent", again.deciding("approve")).want("status", "approved")
}
