package router

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/signalbox-mcp/signalbox/models"
	"github.com/signalbox-mcp/signalbox/workflows"
)

// ConsentArgs are the arguments of transition_support_consent.
type ConsentArgs struct {
	models.Common
	ProposalID string `json:"proposal_id" doc:"" required:"true"`
	Action     string `json:"action" doc:"The user's own answer" enum:"approve,reject" required:"true"`

	PhaseID         string `json:"current_phase_id,omitempty"`
	Anchor          string `json:"current_scope_anchor_id,omitempty"`
	Fingerprint     string `json:"current_context_fingerprint,omitempty"`
	PlanRevision    *int   `json:"current_plan_revision,omitempty"`
	GoalRevision    *int   `json:"current_goal_revision,omitempty"`
	ExpectedVersion *int   `json:"expected_state_version,omitempty"`
}

// ConsentResult is a proposal as it now stands.
type ConsentResult struct {
	ProposalID      string                `json:"proposal_id"`
	Status          models.ProposalStatus `json:"status"`
	DecidedVia      string                `json:"decided_via,omitempty"`
	StateVersion    int                   `json:"state_version"`
	PrimarySkillID  string                `json:"primary_skill_id,omitempty"`
	SupportSkillIDs []string              `json:"support_skill_ids,omitempty"`
	*Terms
	WorkItem      *models.WorkItem `json:"work_item,omitempty"`
	NextCall      string           `json:"next_call,omitempty"`
	Replayed      bool             `json:"replayed"`
	AuthorityMode string           `json:"authority_mode"`
}

// Terms is what the user should know before deciding.
type Terms struct {
	Purpose       string `json:"purpose,omitempty"`
	Scope         string `json:"scope"`
	ContextTokens int    `json:"context_cost_tokens"`
	IfRefused     string `json:"if_refused"`
	Anchor        string `json:"scope_anchor_id"`
	Fingerprint   string `json:"context_fingerprint"`
	PlanRevision  int    `json:"plan_revision"`
}

func consentResult(phase *models.Phase, proposal models.Proposal, replayed bool) ConsentResult {
	result := ConsentResult{
		ProposalID: proposal.ID, Status: proposal.Status, DecidedVia: proposal.DecidedVia, StateVersion: 2,
		PrimarySkillID: proposal.PrimarySkillID, SupportSkillIDs: proposal.SupportSkillIDs, Replayed: replayed, AuthorityMode: Local,
	}
	switch proposal.Status {
	case models.ProposalPending:
		result.StateVersion, result.NextCall = 1, consentHint(proposal)
		result.Terms = &Terms{
			Purpose: proposal.Purpose, Scope: "phase " + phase.ID() + " only", ContextTokens: proposal.ContextTokens, IfRefused: ifRefused,
			Anchor: proposal.Anchor, Fingerprint: proposal.Fingerprint, PlanRevision: proposal.PlanRevision,
		}
	case models.ProposalApproved:
		if !phase.Status.Ended() {
			result.WorkItem = phase.WorkItem()
		}
	default:
		result.SupportSkillIDs = nil
	}
	return result
}

func consentHint(proposal models.Proposal) string {
	if proposal.Direct {
		return fmt.Sprintf("Do not use these skills yet. The user can run: %s. get_next_work with wait_seconds waits for that.", models.ApproveCommand(proposal.ID))
	}
	return fmt.Sprintf(`Ask the user, then relay the answer: transition_support_consent {"proposal_id": %q, "action": "approve" or "reject"}`, proposal.ID)
}

// askConsent asks the user about a pending proposal. Without an answer it stays pending.
func (s *Service) askConsent(ctx context.Context, caller Caller, pending ConsentResult) (ConsentResult, error) {
	answer, err := caller.Ask(ctx, Question{Subject: pending.ProposalID, Text: fmt.Sprintf(
		"The agent asks to use %s beside your %s.\nScope: %s.\nContext cost: about %d tokens.\nIf you refuse: %s\nIts stated purpose: %s",
		strings.Join(pending.SupportSkillIDs, ", "), pending.PrimarySkillID, pending.Scope, pending.ContextTokens, ifRefused,
		cmp.Or(models.Line(pending.Purpose, 500), "none given"))})
	if err != nil || answer == Unanswered {
		return pending, err
	}
	return s.decideConsent(ctx, caller, ConsentArgs{ProposalID: pending.ProposalID, Action: answer.action()}, models.ViaElicitation)
}

