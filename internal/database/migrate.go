package database

import (
	"fmt"
	"os"
	"slices"

	"gorm.io/gorm"
)

// Migration takes a database from one format version to the next. A released one never changes.
type Migration func(tx *gorm.DB) error

// NewerFormatError says that a later Signalbox wrote the store.
type NewerFormatError struct {
	Store        string
	Found, Known int
}

func (e *NewerFormatError) Error() string {
	return fmt.Sprintf("%s has format %d and this Signalbox knows only up to %d: upgrade Signalbox", e.Store, e.Found, e.Known)
}

type formatVersion struct {
	Version int `gorm:"primaryKey;autoIncrement:false"`
}

// Version is a database's format version, 0 for an empty one.
func Version(db *gorm.DB) (int, error) {
	tables, err := db.Migrator().GetTables()
	if err != nil || !slices.Contains(tables, "format_versions") {
		return 0, err
	}
	var version int
	err = db.Model(&formatVersion{}).Select("coalesce(max(version), 0)").Scan(&version).Error
	return version, err
}

// Migrate applies the missing migrations in one transaction. A SQLite file
// that holds an older format is first copied to name + ".format-N.bak".
// name is the file's path, or what errors should call a PostgreSQL database.
func Migrate(db *gorm.DB, name string, migrations []Migration) error {
	found, err := Version(db)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	case found == len(migrations):
		return nil
	case found > len(migrations):
		return &NewerFormatError{Store: name, Found: found, Known: len(migrations)}
	case found > 0 && db.Name() == "sqlite":
		if err := backUp(db, fmt.Sprintf("%s.format-%d.bak", name, found)); err != nil {
			return fmt.Errorf("back up %s: %w", name, err)
		}
	}
	return db.Transaction(func(tx *gorm.DB) error { return applyMissing(tx, migrations) })
}

func backUp(db *gorm.DB, path string) error {
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	return db.Exec("VACUUM INTO ?", path).Error
}

func applyMissing(tx *gorm.DB, migrations []Migration) error {
	if tx.Name() == "postgres" {
		// Teammates' daemons may start together. SQLite's write lock does the same job.
		if err := tx.Exec("SELECT pg_advisory_xact_lock(hashtext('signalbox-migration'))").Error; err != nil {
			return err
		}
	}
	found, err := Version(tx)
	if err != nil {
		return err
	}
	if err := tx.AutoMigrate(&formatVersion{}); err != nil {
		return err
	}
	for version := found + 1; version <= len(migrations); version++ {
		if err := migrations[version-1](tx); err != nil {
			return fmt.Errorf("migrate to format %d: %w", version, err)
		}
		if err := tx.Create(&formatVersion{version}).Error; err != nil {
			return err
		}
	}
	return nil
}
