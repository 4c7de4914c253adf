package memory

import (
	"context"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
)

func blocked(reason Reason) models.ReviewOutcome {
	return models.ReviewOutcome{Status: models.ReviewBlocked, Reason: string(reason)}
}

// CheckReview refuses a review that cannot be about any proposal.
func CheckReview(review models.ProfileReview) error {
	const longest = 100
	if max(len(review.ProposalID), len(review.Digest), len(review.ProfileDigest)) > longest {
		return models.Refuse(models.InvalidArguments, "proposal_id or a digest is longer than any that exists").Try("Copy them from the proposal.")
	}
	return models.CheckAction(review.Action)
}

// Review decides a proposal. An approval works everything out again, and is blocked if any of it has changed.
func (m *Memory) Review(ctx context.Context, workspaceRoot string, review models.ProfileReview) (models.ReviewOutcome, error) {
	s := m.session(workspaceRoot)
	if err := s.mayPropose(); err != nil {
		return models.ReviewOutcome{}, err
	}
	if err := CheckReview(review); err != nil {
		return models.ReviewOutcome{}, err
	}
	outcome := blocked(UnknownProposal)
	err := s.surveyed(ctx, func(v *survey) (err error) {
		outcome, err = v.review(review)
		return err
	})
	return outcome, err
}

func (v *survey) review(review models.ProfileReview) (models.ReviewOutcome, error) {
	if outcome, decided, err := v.earlierOutcome(review); decided || err != nil {
		return outcome, err
	}
	p, c, err := v.reopen(review.ProposalID)
	switch {
	case err != nil:
		return models.ReviewOutcome{}, err
	case p.ID == "":
		return blocked(UnknownProposal), nil
	case review.Digest != "" && !strings.HasSuffix(review.ProposalID, "-"+seal(review.Digest)):
		return blocked(Drifted), nil
	case review.Action == models.Reject:
		return v.reject(c, review.ProposalID)
	case p.Status == models.ReviewBlocked:
		return blocked(p.Reasons[0]), nil
	case p.ID != review.ProposalID || review.Digest != "" && review.Digest != p.Digest || !p.expects(review.ProfileDigest):
		return blocked(Drifted), nil
	case !p.Place.Managed() && !review.InPerson():
		return blocked(PersonNeeded), nil
	case c == nil:
		return v.apply(p, nil, profile.Rollback, review.RequestID)
	}
	return v.apply(p, c, profile.Approved, review.RequestID)
}

// earlierOutcome answers from the revisions, which a crash cannot part from the profile.
func (v *survey) earlierOutcome(review models.ProfileReview) (models.ReviewOutcome, bool, error) {
	revisions, err := profile.Revisions(v.dir, v.root)
	for _, r := range slices.Backward(revisions) {
		if r.ProposalDigest == "" || !strings.HasSuffix(review.ProposalID, "-"+seal(r.ProposalDigest)) {
			continue
		}
		if review.RequestID != "" && r.RequestDigest == models.DigestOf(review.RequestID) && review.Action == models.Approve {
			return models.ReviewOutcome{Status: models.ReviewApplied, RevisionID: r.ID, Replayed: true}, true, nil
		}
		// After an undo the very same proposal can be open again.
		if file, err := r.Read(); err == nil && file.Text != r.PreviousText {
			return blocked(AlreadyApplied), true, nil
		}
	}
	return models.ReviewOutcome{}, false, err
}

func (v *survey) reject(c *Candidate, proposalID string) (models.ReviewOutcome, error) {
	outcome := models.ReviewOutcome{Status: models.ReviewRejected}
	switch {
	case c == nil:
		return outcome, v.db.Delete(&rollback{ID: proposalID}).Error
	case c.Status == Applied:
		return blocked(AlreadyApplied), nil
	case c.Status == Rejected:
		outcome.Replayed = true
	default:
		c.Status, v.verdicts[c.ID] = Rejected, v.rejected(v.verdictOf(c, Rejected))
	}
	return outcome, v.saveVerdicts()
}

// apply writes a proposal, which promotes c or, without one, rolls back.
func (v *survey) apply(p Proposal, c *Candidate, cause profile.Cause, requestID string) (models.ReviewOutcome, error) {
	revision, err := profile.Write{
		Revision: profile.Revision{
			Place: p.Place, At: v.now, Cause: cause, ProposalDigest: p.Digest, RequestDigest: models.DigestOf(requestID), Text: p.To.Text,
		},
		Expected: p.From.Text, Keep: v.MaxRevisions,
	}.Commit(v.dir)
	if models.Refused(err, models.StateConflict) {
		return blocked(Drifted), nil
	} else if err != nil {
		return models.ReviewOutcome{}, err
	}
	v.layers = v.layers.With(p.Place, p.To.Profile)
	outcome := models.ReviewOutcome{Status: models.ReviewApplied, RevisionID: revision.ID}
	if c == nil {
		return outcome, v.noteRollback(p)
	}
	for _, change := range p.Changes {
		// A rule that this one replaces was outgrown, which must not be taken for an undo.
		if row, known := v.verdicts[candidateID(p.Place, change.RuleID)]; known {
			row.Status = Expired
			v.verdicts[row.ID] = row
		}
	}
	c.Status, c.file = Applied, p.To
	v.verdicts[c.ID] = v.verdictOf(c, Applied)
	return outcome, v.saveVerdicts()
}
