package models

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// ProposalStatus is where a proposal of support stands.
type ProposalStatus string

// The proposal statuses.
const (
	ProposalPending  ProposalStatus = "proposal-required"
	ProposalApproved ProposalStatus = "approved"
	ProposalRejected ProposalStatus = "rejected"
	ProposalStale    ProposalStatus = "stale"
)

// The ways in which a decision arrives. Only ViaAgent is not known to be a person's.
const (
	ViaAgent       = "agent-relayed"
	ViaElicitation = "elicitation"
	ViaCLI         = "cli"
	ViaBoard       = "board"
	ViaSignal      = "temporal-signal"
)

// The actions of a decision.
const (
	Approve = "approve"
	Reject  = "reject"
)

const (
	proposalMark = ":support-"
	maxProposals = 50
)

// Proposal asks the user to let a locked phase use more skills.
type Proposal struct {
	Call
	ID              string         `json:"proposal_id"`
	Status          ProposalStatus `json:"status"`
	PrimarySkillID  string         `json:"primary_skill_id"`
	SupportSkillIDs []string       `json:"support_skill_ids"`
	Purpose         string         `json:"purpose,omitempty"`
	// ContextTokens estimates what loading the support costs.
	ContextTokens int    `json:"context_tokens"`
	Anchor        string `json:"scope_anchor_id"`
	Fingerprint   string `json:"context_fingerprint"`
	PlanRevision  int    `json:"plan_revision"`
	GoalRevision  *int   `json:"goal_revision,omitempty"`
	// Direct is set when the user can be asked directly. The agent's word then cannot approve.
	Direct     bool   `json:"direct,omitempty"`
	Decision   Call   `json:"decision,omitzero"`
	DecidedVia string `json:"decided_via,omitempty"`
}

// RejectedSupport is a skill that may not be proposed again for a phase or under an anchor.
type RejectedSupport struct {
	SkillID   string `json:"skill_id"`
	PhaseName string `json:"phase"`
	Anchor    string `json:"scope_anchor_id"`
}

// Consent is a phase's record of proposals.
type Consent struct {
	Proposals []Proposal `json:"proposals,omitempty"`
	// Rejected is handed on to later phases.
	Rejected []RejectedSupport `json:"rejected,omitempty"`
}

// Pending is the proposal that awaits a decision, if any.
func (c *Consent) Pending() *Proposal {
	if n := len(c.Proposals); n > 0 && c.Proposals[n-1].Status == ProposalPending {
		return &c.Proposals[n-1]
	}
	return nil
}

// Find looks a proposal up by ID.
func (c *Consent) Find(id string) *Proposal {
	if i := slices.IndexFunc(c.Proposals, func(p Proposal) bool { return p.ID == id }); i >= 0 {
		return &c.Proposals[i]
	}
	return nil
}

// Granted is the support that the user has approved.
func (c *Consent) Granted() []string {
	var granted []string
	for _, proposal := range c.Proposals {
		if proposal.Status == ProposalApproved {
			granted = union(granted, proposal.SupportSkillIDs)
		}
	}
	return granted
}

func (c *Consent) expire() {
	if pending := c.Pending(); pending != nil {
		pending.Status = ProposalStale
	}
}

// Outdate makes stale a proposal that is pending from before a plan revision, and reports whether there was one.
func (c *Consent) Outdate(planRevision int) bool {
	pending := c.Pending()
	if pending == nil || pending.PlanRevision >= planRevision {
		return false
	}
	c.expire()
	return true
}

// ProposalPhase is the workflow ID of the phase that holds a proposal.
func ProposalPhase(proposalID string) (string, bool) {
	if i := strings.LastIndex(proposalID, proposalMark); i > 0 {
		return proposalID[:i], true
	}
	return "", false
}

// AdmitProposal decides, without changing anything, whether a proposal may be made.
// It returns the earlier proposal when this one repeats it.
func (p *Phase) AdmitProposal(proposal Proposal) (*Proposal, error) {
	for i := range p.Consent.Proposals {
		if repeat, err := proposal.Repeats(p.Consent.Proposals[i].Call); repeat || err != nil {
			return &p.Consent.Proposals[i], err
		}
	}
	if pending := p.Consent.Pending(); pending != nil && pending.Digest == proposal.Digest {
		return pending, nil
	}
	return nil, cmp.Or(p.Run.Lock.CheckAllowsSupport(), p.checkProposal(proposal))
}

// CheckAllowsSupport refuses a proposal under a lock that has no use for one.
func (l Lock) CheckAllowsSupport() error {
	switch l.Mode {
	case LockOnly:
		return Refuse(SupportForbidden, "the user allowed only their own skills").Try("Work with the skills in work_item, then call evaluate_gate.")
	case "":
		return Refuse(TransitionNotAllowed, "this run has no explicit_skill_ids, so no skill needs consent").
			Try("Use the skills that the phase needs, then call evaluate_gate.")
	}
	return nil
}

// NoSuchProposal refuses an unknown proposal ID.
func NoSuchProposal(id string) error {
	return Refuse(InvalidArguments, "there is no proposal %q", Clip(id, 200)).Try("Use the proposal_id that propose_support_consent answered.")
}

// NotTheUsersWord refuses a relayed approval of a proposal that the user was asked about directly.
func NotTheUsersWord(id string) error {
	return Refuse(TransitionNotAllowed, "the user was asked directly and has not approved, so a relayed answer does not count").
		Try("Ask the user to run: %s", ApproveCommand(id))
}

