package store

import (
	"context"
	"time"

	"github.com/signalbox-mcp/signalbox/models"
)

// LastEvent is when any run last changed.
func (s *Store) LastEvent(ctx context.Context) (time.Time, error) {
	var ms int64
	err := s.with(ctx).Model(&models.RunRow{}).Select("coalesce(max(updated_ms), 0)").Scan(&ms).Error
	return time.UnixMilli(ms), err
}

// Roots lists a machine's checkouts that have runs, the latest used first.
func (s *Store) Roots(ctx context.Context, machine string, limit int) ([]string, error) {
	var roots []string
	err := s.with(ctx).Model(&models.RunRow{}).Where("machine = ?", machine).
		Group("root").Order("max(updated_ms) DESC").Limit(limit).Pluck("root", &roots).Error
	return roots, err
}