// Consent relays the user's answer to a proposal. Where the user can be asked directly, an approval is theirs alone to give.
func (s *Service) Consent(ctx context.Context, caller Caller, args ConsentArgs) (ConsentResult, error) {
	if caller.Ask == nil || args.Action != models.Approve {
		return s.decideConsent(ctx, caller, args, models.ViaAgent)
	}
	standing, err := do(ctx, s, caller, 0, func(c *call) (ConsentResult, error) {
		workflowID, _ := models.ProposalPhase(args.ProposalID)
		run, phase, err := c.phaseAt(cmp.Or(workflowID, args.ProposalID), args.Common)
		if err != nil {
			return ConsentResult{}, err
		}
		decided, err := phase.AdmitConsent(models.Ruling{ProposalID: args.ProposalID, Action: args.Action})
		if err == nil && !decided {
			err = c.checkFresh(run, &phase, args)
		}
		if err == nil && !decided && !phase.Consent.Find(args.ProposalID).Direct {
			err = c.markAsked(run, phase.ID(), args.ProposalID)
		}
		if err != nil {
			return ConsentResult{}, err
		}
		return consentResult(&phase, *phase.Consent.Find(args.ProposalID), decided), nil
	})
	if err != nil || standing.Status != models.ProposalPending {
		return standing, err
	}
	if standing, err = s.askConsent(ctx, caller, standing); err == nil && standing.Status == models.ProposalPending {
		err = models.NotTheUsersWord(args.ProposalID)
	}
	return standing, err
}

// markAsked records that a proposal from a client that cannot ask is now put to the user.
func (c *call) markAsked(run models.Run, phaseID, proposalID string) error {
	_, err := onPhase(c, run, phaseID,
		func(workflowID string) (struct{}, error) {
			return update[struct{}](c, workflowID, workflows.AskUpdate, proposalID)
		},
		func(*models.Phase) (struct{}, error) { return struct{}{}, nil })
	return err
}

func (s *Service) decideConsent(ctx context.Context, caller Caller, args ConsentArgs, via string) (ConsentResult, error) {
	workflowID, ok := models.ProposalPhase(args.ProposalID)
	if !ok {
		return ConsentResult{}, models.NoSuchProposal(args.ProposalID)
	}
	decision := models.NewCall("decisions", args.Common, models.ShortHash(24, args.ProposalID, args.Action))
	ruling := models.Ruling{Call: decision, ProposalID: args.ProposalID, Action: args.Action, Via: via}
	return do(ctx, s, caller, 0, func(c *call) (ConsentResult, error) {
		phase, replayed, err := c.rule(workflowID, ruling, args)
		if err != nil {
			return ConsentResult{}, err
		}
		return consentResult(&phase, *phase.Consent.Find(args.ProposalID), replayed), nil
	})
}

// checkFresh refuses a decision on a pending proposal whose phase, revision or context has changed.
func (c *call) checkFresh(run models.Run, phase *models.Phase, args ConsentArgs) error {
	proposal := phase.Consent.Find(args.ProposalID)
	revision, err := c.planRevision(run)
	differs := func(sent, stored string) bool { return sent != "" && sent != stored }
	var changed string
	switch {
	case err != nil:
		return err
	case args.ExpectedVersion != nil && *args.ExpectedVersion != 1:
		return models.Refuse(models.StateConflict, "the proposal is at state_version 1, not %d", *args.ExpectedVersion).Try("Send expected_state_version 1, or leave it out.")
	case differs(args.PhaseID, phase.ID()):
		changed = "phase"
	case differs(args.Anchor, proposal.Anchor):
		changed = "scope anchor"
	case differs(args.Fingerprint, proposal.Fingerprint):
		changed = "context"
	case revision != proposal.PlanRevision || (args.PlanRevision != nil && *args.PlanRevision != revision):
		changed = "plan revision"
	case args.GoalRevision != nil && (proposal.GoalRevision == nil || *args.GoalRevision != *proposal.GoalRevision):
		changed = "goal revision"
	default:
		return nil
	}
	return models.Refuse(models.ConsentStale, "the %s has changed since proposal %s was made", changed, proposal.ID).
		Try("propose_support_consent again if the support is still needed.")
}
