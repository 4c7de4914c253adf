package router

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/memory"
	"github.com/signalbox-mcp/signalbox/models"
	"github.com/signalbox-mcp/signalbox/workflows"
)

// CheckMemoryMayPropose refuses unless the personal policy lets memory change profiles.
func (s *Service) CheckMemoryMayPropose(context.Context, Caller) error {
	return s.memory().MayPropose("")
}

// ProposalResult is a proposed change of a profile.
type ProposalResult struct {
	Status   models.ReviewStatus `json:"status"`
	Proposal memory.Proposal     `json:"proposal"`
	NextCall string              `json:"next_call"`
	localResult
}

func proposalResult(p memory.Proposal) ProposalResult {
	next := fmt.Sprintf(`Show the user the diff and the backtest, then relay their answer: transition_profile_update {"proposal_id": %q, "action": "approve" or "reject"}`, p.ID)
	if len(p.Reasons) > 0 {
		next = p.Reasons[0].Advice()
	}
	return ProposalResult{p.Status, p, next, local}
}

// PreviewArgs are the arguments of preview_profile_update.
type PreviewArgs struct {
	MemoryArgs
	CandidateID string `json:"candidate_id" doc:"" required:"true"`
}

// PreviewProposal shows what promoting a candidate would change. It writes nothing.
func (s *Service) PreviewProposal(ctx context.Context, caller Caller, args PreviewArgs) (ProposalResult, error) {
	root, err := s.memoryRoot(ctx, caller, args.MemoryArgs)
	if err != nil {
		return ProposalResult{}, err
	}
	proposal, err := s.memory().Preview(ctx, root, args.CandidateID)
	return proposalResult(proposal), err
}

// RollbackArgs are the arguments of rollback_profile_revision.
type RollbackArgs struct {
	MemoryArgs
	RevisionID    string `json:"source_revision_id" doc:"" required:"true"`
	ProfileDigest string `json:"expected_profile_digest"`
}

// ProposeRollback proposes returning a profile to a revision.
func (s *Service) ProposeRollback(ctx context.Context, caller Caller, args RollbackArgs) (ProposalResult, error) {
	root, err := s.memoryRoot(ctx, caller, args.MemoryArgs)
	if err != nil {
		return ProposalResult{}, err
	}
	proposal, err := s.memory().Rollback(ctx, root, args.RevisionID, args.ProfileDigest)
	return proposalResult(proposal), err
}

// Proposals lists the changes of profiles that a person could approve now. It needs no daemon and creates nothing.
func (s *Service) Proposals(ctx context.Context, caller Caller, args MemoryArgs) ([]memory.Proposal, error) {
	root, err := s.memoryRoot(ctx, caller, args)
	if err != nil {
		return nil, err
	}
	return s.memory().Proposals(ctx, root)
}

// ReviewArgs are the arguments of transition_profile_update.
type ReviewArgs struct {
	MemoryArgs
	ProposalID      string `json:"proposal_id" doc:"" required:"true"`
	Digest          string `json:"expected_proposal_digest" doc:""`
	Action          string `json:"action" doc:"" enum:"approve,reject" required:"true"`
	ProfileDigest   string `json:"expected_profile_digest"`
	ExpectedVersion *int   `json:"expected_state_version"`
}

// ReviewResult is what came of a decision on a proposal.
type ReviewResult struct {
	Status     models.ReviewStatus `json:"status"`
	RevisionID string              `json:"revision_id,omitempty"`
	Reasons    []memory.Reason     `json:"reason_codes,omitempty"`
	Fallback   string              `json:"fallback_action,omitempty"`
	DecidedVia string              `json:"decided_via"`
	Replayed   bool                `json:"replayed"`
	localResult
}

// RelayReview relays the user's decision. For one of their own profiles it asks them directly, if the client can.
func (s *Service) RelayReview(ctx context.Context, caller Caller, args ReviewArgs) (ReviewResult, error) {
	result, err := s.DecideProposal(ctx, caller, args, models.ViaAgent)
	if err != nil || caller.Ask == nil || len(result.Reasons) == 0 || result.Reasons[0] != memory.PersonNeeded {
		return result, err
	}
	root, err := s.memoryRoot(ctx, caller, args.MemoryArgs)
	if err != nil {
		return result, err
	}
	proposal, err := s.memory().Reopen(ctx, root, args.ProposalID)
	if err != nil {
		return result, err
	}
	// A proposal that has drifted meanwhile is not shown; the decision below then says so.
	if proposal.ID == args.ProposalID {
		answer, err := caller.Ask(ctx, Question{Subject: proposal.ID, Text: questionOf(proposal)})
		if err != nil || (answer != Approved && answer != Rejected) {
			return result, err
		}
		args.Action = answer.action()
		return s.DecideProposal(ctx, caller, args, models.ViaElicitation)
	}
	return s.DecideProposal(ctx, caller, args, models.ViaAgent)
}

func questionOf(p memory.Proposal) string {
	lines := []string{"Signalbox memory asks to change your own profile " + p.Place.Path + "."}
	for _, change := range p.Changes {
		if change.Before != "" {
			lines = append(lines, "Remove: "+change.Before)
		}
		if change.After != "" {
			lines = append(lines, "Add: "+change.After)
		}
	}
	return strings.Join(append(lines, "Backtest: "+p.Backtest.String()+"."), "\n")
}

// DecideProposal sends a decision to the workspace's Promotion workflow and waits for the outcome.
// via says how the person was reached, and must never come from a tool's arguments.
func (s *Service) DecideProposal(ctx context.Context, caller Caller, args ReviewArgs, via string) (ReviewResult, error) {
	root, err := s.memoryRoot(ctx, caller, args.MemoryArgs)
	if err != nil {
		return ReviewResult{}, err
	}
	review := models.ProfileReview{ProposalID: args.ProposalID, Digest: args.Digest, ProfileDigest: args.ProfileDigest, Action: args.Action, Via: via}
	if err := cmp.Or(s.memory().MayPropose(root), memory.CheckReview(review)); err != nil {
		return ReviewResult{}, err
	}
	if args.ExpectedVersion != nil && *args.ExpectedVersion != 1 {
		return ReviewResult{}, models.Refuse(models.StateConflict, "a proposal is at state_version 1, not %d", *args.ExpectedVersion).Try("Leave expected_state_version out.")
	}
	review.RequestID = cmp.Or(models.NewCall("reviews/"+via, args.Common, "").Key, newKey())
	return do(ctx, s, caller, 0, func(c *call) (ReviewResult, error) {
		answer, err := signalPromotion(c, root, workflows.ReviewSignal, review.RequestID, review)
		if err != nil {
			return ReviewResult{}, err
		}
		if answer.Subject != review.Subject() {
			return ReviewResult{}, models.KeyReused()
		}
		outcome := answer.Review
		result := ReviewResult{Status: outcome.Status, RevisionID: outcome.RevisionID, DecidedVia: via, Replayed: outcome.Replayed, localResult: local}
		if reason := memory.Reason(outcome.Reason); reason != "" {
			result.Reasons, result.Fallback = []memory.Reason{reason}, reason.Advice()
		}
		return result, nil
	})
}
