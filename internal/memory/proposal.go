package memory

import (
	"context"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	proposalPrefix = "profile-proposal:"
	rollbackPrefix = "rollback-proposal:"
	// sealLength is how much of its digest ends a proposal's ID, so that the ID alone refuses drift.
	sealLength = 16
)

// Proposal is one exact change to one profile.
type Proposal struct {
	ID string `json:"proposal_id"`
	// Digest binds the candidate, the policy, the profile as it is, the diff and the backtest.
	Digest string `json:"proposal_digest"`
	// Status is pending, or blocked with Reasons.
	Status           models.ReviewStatus `json:"status"`
	Reasons          []Reason            `json:"reason_codes,omitempty"`
	CandidateID      string              `json:"candidate_id,omitempty"`
	SourceRevisionID string              `json:"source_revision_id,omitempty"`
	Target           Target              `json:"target_profile_class"`
	// Evidence is the candidate's, and nil for a rollback.
	Evidence      *Pattern `json:"evidence,omitempty"`
	ProfileDigest string   `json:"expected_profile_digest"`
	NextDigest    string   `json:"proposed_profile_digest"`
	profile.Difference
	Backtest Backtest `json:"backtest"`

	Place profile.Place `json:"-"`
	// From and To are the file before and after.
	From, To profile.File `json:"-"`
}

// Preview is the proposal that would promote a candidate. It writes nothing.
func (m *Memory) Preview(ctx context.Context, workspaceRoot, candidateID string) (Proposal, error) {
	var proposal Proposal
	err := m.promoting(ctx, workspaceRoot, func(v *survey) error {
		if c := v.candidate(candidatePrefix + strings.TrimPrefix(candidateID, candidatePrefix)); c != nil {
			proposal = v.propose(c)
		}
		return nil
	})
	if err == nil && proposal.ID == "" {
		err = models.Refuse(models.InvalidArguments, "the evidence supports no candidate %q", models.Line(candidateID, 80)).
			Try("Call list_workflow_candidates for the current ones.")
	}
	return proposal, err
}

// Proposals lists every promotion and rollback that could be approved now. It is empty where memory changes no profile.
func (m *Memory) Proposals(ctx context.Context, workspaceRoot string) (proposals []Proposal, err error) {
	s := m.session(workspaceRoot)
	if s.mayPropose() != nil {
		return nil, nil
	}
	err = s.surveyed(ctx, func(v *survey) error {
		for _, c := range keep(v.candidates, func(c *Candidate) bool { return c.Status == Proposed }) {
			proposals = append(proposals, v.propose(c))
		}
		var ids []string
		err := v.db.Model(&rollback{}).Order("at").Pluck("id", &ids).Error
		for _, id := range ids {
			// One of another workspace, or one that has drifted, is not open here.
			if p, _ := v.pendingRollback(id); p.ID == id {
				proposals = append(proposals, p)
			}
		}
		return err
	})
	return keep(proposals, func(p Proposal) bool { return p.Status == models.ReviewPending }), err
}

// Reopen is the proposal with that ID as it would be now, which after drift has another ID. It has none if it is gone.
func (m *Memory) Reopen(ctx context.Context, workspaceRoot, proposalID string) (p Proposal, err error) {
	err = m.promoting(ctx, workspaceRoot, func(v *survey) (err error) {
		p, _, err = v.reopen(proposalID)
		return err
	})
	return p, err
}

func (v *survey) reopen(proposalID string) (Proposal, *Candidate, error) {
	if c := v.candidate(candidateOf(proposalID)); c != nil {
		return v.propose(c), c, nil
	}
	p, err := v.pendingRollback(proposalID)
	return p, nil, err
}

// expects reports whether a caller's expected_profile_digest, if it gave one, is that of the profile now.
func (p Proposal) expects(digest string) bool {
	return digest == "" || digest == p.ProfileDigest || digest == "missing" && p.From.Profile == nil
}

