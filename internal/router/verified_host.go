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

// VerifiedHost marks a result that rests on what a host's hooks observed.
const VerifiedHost = "verified-host"

const shownDrift = 15

// Identify completes a caller from what a hook announced under the host's ID for the call.
// Claude Code's own variable names a conversation that may since have been cleared.
func (s *Service) Identify(caller Caller, callID string) Caller {
	// A call that no hook announced keeps what the protocol said of it.
	if announced, _ := s.ledger().Announced(callID); announced.Conversation != "" {
		caller.Conversation, caller.approvedAction = announced.Conversation, announced.Asked
	}
	return caller
}

// CheckHost refuses a caller in whose conversation no hook has fired.
func (s *Service) CheckHost(_ context.Context, caller Caller) error {
	_, err := s.verifiedRecord(caller)
	return err
}

func (s *Service) verifiedRecord(caller Caller) (ledger.Conversation, error) {
	record, err := s.ledger().Conversation(caller.Conversation)
	// One host started inside another inherits that one's conversation ID.
	if err != nil || (record.Host != "" && cmp.Or(caller.Host, record.Host) == record.Host) {
		return record, err
	}
	refusal := models.Refuse(models.CapabilityUnavailable, "the host is not verified: no Signalbox hook is known to have fired in this conversation").Needs("verified-host")
	switch caller.Host {
	case models.Claude:
		return record, refusal.Try("Have the user run signalbox install claude and restart it. The work loop needs no verified host.")
	case models.Codex:
		return record, refusal.Try("Have the user run signalbox install codex, restart it and trust the hooks under /hooks. The work loop needs no verified host.")
	}
	return record, refusal.Try("Only Claude Code and Codex can be verified, after signalbox install claude or signalbox install codex. The work loop needs no verified host.")
}

// AgentSnapshot is what the agent says that it can use. The other fields are the predecessor's, and mean nothing here.
type AgentSnapshot struct {
	Capabilities    []capability.Claim `json:"capabilities,omitempty" doc:""`
	SchemaID        string             `json:"schema_id,omitempty"`
	SchemaVersion   string             `json:"schema_version,omitempty"`
	ArtifactKind    string             `json:"artifact_kind,omitempty"`
	RuntimeRevision string             `json:"runtime_revision,omitempty"`
}

// SyncArgs are the arguments of sync_runtime_context.
type SyncArgs struct {
	models.Common
	Agent  AgentSnapshot `json:"agent_runtime_snapshot,omitzero" doc:"Your own view; never outranks the host's"`
	Cursor string        `json:"cursor,omitempty" doc:""`
	// Intent is the predecessor's form. Its references verify nothing.
	Intent struct {
		Agent           AgentSnapshot `json:"agent_runtime_snapshot,omitzero"`
		HostSnapshot    string        `json:"host_snapshot_ref,omitempty"`
		PluginHandshake string        `json:"plugin_handshake_ref,omitempty"`
	} `json:"intent,omitzero"`
	ExpectedVersion int `json:"expected_state_version,omitempty"`
}

// SyncResult is the answer of sync_runtime_context.
type SyncResult struct {
	SnapshotID string      `json:"capability_snapshot_id"`
	Host       models.Host `json:"host"`
	// Observed is all that the host is verified for.
	Observed      []string           `json:"verified_for"`
	Freshness     Freshness          `json:"freshness"`
	Total         int                `json:"capability_count"`
	Capabilities  []CapabilityStatus `json:"capabilities,omitempty"`
	DriftCount    int                `json:"drift_count"`
	Drift         []capability.Drift `json:"drift,omitempty"`
	Cursor        string             `json:"cursor,omitempty"`
	AuthorityMode string             `json:"authority_mode"`
}

// Freshness is a snapshot's age.
type Freshness struct {
	ObservedAt time.Time `json:"observed_at"`
	ExpiresAt  time.Time `json:"expires_at"`
	Stale      bool      `json:"stale"`
}

// CapabilityStatus is a capability with its availability.
type CapabilityStatus struct {
	capability.Capability
	ByRisk map[capability.Risk]capability.Availability `json:"availability_by_risk"`
}

// Sync takes a snapshot of the conversation's capabilities, or with a cursor reads on in the latest.
func (s *Service) Sync(ctx context.Context, caller Caller, args SyncArgs) (SyncResult, error) {
	record, err := s.verifiedRecord(caller)
	if err != nil {
		return SyncResult{}, err
	}
	at, err := parseCursor(args.Cursor)
	if err != nil {
		return SyncResult{}, err
	}
	earlier, err := s.ledger().Snapshot(caller.Conversation)
	snapshot := earlier
	if err == nil && (args.Cursor == "" || earlier.ID == "") {
		snapshot, err = s.takeSnapshot(ctx, caller, record, append(args.Agent.Capabilities, args.Intent.Agent.Capabilities...))
	}
	if err != nil {
		return SyncResult{}, err
	}
	phase, err := peek(ctx, s, caller, func(c *call) (*models.Phase, error) { return c.phaseInHand(record, "") })
	if err != nil {
		return SyncResult{}, err
	}
	stale, drift := snapshot.Stale(time.Now()), snapshot.DriftSince(earlier)
	result := SyncResult{
		SnapshotID: snapshot.ID, Host: record.Host, Observed: record.Observed, Freshness: Freshness{snapshot.TakenAt, snapshot.ExpiresAt(), stale},
		Total: len(snapshot.Capabilities), DriftCount: len(drift), Drift: drift[:min(len(drift), shownDrift)], AuthorityMode: VerifiedHost,
	}
	for _, c := range mostRelevantFirst(snapshot.Capabilities, phase) {
		result.Capabilities = append(result.Capabilities, CapabilityStatus{c, c.ByRisk(stale)})
	}
	result.Capabilities, result.Cursor = page(result.Capabilities, at.offset, false)
	return result, nil
}

func (s *Service) takeSnapshot(ctx context.Context, caller Caller, record ledger.Conversation, claims []capability.Claim) (capability.Snapshot, error) {
	root, err := s.Workspace(ctx, caller, "")
	if err := cmp.Or(err, capability.CheckClaims(claims)); err != nil {
		return capability.Snapshot{}, err
	}
	catalog, err := s.routing.Catalog(caller.site(root))
	if err != nil {
		return capability.Snapshot{}, err
	}
	loaded := map[string]string{}
	for _, load := range record.Loaded {
		loaded[load.SkillID] = load.Digest
	}
	snapshot := capability.Take(caller.Conversation, catalog.Skills(), loaded, claims, time.Now())
	return snapshot, s.ledger().SaveSnapshot(caller.Conversation, snapshot)
}

// mostRelevantFirst puts on the first page the skills of the phase in hand, then what a hook or the agent has named.
func mostRelevantFirst(all []capability.Capability, phase *models.Phase) []capability.Capability {
	rank := func(c capability.Capability) int {
		switch {
		case phase != nil && c.Fingerprint != "" && routes(phase, ledger.Load{Digest: c.Fingerprint}):
			return 0
		case slices.Contains(c.Provenance, capability.FromHook):
			return 1
		case slices.Contains(c.Provenance, capability.FromAgent):
			return 2
		}
		return 3
	}
	return slices.SortedStableFunc(slices.Values(all), func(a, b capability.Capability) int { return cmp.Compare(rank(a), rank(b)) })
}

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
