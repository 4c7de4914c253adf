package store

import (
	"context"

	"github.com/signalbox-mcp/signalbox/models"
)

// engineRow, of which there is one, names the Temporal namespace that a shared database serves.
type engineRow struct {
	ID          int `gorm:"primaryKey;autoIncrement:false"`
	NamespaceID string
	Name        string
}

func (engineRow) TableName() string { return "engines" }

// AdoptEngine ties a shared database to a Temporal namespace, unless it is tied already.
func (s *Store) AdoptEngine(ctx context.Context, namespaceID, name string) error {
	if err := s.with(ctx).Clauses(keepFirst).Create(&engineRow{1, namespaceID, name}).Error; err != nil {
		return err
	}
	return s.CheckEngine(ctx, namespaceID, name)
}

// CheckEngine refuses any namespace but the database's own: there, a second copy of the team's goals would start.
func (s *Store) CheckEngine(ctx context.Context, namespaceID, name string) error {
	var own engineRow
	if err := s.with(ctx).Limit(1).Find(&own).Error; err != nil || own.ID == 0 || own.NamespaceID == namespaceID {
		return err
	}
	return models.Refuse(models.EngineUnavailable, "the shared database serves the namespace with ID %s, first reached as %s, and %s has ID %s",
		own.NamespaceID, own.Name, name, namespaceID).
		Try("Set temporal.address and temporal.namespace as your teammates have them. If that namespace is gone for good, run DELETE FROM engines in the database.")
}
