package memory

import (
	"cmp"
	"context"

	"gorm.io/gorm"
)

// keepOut erases what is known of a run and leaves a mark that stops it, and the rest of its goal, from being observed later.
func (s *session) keepOut(ctx context.Context, run Run) error {
	return s.change(ctx, func(tx *gorm.DB) error {
		if err := erase(tx, run.ID); err != nil {
			return err
		}
		return s.save(tx, feedback{ObservationID: observationID(cmp.Or(run.GoalID, run.ID)), Type: NoMemory})
	})
}

func keptOut(tx *gorm.DB, observationIDs ...string) (bool, error) {
	var marks int64
	err := tx.Model(&feedback{}).Where("observation_id IN ? AND type = ?", observationIDs, NoMemory).Count(&marks).Error
	return marks > 0, err
}

// Forget erases what is known of some runs, in any mode. A damaged database is left to a purge.
func (m *Memory) Forget(ctx context.Context, runIDs []string) error {
	s := m.session("")
	err := s.useIfAny(ctx, func() error {
		return s.db.Transaction(func(tx *gorm.DB) error {
			for _, id := range runIDs {
				if err := erase(tx, id); err != nil {
					return err
				}
			}
			return nil
		})
	})
	if damaged(err) {
		return nil
	}
	return err
}

func erase(tx *gorm.DB, runID string) error {
	if err := tx.Delete(&observation{}, "id = ?", observationID(runID)).Error; err != nil {
		return err
	}
	return tx.Delete(&feedback{}, "observation_id = ?", observationID(runID)).Error
}