// MayPropose refuses unless the policy lets memory change profiles in a workspace.
func (m *Memory) MayPropose(workspaceRoot string) error { return m.session(workspaceRoot).mayPropose() }

func (s *session) mayPropose() error {
	if s.Mode != Disabled && s.Promotion != off {
		return nil
	}
	refusal := models.Refuse(models.CapabilityUnavailable, "memory is in mode %s%s and changes no profile", s.Mode, s.why()).Needs("memory-profile-promotion")
	if s.Mode.atLeast(Reviewed) {
		return refusal.Try("The memory policy turns profile_promotion or profile_versioning off; only the user can change that.")
	}
	return refusal.Try("Only the user can allow it, with `signalbox memory enable reviewed`; get_memory_status explains the mode.")
}

func (s *session) why() string {
	if len(s.reasons) == 0 {
		return ""
	}
	return " (" + string(s.reasons[0]) + ")"
}

func (v *survey) propose(c *Candidate) Proposal {
	next := c.file
	if c.Status != Applied {
		next.Profile = v.promoted(c)
		next.Text = next.Profile.Text()
	}
	p := v.proposal(c.place, c.file, next)
	p.CandidateID, p.Evidence, p.Backtest.Conflicts = c.ID, &c.Pattern, c.Conflicts
	switch {
	case c.Status != Proposed:
		p.Reasons = []Reason{map[CandidateStatus]Reason{
			Suppressed: UserRuleConflict, Applied: AlreadyApplied, Rejected: AlreadyRejected, Expired: ProposalExpired,
		}[c.Status]}
	case lintErrors(next, c.place) > lintErrors(c.file, c.place):
		p.Reasons = []Reason{LintFailed}
	case p.Backtest.Agree+p.Backtest.Lost == 0:
		p.Reasons = []Reason{NoEffect}
	}
	return v.sealed(p, proposalPrefix+strings.TrimPrefix(c.ID, candidatePrefix))
}

func lintErrors(file profile.File, place profile.Place) int {
	if file.Profile == nil {
		return 0
	}
	return len(slices.DeleteFunc(profile.Lint(file.Text, "", place.Scope()), func(i profile.Issue) bool { return i.Severity != profile.Error }))
}

func (v *survey) proposal(place profile.Place, from, to profile.File) Proposal {
	return Proposal{
		Target: map[models.RouteSource]Target{
			models.FromManagedPersonal: ManagedPersonal, models.FromManagedWorkspace: ManagedWorkspace,
			models.FromPersonal: UserPersonal, models.FromWorkspace: WorkspaceFile,
		}[place.Source],
		ProfileDigest: from.Profile.Digest(), NextDigest: to.Profile.Digest(),
		Difference: profile.Between(from, to), Backtest: v.backtest(place, from.Profile, to.Profile),
		Place: place, From: from, To: to,
	}
}

// sealed gives a proposal its status, its digest, and an ID made of subject and that digest.
func (v *survey) sealed(p Proposal, subject string) Proposal {
	if p.Status = models.ReviewPending; len(p.Reasons) > 0 {
		p.Status = models.ReviewBlocked
	}
	// The file's own text counts, so that not even a change of layout is overwritten.
	p.Digest = models.DigestOf([]string{models.DigestOf(p), models.DigestOf(v.policy), p.From.Text, p.To.Text})
	p.ID = subject + "-" + seal(p.Digest)
	return p
}

func seal(digest string) string {
	return models.Head(strings.TrimPrefix(digest, "sha256:"), sealLength)
}

// candidateOf is the candidate that a proposal's ID leads back to, if it is a promotion's.
func candidateOf(proposalID string) string {
	rest, promotes := strings.CutPrefix(proposalID, proposalPrefix)
	if !promotes {
		return ""
	}
	hash, _, _ := strings.Cut(rest, "-")
	return candidatePrefix + hash
}
