package capability

import (
	"fmt"
	"slices"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/skills"
	"github.com/signalbox-mcp/signalbox/models"
)

// ApprovalRequired is the violation that only the host can lift.
const ApprovalRequired = "runtime-approval-required"

// Violation is one reason why a route is not valid.
type Violation struct {
	Code         string `json:"code"`
	CapabilityID string `json:"capability_id,omitempty"`
	Detail       string `json:"detail"`
}

// Facts is what a proposal is judged against. None of it comes from the proposal's author.
type Facts struct {
	Phase    *models.Phase
	Snapshot Snapshot
	// Installed finds a skill as it is on disk now.
	Installed func(id string) (skills.Skill, bool)
	// Approved is the digest of the action that the host has just had approved, if any.
	Approved string
	Now      time.Time
}

// PolicyDigest names what the user has allowed in a phase.
func PolicyDigest(phase *models.Phase) string {
	return models.DigestOf(struct {
		Lock    models.Lock `json:"lock"`
		Granted []string    `json:"granted"`
	}{phase.Run.Lock, phase.Consent.Granted()})
}

// Validate lists everything that is wrong with a proposal that has passed Check.
func Validate(p Proposal, facts Facts) []Violation {
	v := validation{Proposal: p, Facts: facts}
	v.general()
	for _, selection := range p.selections() {
		v.usable(selection)
		v.authorised(selection)
	}
	v.grants()
	if facts.Phase.Run.Lock.Mode != "" {
		v.lock()
		v.dispositions()
	}
	return v.found
}

type validation struct {
	Proposal
	Facts
	found []Violation
}

func (v *validation) require(holds bool, code, id, format string, args ...any) {
	violation := Violation{code, models.Clip(id, 100), fmt.Sprintf(format, args...)}
	if !holds && !slices.Contains(v.found, violation) {
		v.found = append(v.found, violation)
	}
}

// canonical is a skill's own ID, since locks and profiles may call it by its folder or in another case.
func (v *validation) canonical(id string) string {
	if skill, installed := v.Installed(id); installed {
		return skill.ID
	}
	return id
}

func (v *validation) among(ids []string, id string) bool {
	id = v.canonical(id)
	return slices.ContainsFunc(ids, func(other string) bool { return v.canonical(other) == id })
}

func (v *validation) general() {
	v.require(v.SnapshotID != "" && v.SnapshotID == v.Snapshot.ID, "snapshot-identity-mismatch", "",
		"send the ID from this conversation's latest sync_runtime_context")
	v.require(v.NamesAction(), "action-digest-required", "", "send sha256: and 64 lowercase hex digits")
	v.require(v.StateVersion == nil || *v.StateVersion == v.Phase.Version, "state-version-invalid", "", "the phase is at version %d", v.Phase.Version)
	if v.Risk.High() {
		v.require(!v.Snapshot.Stale(v.Now), "snapshot-stale", "", "call sync_runtime_context again")
		v.require(v.Approved != "" && v.Approved == v.ActionDigest, ApprovalRequired, "",
			"%s needs the host's approval, which Signalbox cannot give; ask the user through the host", v.Risk)
	}
}

func (v *validation) usable(s Selection) {
	c, found := v.Snapshot.find(v.canonical(s.ID))
	if v.require(found, "capability-not-in-snapshot", s.ID, "use a canonical_id from sync_runtime_context"); !found {
		return
	}
	availability := c.At(v.Risk, v.Snapshot.Stale(v.Now))
	v.require(availability == Available || availability == Degraded, "capability-unavailable", s.ID, "it is %s at %s", availability, v.Risk)
	v.require(s.Fingerprint == "" || s.Fingerprint == c.Fingerprint, "capability-fingerprint-mismatch", s.ID, "the snapshot has %q", c.Fingerprint)
	if v.require(c.Kind == skillKind, "runtime-contract-preflight-unavailable", s.ID, "hooks cannot see the contract of a %s", c.Kind); c.Kind == skillKind {
		skill, installed := v.Installed(s.ID)
		v.require(installed && !skill.Disabled && skill.Digest == c.Fingerprint, "content-preflight-unavailable", s.ID,
			"it is not installed with the content that the snapshot has")
	}
}

