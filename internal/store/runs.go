package store

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/signalbox-mcp/signalbox/models"
)

const titleBytes = 100

func runRow(run models.Run, status models.RunStatus, origin models.Origin, updated time.Time, head []byte) *models.RunRow {
	return &models.RunRow{
		ID: run.ID, Machine: run.Place.Machine, Root: run.Place.Root, Repository: run.Place.Repository,
		Envelope: run.Decision.Envelope, Status: status, Conversation: origin.Conversation, WindowID: origin.Window,
		// PostgreSQL's text cannot hold NUL.
		Title:     strings.ReplaceAll(models.Line(run.Objective, titleBytes), "\x00", " "),
		CreatedMs: run.CreatedAt.UnixMilli(), UpdatedMs: updated.UnixMilli(), Head: head,
	}
}

// create inserts a run's row and, if that was new, the rest.
func (s *Store) create(ctx context.Context, row *models.RunRow, rest func(tx *gorm.DB) error) (created bool, err error) {
	err = s.with(ctx).Transaction(func(tx *gorm.DB) error {
		inserted := tx.Clauses(keepFirst).Create(row)
		if created = inserted.RowsAffected > 0; !created {
			return inserted.Error
		}
		return rest(tx)
	})
	return created, err
}

// Run is a run as it was planned.
func (s *Store) Run(ctx context.Context, runID string) (models.Run, error) {
	head, err := s.GoalHead(ctx, runID)
	return head.Run, err
}

// GoalHead is a goal without its items. For any other run only its Run is set.
func (s *Store) GoalHead(ctx context.Context, runID string) (models.GoalHead, error) {
	var head models.GoalHead
	var row models.RunRow
	if err := s.with(ctx).Select("head").Take(&row, "id = ?", runID).Error; err != nil {
		return head, found(err)
	}
	return head, json.Unmarshal(row.Head, &head)
}

func (s *Store) listing(ctx context.Context) *gorm.DB {
	return s.with(ctx).Model(&models.RunRow{}).Omit("head").Order("updated_ms DESC")
}

// Listing is one run's row, without its Head.
func (s *Store) Listing(ctx context.Context, runID string) (models.RunRow, error) {
	var row models.RunRow
	return row, found(s.listing(ctx).Take(&row, "id = ?", runID).Error)
}

// Filter picks the open or the closed runs of a checkout, of a team's repository, or with a zero Place all.
type Filter struct {
	Place         models.Place
	Open          bool
	Offset, Limit int
}

// Runs lists rows without their Head, latest event first.
func (s *Store) Runs(ctx context.Context, filter Filter) ([]models.RunRow, error) {
	query := s.listing(ctx).Where("(status = 'running') = ?", filter.Open).Offset(filter.Offset).Limit(filter.Limit)
	switch place := filter.Place; {
	case place.Repository != "":
		query = query.Where("repository = ? AND repository <> ''", place.Repository)
	case place.Root != "":
		query = query.Where("machine = ? AND root = ?", place.Machine, place.Root)
	}
	var rows []models.RunRow
	return rows, query.Find(&rows).Error
}

// RunsOf lists the runs that a conversation was the last to touch, latest first.
func (s *Store) RunsOf(ctx context.Context, conversation string, limit int) ([]models.RunRow, error) {
	var rows []models.RunRow
	return rows, s.listing(ctx).Where("conversation = ?", conversation).Limit(limit).Find(&rows).Error
}

// LastWritten lists the runs that were written within span of the latest write.
func (s *Store) LastWritten(ctx context.Context, machine string, span time.Duration, limit int) ([]models.RunRow, error) {
	var rows []models.RunRow
	err := s.listing(ctx).Where("machine = ? OR envelope = ?", machine, models.ManagedGoal).Limit(limit).Find(&rows).Error
	for i, row := range rows {
		if rows[0].UpdatedMs-row.UpdatedMs > span.Milliseconds() {
			return rows[:i], err
		}
	}
	return rows, err
}

// BindKey ties an idempotency key to a call, and reports whether it was free.
// A key that is tied to another call is refused.
func (s *Store) BindKey(ctx context.Context, runID string, call models.Call) (bool, error) {
	inserted := s.with(ctx).Clauses(keepFirst).Create(&models.KeyRow{ID: call.Key, RunID: runID, Digest: call.Digest})
	if inserted.Error != nil || inserted.RowsAffected > 0 {
		return inserted.Error == nil, inserted.Error
	}
	var bound models.KeyRow
	if err := s.with(ctx).Limit(1).Find(&bound, "id = ?", call.Key).Error; err != nil {
		return false, err
	}
	if bound.ID != "" && bound.Digest != call.Digest {
		return false, models.KeyReused()
	}
	return false, nil
}

// FreeKey releases the key of a call that was refused.
func (s *Store) FreeKey(ctx context.Context, call models.Call) error {
	return s.with(ctx).Delete(&models.KeyRow{}, "id = ?", call.Key).Error
}
