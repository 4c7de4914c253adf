package memory

import (
	"context"
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
)

// The steps of a promotion pass. They take and give only IDs, digests and
// counts, and each reads the policy and the evidence afresh.

// Mine begins a pass and returns the IDs of the candidates that are open.
func (m *Memory) Mine(ctx context.Context, workspaceRoot string) (ids []string, err error) {
	err = m.promoting(ctx, workspaceRoot, func(v *survey) error {
		for _, c := range v.candidates {
			if c.Status == Proposed || c.Status == Suppressed {
				ids = append(ids, c.ID)
			}
		}
		if err := v.count(v.db, passesRun, 1); err != nil {
			return err
		}
		return v.saveVerdicts()
	})
	return ids, err
}

// CheckConflicts parts candidates into those that the user's own rules leave room for, and the rest.
func (m *Memory) CheckConflicts(ctx context.Context, workspaceRoot string, ids []string) (check models.ConflictCheck, err error) {
	err = m.promoting(ctx, workspaceRoot, func(v *survey) error {
		for _, c := range v.candidatesWith(ids) {
			if c.Status == Suppressed {
				check.Suppressed = append(check.Suppressed, c.ID)
			} else {
				check.Clear = append(check.Clear, c.ID)
			}
		}
		return nil
	})
	return check, err
}

// Backtest returns the proposals of those candidates whose backtest and lint pass.
func (m *Memory) Backtest(ctx context.Context, workspaceRoot string, ids []string) (open []models.OpenProposal, err error) {
	err = m.promoting(ctx, workspaceRoot, func(v *survey) error {
		for _, c := range v.candidatesWith(ids) {
			p := v.propose(c)
			if p.Status != models.ReviewPending {
				continue
			}
			since := v.now.Unix()
			if last := v.verdicts[c.ID]; last.Status == Proposed && last.Newest == c.habit.newest() {
				since = last.Since
			}
			open = append(open, models.OpenProposal{
				CandidateID: c.ID, ProposalID: p.ID, Digest: p.Digest, MatchesGained: p.Backtest.Gained, MatchesLost: p.Backtest.Lost,
				Automatic: v.mayWrite(c), SecondsLeft: since - v.daysAgo(v.CandidateDays),
			})
		}
		return nil
	})
	return open, err
}

// WriteAutomatic writes those candidates that need no review. Given the same
// passID again, it also reports what the interrupted attempt wrote.
func (m *Memory) WriteAutomatic(ctx context.Context, workspaceRoot string, ids []string, passID string) (revisionIDs []string, err error) {
	err = m.promoting(ctx, workspaceRoot, func(v *survey) error {
		for _, c := range v.candidatesWith(ids) {
			// Each write changes what the next is judged against.
			fresh, err := v.judge(c.habit)
			if err != nil {
				return err
			}
			*c = *fresh
			if p := v.propose(c); p.Status == models.ReviewPending && v.mayWrite(c) {
				outcome, err := v.apply(p, c, profile.Automatic, passID)
				if err != nil {
					return err
				}
				revisionIDs = append(revisionIDs, outcome.RevisionID)
			}
		}
		revisions, err := profile.Revisions(v.dir, v.root)
		for _, r := range revisions {
			if r.RequestDigest == models.DigestOf(passID) && !slices.Contains(revisionIDs, r.ID) {
				revisionIDs = append(revisionIDs, r.ID)
			}
		}
		return err
	})
	return present(revisionIDs...), err
}

func (v *survey) mayWrite(c *Candidate) bool {
	return v.Promotion == automaticWrites && c.Confidence == High && c.place.Managed() && !v.turnedDown(c.habit)
}

func (v *survey) candidatesWith(ids []string) []*Candidate {
	return keep(v.candidates, func(c *Candidate) bool { return slices.Contains(ids, c.ID) })
}
