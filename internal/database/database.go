// Package database opens gorm databases and keeps their format version.
package database

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"gorm.io/driver/postgres"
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
	return open(sqlite.New(sqlite.Config{DriverName: "sqlite", DSN: dsn}), 1)
}

// Postgres opens a PostgreSQL database by URL.
func Postgres(dsn string) (*gorm.DB, error) { return open(postgres.Open(dsn), 4) }

func open(dialect gorm.Dialector, connections int) (*gorm.DB, error) {
	db, err := gorm.Open(dialect, &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true})
	if err != nil {
		return nil, err
	}
	pool, err := db.DB()
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(connections)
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

// Corrupt reports whether err says that a SQLite file is damaged.
func Corrupt(err error) bool { return sqliteCode(err, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) }

// Unwritable reports whether err says that a SQLite file's disk is full, read-only or failing.
func Unwritable(err error) bool {
	return sqliteCode(err, sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
}

func sqliteCode(err error, codes ...int) bool {
	failure, ok := errors.AsType[*modernc.Error](err)
	return ok && slices.Contains(codes, failure.Code()&0xff)
}
