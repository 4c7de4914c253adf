package store

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"gorm.io/gorm"

	"github.com/signalbox-mcp/signalbox/models"
)

func phaseRow(p *models.Phase) models.PhaseRow {
	return models.PhaseRow{
		RunID: p.Run.ID, PhaseID: p.ID(), AttemptKey: p.Run.Item.Key(), Position: p.Index, Status: p.Status,
		AwaitsPerson: p.AwaitsPerson(), UpdatedMs: p.UpdatedAt.UnixMilli(), State: models.JSON(p),
	}
}

func runRowOf(p *models.Phase) *models.RunRow {
	head := struct {
		Run models.Run `json:"run"`
	}{p.Run}
	return runRow(p.Run, p.RunStatus, p.Origin, p.UpdatedAt, models.JSON(head))
}

// CreateRun stores a single or phased run with its first phase. It reports false if the run's ID is taken.
func (s *Store) CreateRun(ctx context.Context, first *models.Phase) (bool, error) {
	row := phaseRow(first)
	return s.create(ctx, runRowOf(first), func(tx *gorm.DB) error { return tx.Clauses(keepFirst).Create(&row).Error })
}

// SavePhase projects a phase, the one that follows if it has ended, and what both mean for the run.
func (s *Store) SavePhase(ctx context.Context, p *models.Phase) error {
	rows := []models.PhaseRow{phaseRow(p)}
	if p.RunGoesOn() {
		next := p.Successor()
		rows = append(rows, phaseRow(&next))
	}
	return s.with(ctx).Transaction(func(tx *gorm.DB) error {
		if err := tx.Clauses(overwrite).Create(&rows).Error; err != nil {
			return err
		}
		if p.Run.Item != nil {
			// A goal's status is the Goal workflow's to write.
			return tx.Exec("UPDATE runs SET updated_ms = ? WHERE id = ? AND updated_ms < ?", rows[0].UpdatedMs, p.Run.ID, rows[0].UpdatedMs).Error
		}
		updated := tx.Exec("UPDATE runs SET status = ?, conversation = ?, window_id = ?, updated_ms = ? WHERE id = ?",
			p.RunStatus, p.Conversation, p.Window, rows[0].UpdatedMs, p.Run.ID)
		if updated.Error != nil || updated.RowsAffected > 0 {
			return updated.Error
		}
		return tx.Create(runRowOf(p)).Error
	})
}

// DropLaterPhases removes what a gate projected but a crash kept out of history.
func (s *Store) DropLaterPhases(ctx context.Context, p *models.Phase) error {
	return s.with(ctx).Delete(&models.PhaseRow{}, "run_id = ? AND attempt_key = ? AND position > ?", p.Run.ID, p.Run.Item.Key(), p.Index).Error
}

func phasesOf(query *gorm.DB) ([]models.Phase, error) {
	var states [][]byte
	if err := query.Model(&models.PhaseRow{}).Pluck("state", &states).Error; err != nil {
		return nil, err
	}
	phases := make([]models.Phase, len(states))
	for i, state := range states {
		if err := json.Unmarshal(state, &phases[i]); err != nil {
			return nil, err
		}
		if err := phases[i].CheckIntact(); err != nil {
			return nil, err
		}
	}
	return phases, nil
}

func onePhase(query *gorm.DB) (models.Phase, error) {
	phases, err := phasesOf(query.Limit(1))
	if err != nil {
		return models.Phase{}, err
	}
	if len(phases) == 0 {
		return models.Phase{}, ErrNotFound
	}
	return phases[0], nil
}

// Phase is one phase as last projected.
func (s *Store) Phase(ctx context.Context, runID, phaseID string) (models.Phase, error) {
	return onePhase(s.with(ctx).Where("run_id = ? AND phase_id = ?", runID, phaseID))
}

func (s *Store) attempt(ctx context.Context, runID string, attempt *models.Attempt) *gorm.DB {
	return s.with(ctx).Where("run_id = ? AND attempt_key = ?", runID, attempt.Key())
}

// Phases lists the entered phases of a run, or of one attempt at a goal's item, in order.
func (s *Store) Phases(ctx context.Context, runID string, attempt *models.Attempt) ([]models.Phase, error) {
	return phasesOf(s.attempt(ctx, runID, attempt).Order("position"))
}

// LatestPhase is the last of Phases.
func (s *Store) LatestPhase(ctx context.Context, runID string, attempt *models.Attempt) (models.Phase, error) {
	return onePhase(s.attempt(ctx, runID, attempt).Order("position DESC"))
}

// Waiting lists the phases that await a person, oldest first: those of one run, or with no ID of all.
func (s *Store) Waiting(ctx context.Context, runID string) ([]models.Phase, error) {
	query := s.with(ctx).Where("awaits_person").Order("updated_ms")
	if runID != "" {
		query = query.Where("run_id || '' = ?", runID) // so that the short index of waits is used, not the run's
	}
	return phasesOf(query)
}

// PhaseIndex lists a run's phase rows, without their state, latest write first.
func (s *Store) PhaseIndex(ctx context.Context, runID string) ([]models.PhaseRow, error) {
	var rows []models.PhaseRow
	return rows, s.with(ctx).Omit("state").Order("updated_ms DESC").Find(&rows, "run_id = ?", runID).Error
}

// NotesOf collects what the phases of a goal's completed items left for their dependents.
func (s *Store) NotesOf(ctx context.Context, runID string, itemIDs []string) ([]models.Note, error) {
	states, err := s.itemStates(s.with(ctx).Where("run_id = ? AND item_id IN ?", runID, itemIDs))
	if err != nil {
		return nil, err
	}
	var notes []models.Note
	for _, id := range itemIDs {
		if states[id].Attempts == 0 {
			continue
		}
		last, err := s.LatestPhase(ctx, runID, &models.Attempt{ID: id, Number: states[id].Attempts})
		if errors.Is(err, ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		// The last phase has inherited the notes of the item's other phases, earlier attempts' too.
		notes = append(notes, slices.DeleteFunc(last.AllNotes(), func(note models.Note) bool {
			from, _ := models.AttemptOf(note.From)
			return from.ID != id
		})...)
	}
	return notes, nil
}