func (p *Phase) checkProposal(proposal Proposal) error {
	refuse := func(code Code, format string, args ...any) error {
		return Refuse(code, format, args...).Try("Work with the skills in work_item, then: %s", p.WayForward())
	}
	routed := p.Route().SkillIDs()
	switch {
	case p.Status.Ended():
		return refuse(ConsentStale, "phase %s is %s", p.ID(), p.standing())
	case p.Status == AwaitingApproval:
		return refuse(TransitionNotAllowed, "phase %s has not been approved yet", p.ID())
	case proposal.PrimarySkillID != "" && !slices.Contains(p.Run.Lock.SkillIDs, proposal.PrimarySkillID):
		return refuse(InvalidArguments, "primary_skill_id %s is not one of the user's skills", proposal.PrimarySkillID)
	case len(p.Consent.Proposals) >= maxProposals:
		return refuse(LimitExceeded, "a phase takes at most %d proposals", maxProposals)
	}
	for _, id := range proposal.SupportSkillIDs {
		if slices.Contains(routed, id) {
			return refuse(InvalidArguments, "%s is already in this phase's route", id)
		}
		if slices.ContainsFunc(p.Consent.Rejected, func(r RejectedSupport) bool {
			return strings.EqualFold(r.SkillID, id) && (r.PhaseName == p.Spec().Name || r.Anchor == proposal.Anchor)
		}) {
			return refuse(SupportForbidden, "the user has rejected %s for this scope", id)
		}
	}
	// Under `use`, approved support may take the place of the user's further skills; under `all` it may not.
	taken := len(p.Consent.Granted())
	if p.Run.Lock.Mode == LockAll {
		taken = len(routed) - 1
	}
	if taken+len(proposal.SupportSkillIDs) > MaxSupports {
		return refuse(LimitExceeded, "a phase has at most %d supporting skills, and %d are taken", MaxSupports, taken)
	}
	return nil
}

// Propose records an admitted proposal, which replaces any that is pending.
func (p *Phase) Propose(proposal Proposal, now time.Time) Proposal {
	p.Consent.expire()
	proposal.ID = fmt.Sprintf("%s%s%d", p.WorkflowID(), proposalMark, len(p.Consent.Proposals)+1)
	proposal.Status, proposal.PrimarySkillID = ProposalPending, p.WorkItem().PrimarySkillID
	// Proposing again from a client that cannot ask must not get round a question left unanswered.
	proposal.Direct = proposal.Direct || slices.ContainsFunc(p.Consent.Proposals, func(earlier Proposal) bool { return earlier.Direct })
	p.Consent.Proposals = append(p.Consent.Proposals, proposal)
	p.UpdatedAt = now
	return proposal
}

// Ruling is a decision on a proposal or on a phase: the payload of the consent and approval signals.
type Ruling struct {
	Call
	ProposalID string `json:"proposal_id,omitempty"`
	Action     string `json:"action"`
	// Via is empty in a signal sent by hand.
	Via string `json:"decided_via,omitempty"`
}

// CheckAction refuses anything but approve and reject.
func CheckAction(action string) error {
	if action != Approve && action != Reject {
		return Refuse(InvalidArguments, "action is %q", Clip(action, 40)).Try(`Use "approve" or "reject".`)
	}
	return nil
}

// AdmitConsent decides, without changing anything, whether a proposal can be decided so.
// It reports true when that decision has been made already.
func (p *Phase) AdmitConsent(ruling Ruling) (bool, error) {
	if err := CheckAction(ruling.Action); err != nil {
		return false, err
	}
	proposal := p.Consent.Find(ruling.ProposalID)
	if proposal == nil {
		return false, NoSuchProposal(ruling.ProposalID)
	}
	if repeat, err := ruling.Repeats(proposal.Decision); repeat || err != nil {
		return repeat, err
	}
	switch proposal.Status {
	case ProposalStale:
		return false, Refuse(ConsentStale, "the phase has moved on since proposal %s was made", proposal.ID).
			Try("%s, and propose again if the support is still needed.", NextCall(p.Run.ID))
	case ProposalApproved, ProposalRejected:
		if (proposal.Status == ProposalApproved) == (ruling.Action == Approve) {
			return true, nil
		}
		return false, Refuse(StateConflict, "proposal %s is already %s", proposal.ID, proposal.Status).Try("%s", p.WayForward())
	}
	if proposal.Direct && ruling.Via == ViaAgent && ruling.Action == Approve {
		return false, NotTheUsersWord(proposal.ID)
	}
	return false, nil
}

// DecideConsent applies an admitted decision on the pending proposal.
func (p *Phase) DecideConsent(ruling Ruling, now time.Time) {
	proposal := p.Consent.Pending()
	proposal.Decision, proposal.DecidedVia, proposal.Status = ruling.Call, ruling.Via, ProposalApproved
	if ruling.Action == Reject {
		proposal.Status = ProposalRejected
		for _, id := range proposal.SupportSkillIDs {
			p.Consent.Rejected = append(slices.Clip(p.Consent.Rejected), RejectedSupport{SkillID: id, PhaseName: p.Spec().Name, Anchor: proposal.Anchor})
		}
	}
	p.RerouteCause, p.UpdatedAt = OnConsent, now
}
