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

const shownDrift = 15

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