// authorised accepts a claimed origin only where the run's own record bears it out.
func (v *validation) authorised(s Selection) {
	route, policy := v.Phase.Route(), PolicyDigest(v.Phase)
	v.require(s.PolicyDigest == "" || s.PolicyDigest == policy, "policy-digest-mismatch", s.ID, "the phase's is %s", policy)
	var verified bool
	switch s.Origin {
	case "", "router-recommended":
		verified = true
	case "user-explicit":
		verified = v.locked(s.ID)
	case "developer-required":
		verified = (route.Source == models.FromWorkspace || route.Source == models.FromPersonal) && v.among(route.SkillIDs(), s.ID)
	}
	v.require(verified, "selection-authority-unverified", s.ID, "neither the user's lock nor a profile gives it the origin %q", models.Clip(s.Origin, 40))
}

func (v *validation) grants() {
	approved := func(ref string) []string {
		if proposal := v.Phase.Consent.Find(ref); proposal != nil && proposal.Status == models.ProposalApproved {
			return proposal.SupportSkillIDs
		}
		return nil
	}
	const code = "consent-grant-not-bound"
	for _, ref := range v.GrantRefs {
		v.require(approved(ref) != nil, code, "", "consent_grant_refs must be approved proposal_ids of this phase")
	}
	for _, s := range v.selections() {
		listed := v.GrantRefs == nil || slices.Contains(v.GrantRefs, s.GrantRef)
		v.require(s.GrantRef == "" || listed && v.among(approved(s.GrantRef), s.ID), code, s.ID,
			"its grant must be in consent_grant_refs, and approve it for this phase")
	}
}

func (v *validation) locked(id string) bool { return v.among(v.Phase.Run.Lock.SkillIDs, id) }

func (v *validation) lock() {
	mode := v.Phase.Run.Lock.Mode
	v.require(v.locked(v.Primary.ID), "explicit-primary-mismatch", v.Primary.ID, "the primary must be a skill that the user named")
	for _, s := range v.Supports {
		if mode == models.LockOnly {
			v.require(v.locked(s.ID), "support-forbidden", s.ID, "the user allowed only their own skills")
		} else {
			v.require(v.locked(s.ID) || v.among(v.Phase.Consent.Granted(), s.ID), "support-consent-missing", s.ID, "call propose_support_consent first")
		}
	}
	for _, id := range v.Phase.Route().SkillIDs() {
		selected := slices.ContainsFunc(v.selections(), func(s Selection) bool { return v.canonical(s.ID) == v.canonical(id) })
		v.require(selected || mode != models.LockAll || !v.locked(id), "explicit-coverage-missing", id, "the user wants all their skills used, and this one falls to this phase")
	}
}

// dispositions checks the account that a proposal gives of the user's skills, if it gives one.
func (v *validation) dispositions() {
	if v.Dispositions == nil {
		return
	}
	v.require(v.CoverageRef != "", "explicit-coverage-missing", "", "dispositions need an explicit_skill_coverage_ref")
	var accounted []string
	for _, d := range v.Dispositions {
		inScope := d.ScopeAnchor == "" || d.ScopeAnchor == v.ScopeAnchor
		if v.require(inScope, "explicit-disposition-scope-mismatch", d.SkillID, "its scope_anchor_id is not the route's"); inScope {
			accounted = append(accounted, d.SkillID)
		}
	}
	for _, id := range v.Phase.Run.Lock.SkillIDs {
		v.require(v.among(accounted, id), "explicit-disposition-missing", id, "each of the user's skills needs a disposition")
	}
}
