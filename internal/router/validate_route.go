package router

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/host/capability"
	"github.com/signalbox-mcp/signalbox/internal/host/ledger"
	"github.com/signalbox-mcp/signalbox/models"
)

// ValidateArgs are the arguments of validate_route.
type ValidateArgs struct {
	models.Common
	Proposal        capability.Proposal `json:"route_proposal" doc:"" required:"true"`
	SnapshotID      string              `json:"capability_snapshot_id,omitempty"`
	ExpectedVersion int                 `json:"expected_state_version,omitempty"`
	// PolicyRevision is the predecessor's. Policy is bound here by a selection's policy_digest.
	PolicyRevision int `json:"policy_revision,omitempty"`
}

// ValidateResult is the answer of validate_route.
type ValidateResult struct {
	Valid            bool                   `json:"valid"`
	Violations       []capability.Violation `json:"violations,omitempty"`
	RequiresApproval bool                   `json:"requires_runtime_approval"`
	Lease            *RouteLease            `json:"lease,omitempty"`
	AuthorityMode    string                 `json:"authority_mode"`
}

// RouteLease is used up by the next load of the route's primary skill. It permits nothing that the host would not.
type RouteLease struct {
	ID           string    `json:"lease_id"`
	CapabilityID string    `json:"capability_id"`
	ActionDigest string    `json:"action_digest"`
	ExpiresAt    time.Time `json:"expires_at"`
	SingleUse    bool      `json:"single_use"`
}

// Validate checks a route against the conversation's snapshot and the phase's lock and consent, and leases a valid one.
func (s *Service) Validate(ctx context.Context, caller Caller, args ValidateArgs) (ValidateResult, error) {
	if err := s.CheckHost(ctx, caller); err != nil {
		return ValidateResult{}, err
	}
	proposal := args.Proposal
	if proposal.SnapshotID = cmp.Or(proposal.SnapshotID, args.SnapshotID); args.SnapshotID != "" && args.SnapshotID != proposal.SnapshotID {
		proposal.SnapshotID = "" // two that differ name no snapshot
	}
	return do(ctx, s, caller, 0, func(c *call) (ValidateResult, error) {
		facts, err := c.routeFacts(args)
		if err != nil {
			return ValidateResult{}, err
		}
		result := ValidateResult{Violations: capability.Validate(proposal, facts), AuthorityMode: VerifiedHost}
		if len(result.Violations) > 0 {
			result.RequiresApproval = slices.ContainsFunc(result.Violations, func(v capability.Violation) bool { return v.Code == capability.ApprovalRequired })
			return result, nil
		}
		primary, _ := facts.Installed(proposal.Primary.ID)
		lease, err := c.ledger().Lease(placeOf(facts.Phase), caller.Conversation, ledger.Load{SkillID: primary.ID, Digest: primary.Digest}, proposal.ActionDigest, facts.Now)
		result.Valid, result.Lease = true, &RouteLease{lease.ID, lease.SkillID, lease.ActionDigest, lease.ExpiresAt, true}
		return result, err
	})
}

func (c *call) routeFacts(args ValidateArgs) (capability.Facts, error) {
	facts := capability.Facts{Approved: c.caller.approvedAction, Now: time.Now()}
	run, err := c.workOn(args.Proposal.RunID, args.Common, "", NextTool)
	if err != nil {
		return facts, err
	}
	phase, err := c.phaseOrOffer(run, args.Proposal.PhaseID)
	if err == nil && !phase.Status.Ended() {
		phase, err = c.refresh(phase)
	}
	if err != nil {
		return facts, err
	}
	if err := args.Proposal.Check(&phase); err != nil {
		return facts, err
	}
	if args.ExpectedVersion != 0 && args.ExpectedVersion != phase.Version {
		return facts, models.Refuse(models.StateConflict, "phase %s is at version %d", phase.ID(), phase.Version).Try("%s", models.NextCall(run.ID))
	}
	catalog, err := c.routing.Catalog(c.caller.site(phase.Site.Workspace))
	if err != nil {
		return facts, err
	}
	facts.Phase, facts.Installed = &phase, catalog.Find
	facts.Snapshot, err = c.ledger().Snapshot(c.caller.Conversation)
	return facts, err
}
