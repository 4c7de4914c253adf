package store

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"gorm.io/gorm"

	"github.com/signalbox-mcp/signalbox/models"
)

// GoalChange is what one step of a goal projects.
type GoalChange struct {
	Head models.GoalHead
	// Items holds the states that changed, by item ID. With Whole it holds them all.
	Items map[string]models.ItemState
	Whole bool
	// First is the first phase of an attempt that has just been claimed.
	First *models.Phase
}

// WholeGoal is the change that projects all of a goal.
func WholeGoal(goal *models.Goal) GoalChange {
	change := GoalChange{Head: goal.GoalHead, Items: map[string]models.ItemState{}, Whole: true}
	for _, item := range goal.Items {
		if item.ItemState != (models.ItemState{Status: models.ItemPending}) {
			change.Items[item.ID] = item.ItemState
		}
	}
	return change
}

func goalRow(head models.GoalHead) *models.RunRow {
	return runRow(head.Run, head.Status, head.Origin, head.UpdatedAt, models.JSON(head))
}

// CreateGoal stores a new goal with its texts. It reports false if the run's ID is taken.
func (s *Store) CreateGoal(ctx context.Context, goal *models.Goal, texts map[string][]byte) (bool, error) {
	return s.create(ctx, goalRow(goal.GoalHead), func(tx *gorm.DB) error {
		if err := putTexts(tx, goal.Run.ID, texts); err != nil {
			return err
		}
		return saveItems(tx, WholeGoal(goal))
	})
}

// SaveGoal projects a change.
func (s *Store) SaveGoal(ctx context.Context, change GoalChange) error {
	return s.with(ctx).Transaction(func(tx *gorm.DB) error {
		if err := tx.Clauses(overwrite).Create(goalRow(change.Head)).Error; err != nil {
			return err
		}
		if change.First != nil {
			row := phaseRow(change.First)
			if err := tx.Clauses(overwrite).Create(&row).Error; err != nil {
				return err
			}
		}
		return saveItems(tx, change)
	})
}

func saveItems(tx *gorm.DB, change GoalChange) error {
	runID := change.Head.Run.ID
	if change.Whole {
		if err := tx.Delete(&models.ItemRow{}, "run_id = ?", runID).Error; err != nil {
			return err
		}
	}
	var rows []models.ItemRow
	for id, state := range change.Items {
		rows = append(rows, models.ItemRow{RunID: runID, ItemID: id, State: models.JSON(state)})
	}
	return insertAll(tx.Clauses(overwrite), rows)
}

func insertAll[Row any](tx *gorm.DB, rows []Row) error {
	tx = tx.Session(&gorm.Session{})
	for batch := range slices.Chunk(rows, rowsPerInsert) {
		if err := tx.Create(&batch).Error; err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) itemStates(query *gorm.DB) (map[string]models.ItemState, error) {
	var rows []models.ItemRow
	if err := query.Find(&rows).Error; err != nil {
		return nil, err
	}
	states := make(map[string]models.ItemState, len(rows))
	for _, row := range rows {
		var state models.ItemState
		if err := json.Unmarshal(row.State, &state); err != nil {
			return nil, err
		}
		states[row.ItemID] = state
	}
	return states, nil
}

// Goal is a goal as last projected, with its current plan.
func (s *Store) Goal(ctx context.Context, runID string) (*models.Goal, models.Plan, error) {
	head, err := s.GoalHead(ctx, runID)
	if err != nil {
		return nil, models.Plan{}, err
	}
	plan, err := s.Plan(ctx, runID, head.Revision())
	if err != nil {
		return nil, plan, err
	}
	states, err := s.itemStates(s.with(ctx).Where("run_id = ?", runID))
	goal := &models.Goal{GoalHead: head, Items: make([]models.Item, len(plan.Nodes))}
	for i, node := range plan.Nodes {
		state, stored := states[node.ID]
		if !stored {
			state.Status = models.ItemPending
		}
		goal.Items[i] = models.Item{Node: node, ItemState: state}
	}
	return goal, plan, err
}

// Plan is one revision of a goal's graph. The zero Revision has an empty one.
func (s *Store) Plan(ctx context.Context, runID string, revision models.Revision) (models.Plan, error) {
	if revision.Plan == "" {
		return models.Plan{}, nil
	}
	return Text[models.Plan](ctx, s, runID, revision.Plan)
}

// Text decodes the JSON that is stored under a digest.
func Text[T any](ctx context.Context, s *Store, runID, digest string) (T, error) {
	var value T
	var row models.BlobRow
	if err := s.with(ctx).Take(&row, "run_id = ? AND digest = ?", runID, digest).Error; err != nil {
		return value, found(err)
	}
	return value, json.Unmarshal(row.Data, &value)
}

// PutTexts stores texts by digest.
func (s *Store) PutTexts(ctx context.Context, runID string, texts map[string][]byte) error {
	return s.with(ctx).Transaction(func(tx *gorm.DB) error { return putTexts(tx, runID, texts) })
}

func putTexts(tx *gorm.DB, runID string, texts map[string][]byte) error {
	var rows []models.BlobRow
	for _, digest := range slices.Sorted(maps.Keys(texts)) {
		rows = append(rows, models.BlobRow{RunID: runID, Digest: digest, Data: texts[digest]})
	}
	return insertAll(tx.Clauses(keepFirst), rows)
}

// DropText deletes one text.
func (s *Store) DropText(ctx context.Context, runID, digest string) error {
	return s.with(ctx).Delete(&models.BlobRow{}, "run_id = ? AND digest = ?", runID, digest).Error
}
