package memory

import "gorm.io/gorm"

// prune deletes what is past retention. A workspace's limits reach only its own rows.
func (s *session) prune(tx *gorm.DB) error {
	if s.Mode == Disabled {
		return nil // turning memory off deletes nothing
	}
	var pruned int64
	var err error
	remove := func(where string, args ...any) {
		if err == nil {
			result := tx.Exec("DELETE FROM observations WHERE "+where, args...)
			pruned, err = pruned+result.RowsAffected, result.Error
		}
	}
	remove("expires_at <= ? OR ended_at <= ?", s.now.Unix(), s.daysAgo(s.personal.RetentionDays))
	remove("seq IN (SELECT seq FROM observations ORDER BY seq LIMIT max(0, (SELECT count(*) FROM observations) - ?))", s.personal.MaxObservations)
	if s.key != "" && s.MaxObservations < s.personal.MaxObservations {
		remove("seq IN (SELECT seq FROM observations WHERE workspace = ? ORDER BY seq DESC LIMIT -1 OFFSET ?)", s.key, s.MaxObservations)
	}
	if err != nil {
		return err
	}
	// Feedback that has an observation goes with that.
	if err := tx.Exec(`DELETE FROM feedbacks WHERE expires_at <= ?
		AND NOT EXISTS (SELECT 1 FROM observations WHERE id = observation_id)`, s.now.Unix()).Error; err != nil {
		return err
	}
	return s.count(tx, expired, pruned)
}

// pruneDecisions deletes the verdicts and rollback proposals that can no longer matter.
func (s *session) pruneDecisions(tx *gorm.DB) error {
	p := s.personal
	if err := tx.Delete(&rollback{}, "at <= ?", s.daysAgo(p.CandidateDays)).Error; err != nil {
		return err
	}
	return tx.Delete(&verdict{}, "status != ? AND since <= ?", Applied, s.daysAgo(max(p.SuppressionDays, p.RetentionDays))).Error
}
