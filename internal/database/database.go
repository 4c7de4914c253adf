// Package database opens gorm databases and keeps their format version.
package database

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
	modernc "modernc.org/sqlite" // the pure-Go driver, which the Temporal server uses too
	sqlite3 "modernc.org/sqlite/lib"
)

// SQLite opens a private, durable database file that several processes share,
// creating it if needed. Pragmas are written as "secure_delete(on)".
func SQLite(path string, pragmas ...string) (*gorm.DB, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// SQLite would create the file readable by all. Exclusive, because closing
	// a descriptor of a database in use drops this process's locks on it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	}
	options := url.Values{
		"_pragma": append([]string{"busy_timeout(15000)", "journal_mode(wal)", "synchronous(full)"}, pragmas...),
		"_txlock": {"immediate"},
	}
	dsn := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?" + options.Encode()
	// One connection queues this process's writers in Go, where SQLite would make them sleep and retry.
	return open(sqlite.New(sqlite.Config{DriverName: "sqlite", DSN: dsn}), 1, 0)
}

func open(dialect gorm.Dialector, connections int, idleLife time.Duration) (*gorm.DB, error) {
	db, err := gorm.Open(dialect, &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true})
	if err != nil {
		return nil, err
	}
	pool, err := db.DB()
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(connections)
	pool.SetConnMaxIdleTime(idleLife)
	return db, nil
}

// Close closes a database's connections.
func Close(db *gorm.DB) error {
	pool, err := db.DB()
	if err != nil {
		return err
	}
	return pool.Close()
}

var errDamaged = errors.New("it fails SQLite's integrity check")

// Verify reads a whole SQLite database, and returns an error that is Corrupt if it is damaged.
func Verify(db *gorm.DB) error {
	var verdict string
	if err := db.Raw("PRAGMA integrity_check(1)").Scan(&verdict).Error; err != nil || verdict == "ok" {
		return err
	}
	return errDamaged
}

// DropOrphanedLog removes what is left of a SQLite file that was moved or deleted. A process that still has the
// old file open keeps its log's index alive, and a new file would be read through that. Only the file's one creator may call it.
func DropOrphanedLog(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(os.RemoveAll(path+"-wal"), os.RemoveAll(path+"-shm"))
}

// Corrupt reports whether err says that a SQLite file is damaged.
func Corrupt(err error) bool {
	return errors.Is(err, errDamaged) || sqliteCode(err, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
}

// Unwritable reports whether err says that a SQLite file's disk is full, read-only or failing.
func Unwritable(err error) bool {
	return sqliteCode(err, sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
}

func sqliteCode(err error, codes ...int) bool {
	failure, ok := errors.AsType[*modernc.Error](err)
	return ok && slices.Contains(codes, failure.Code()&0xff)
}
