// Package store is the operational database: the projection of open runs, the
// record of closed ones, and the long text of goals.
package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/signalbox-mcp/signalbox/internal/database"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

// ErrNotFound is returned for a run, phase or text that is not stored, and by Open before the first start.
var ErrNotFound = errors.New("not stored")

// Store is safe for concurrent use, also by several processes.
type Store struct{ db *gorm.DB }

// Path is the SQLite file of a data directory.
func Path(dir datadir.Dir) string { return dir.Path("signalbox.db") }

// Prepare opens the store, creating and migrating it as needed. Only the daemon calls it.
// postgresURL is empty for the data directory's own SQLite file.
func Prepare(dir datadir.Dir, postgresURL string) (*Store, error) {
	if err := database.DropOrphanedLog(Path(dir)); err != nil {
		return nil, err
	}
	return open(dir, postgresURL, func(db *gorm.DB, name string) error { return database.Migrate(db, name, migrations) })
}

// Verify reads the whole of the data directory's own file, if there is one, and says if it is damaged.
func Verify(dir datadir.Dir) error {
	if _, err := os.Stat(Path(dir)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	s, err := open(dir, "", func(db *gorm.DB, _ string) error { return database.Verify(db) })
	if err != nil {
		return err
	}
	return s.Close()
}

// Corrupt is the refusal for a damaged file.
func Corrupt(dir datadir.Dir) error {
	return models.Refuse(models.EngineUnavailable, "%s is corrupt", Path(dir)).
		Try("Run signalbox stop and move that file aside; it is rebuilt from Temporal's history.")
}

// Open opens a store that a daemon has prepared. It creates nothing.
func Open(dir datadir.Dir, postgresURL string) (*Store, error) {
	if _, err := os.Stat(Path(dir)); postgresURL == "" && errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotFound
	}
	return open(dir, postgresURL, func(db *gorm.DB, name string) error {
		version, err := database.Version(db)
		switch {
		case err != nil:
			return err
		case version > len(migrations):
			return &database.NewerFormatError{Store: name, Found: version, Known: len(migrations)}
		case version < len(migrations):
			return ErrNotFound
		}
		return nil
	})
}

func open(dir datadir.Dir, postgresURL string, check func(db *gorm.DB, name string) error) (*Store, error) {
	var db *gorm.DB
	var err error
	name := Path(dir)
	if postgresURL == "" {
		// A forgotten run's text must not linger in free pages. The cache is small because every
		// window has one, and another process's write empties it anyway.
		db, err = database.SQLite(name, "secure_delete(on)", "cache_size(-128)")
	} else {
		name = "the team's PostgreSQL database"
		db, err = database.Postgres(postgresURL)
	}
	if err == nil {
		if err = check(db, name); err != nil {
			database.Close(db)
		}
	}
	if _, newer := errors.AsType[*database.NewerFormatError](err); newer {
		return nil, err
	} else if database.Corrupt(err) {
		return nil, Corrupt(dir)
	} else if err != nil {
		return nil, fmt.Errorf("open %s: %w", name, err)
	}
	return &Store{db}, nil
}

// Close releases the connections.
func (s *Store) Close() error { return database.Close(s.db) }

// with never passes cancellation on: interrupting SQLite costs a goroutine a statement, and none runs long.
func (s *Store) with(ctx context.Context) *gorm.DB {
	if s.db.Name() == "sqlite" {
		return s.db
	}
	return s.db.WithContext(ctx)
}

var (
	overwrite = clause.OnConflict{UpdateAll: true}
	keepFirst = clause.OnConflict{DoNothing: true}
)

// rowsPerInsert keeps a statement under both databases' limits on parameters.
const rowsPerInsert = 200

func found(err error) error {
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return ErrNotFound
	}
	return err
}

// Forget deletes everything stored about a run.
func (s *Store) Forget(ctx context.Context, runID string) error {
	err := s.with(ctx).Transaction(func(tx *gorm.DB) error {
		return errors.Join(
			tx.Delete(&models.PhaseRow{}, "run_id = ?", runID).Error,
			tx.Delete(&models.ItemRow{}, "run_id = ?", runID).Error,
			tx.Delete(&models.BlobRow{}, "run_id = ?", runID).Error,
			tx.Delete(&models.KeyRow{}, "run_id = ?", runID).Error,
			tx.Delete(&models.RunRow{}, "id = ?", runID).Error,
		)
	})
	if err != nil || s.db.Name() != "sqlite" {
		return err
	}
	return s.db.Exec("PRAGMA wal_checkpoint(TRUNCATE)").Error
}

// Rebuilt reports whether this database has been given the machine's runs from history.
func (s *Store) Rebuilt(ctx context.Context, machine string) (bool, error) {
	var count int64
	err := s.with(ctx).Model(&models.RebuildRow{}).Where("machine = ?", machine).Count(&count).Error
	return count > 0, err
}

// MarkRebuilt records that it has.
func (s *Store) MarkRebuilt(ctx context.Context, machine string) error {
	return s.with(ctx).Clauses(keepFirst).Create(&models.RebuildRow{Machine: machine}).Error
}
