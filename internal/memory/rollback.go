package memory

import (
	"context"
	"strings"

	"gorm.io/gorm/clause"

	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
)

// Rollback proposes returning a profile to a revision, or undoing that
// revision if the profile already is as it left it. The proposal needs review.
func (m *Memory) Rollback(ctx context.Context, workspaceRoot, revisionID, expectedProfileDigest string) (Proposal, error) {
	s := m.session(workspaceRoot)
	if err := s.mayPropose(); err != nil {
		return Proposal{}, err
	}
	revision, err := profile.FindRevision(s.dir, s.root, revisionID)
	if err != nil {
		return Proposal{}, err
	}
	var proposal Proposal
	err = s.use(ctx, func() error {
		v, err := s.survey()
		if err != nil {
			return err
		}
		if proposal, err = v.proposeRollback(revision); err != nil {
			return err
		}
		if !proposal.expects(expectedProfileDigest) {
			return models.Refuse(models.StateConflict, "the profile is not the one that expected_profile_digest names").Try("Leave it out, and review the proposal's diff.")
		}
		row := rollback{ID: proposal.ID, RevisionID: revision.ID, At: s.now.Unix()}
		if err := s.db.Clauses(clause.Insert{Modifier: "OR REPLACE"}).Create(&row).Error; err != nil {
			return err
		}
		return v.saveVerdicts()
	})
	return proposal, err
}

func (v *survey) proposeRollback(revision profile.Revision) (Proposal, error) {
	from, to, err := revision.Reversal()
	if err != nil {
		return Proposal{}, err
	}
	p := v.proposal(revision.Place, from, to)
	if p.SourceRevisionID = revision.ID; from.Text == to.Text {
		p.Reasons = []Reason{NoEffect}
	}
	_, hash, _ := strings.Cut(revision.ID, ":")
	return v.sealed(p, rollbackPrefix+hash), nil
}

// pendingRollback is the rollback proposal with that ID as it would be now. Its ID is empty if there is none.
func (v *survey) pendingRollback(id string) (Proposal, error) {
	var rows []rollback
	if err := v.db.Find(&rows, "id = ? AND at > ?", id, v.daysAgo(v.CandidateDays)).Error; err != nil || len(rows) == 0 {
		return Proposal{}, err
	}
	revision, err := profile.FindRevision(v.dir, v.root, rows[0].RevisionID)
	if err != nil {
		return Proposal{}, err
	}
	return v.proposeRollback(revision)
}

// noteRollback closes a rollback that was written. Judging afresh finds the rules that it undid.
func (v *survey) noteRollback(p Proposal) error {
	if err := v.db.Delete(&rollback{ID: p.ID}).Error; err != nil {
		return err
	}
	if err := v.judgeAll(); err != nil {
		return err
	}
	return v.saveVerdicts()
}
