package store

import (
	"gorm.io/gorm"

	"github.com/signalbox-mcp/signalbox/internal/database"
)

// migrations holds one entry for each format version. The SQL suits SQLite and PostgreSQL alike.
var migrations = []database.Migration{
	statements(`
		CREATE TABLE runs (
			id text PRIMARY KEY, machine text NOT NULL, root text NOT NULL, repository text NOT NULL,
			envelope text NOT NULL, title text NOT NULL, status text NOT NULL,
			conversation text NOT NULL, window_id text NOT NULL,
			created_ms bigint NOT NULL, updated_ms bigint NOT NULL, head bytea NOT NULL);
		CREATE INDEX runs_by_root ON runs (machine, root, (status = 'running'), updated_ms);
		CREATE INDEX runs_by_repository ON runs (repository, (status = 'running'), updated_ms) WHERE repository <> '';
		CREATE INDEX runs_by_conversation ON runs (conversation, updated_ms);
		CREATE TABLE phases (
			run_id text NOT NULL, phase_id text NOT NULL, attempt_key text NOT NULL,
			position integer NOT NULL, status text NOT NULL, awaits_person boolean NOT NULL,
			updated_ms bigint NOT NULL, state bytea NOT NULL, PRIMARY KEY (run_id, phase_id));
		CREATE INDEX phases_by_attempt ON phases (run_id, attempt_key, position);
		CREATE INDEX phases_waiting ON phases (updated_ms) WHERE awaits_person;
		CREATE TABLE items (run_id text NOT NULL, item_id text NOT NULL, state bytea NOT NULL, PRIMARY KEY (run_id, item_id));
		CREATE TABLE blobs (run_id text NOT NULL, digest text NOT NULL, data bytea NOT NULL, PRIMARY KEY (run_id, digest));
		CREATE TABLE idempotency_keys (id text PRIMARY KEY, run_id text NOT NULL, digest text NOT NULL);
		CREATE TABLE rebuilds (machine text PRIMARY KEY);
		CREATE TABLE engines (id integer PRIMARY KEY, namespace_id text NOT NULL, name text NOT NULL)`),
}

func statements(sql string) database.Migration {
	return func(tx *gorm.DB) error { return tx.Exec(sql).Error }
}
