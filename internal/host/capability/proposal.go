package capability

import (
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/models"
)

const maxListed = 32

// Proposal is a route that an agent means to take. What it leaves out is taken
// from the phase; what it sends is enforced. See models for the struct tags.
type Proposal struct {
	RunID        string      `json:"workflow_run_id" doc:"" required:"true"`
	PhaseID      string      `json:"phase_id" doc:"" required:"true"`
	SnapshotID   string      `json:"capability_snapshot_id" doc:""`
	Primary      Selection   `json:"primary_selection" doc:"" required:"true"`
	Supports     []Selection `json:"support_selections,omitempty" doc:""`
	Risk         Risk        `json:"risk" doc:"" enum:"R0,R1,R2,R3" required:"true"`
	ActionDigest string      `json:"action_digest" doc:"sha256:<hex> of the action"`
	Purpose      string      `json:"purpose,omitempty" doc:""`

	StateVersion *int            `json:"state_version,omitempty"`
	WorkItemID   string          `json:"work_item_id,omitempty"`
	ScopeAnchor  string          `json:"scope_anchor_id,omitempty"`
	Dispositions []Disposition   `json:"explicit_skill_dispositions,omitempty"`
	CoverageRef  string          `json:"explicit_skill_coverage_ref,omitempty"`
	GrantRefs    []string        `json:"consent_grant_refs,omitempty"`
	RouteID      string          `json:"route_id,omitempty"`
	Envelope     models.Envelope `json:"envelope,omitempty"`
	OutcomeMode  string          `json:"outcome_mode,omitempty"`
	ExitGate     string          `json:"exit_gate,omitempty"`
}

// Selection is one capability of a proposal.
type Selection struct {
	ID           string `json:"capability_id" doc:"" required:"true"`
	Fingerprint  string `json:"capability_fingerprint,omitempty" doc:""`
	Origin       string `json:"selection_origin,omitempty"`
	AuthorityRef string `json:"authority_ref,omitempty"`
	PolicyDigest string `json:"policy_digest,omitempty"`
	Purpose      string `json:"purpose,omitempty"`
	GrantRef     string `json:"consent_grant_ref,omitempty"`
}

// Disposition says what a proposal does with a skill that the user named.
type Disposition struct {
	SkillID     string `json:"skill_id"`
	ScopeAnchor string `json:"scope_anchor_id,omitempty"`
	Disposition string `json:"disposition,omitempty"`
	RouteRef    string `json:"route_ref,omitempty"`
	Reason      string `json:"reason,omitempty"`
}

func (p Proposal) selections() []Selection { return append([]Selection{p.Primary}, p.Supports...) }

// Check refuses a proposal that cannot be judged against a phase.
func (p Proposal) Check(phase *models.Phase) error {
	refuse := func(code models.Code, format string, args ...any) error {
		return models.Refuse(code, format, args...).Try("Send the route of the work_item from %s", models.NextCall(phase.Run.ID))
	}
	switch {
	case !slices.Contains(risks, p.Risk):
		return refuse(models.InvalidArguments, "route_proposal.risk is %q, not one of %v", models.Clip(string(p.Risk), 20), risks)
	case p.Primary.ID == "":
		return refuse(models.InvalidArguments, "route_proposal.primary_selection has no capability_id")
	case len(p.Supports) > models.MaxSupports || max(len(p.Dispositions), len(p.GrantRefs)) > maxListed:
		return refuse(models.LimitExceeded, "a route has at most %d supports, and %d dispositions or grants", models.MaxSupports, maxListed)
	case p.WorkItemID != "" && p.WorkItemID != phase.WorkItemID():
		return refuse(models.InvalidArguments, "phase %s belongs to work item %s", phase.ID(), phase.WorkItemID())
	case p.ExitGate != "" && p.ExitGate != phase.Spec().ExitGate:
		return refuse(models.InvalidArguments, "the exit gate of phase %s is %s", phase.ID(), phase.Spec().ExitGate)
	case !phase.Status.InHand():
		return refuse(models.TransitionNotAllowed, "phase %s is %s", phase.ID(), phase.Status)
	}
	return nil
}

// NamesAction reports whether the action's digest has the form of one.
func (p Proposal) NamesAction() bool {
	hex, ok := strings.CutPrefix(p.ActionDigest, "sha256:")
	return ok && len(hex) == 64 && strings.Trim(hex, "0123456789abcdef") == ""
}
