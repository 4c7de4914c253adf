package evaluation

import (
	"fmt"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/signalbox-mcp/signalbox/internal/database"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

// Store holds sealed suites, runs, attempts and attestations. They stay on this
// machine and out of Temporal's history, which only ever names a run and an attempt.
type Store struct {
	dir datadir.Dir
	db  *gorm.DB
}

var migrations = []database.Migration{func(tx *gorm.DB) error {
	return tx.Exec(`
		CREATE TABLE suites (digest TEXT PRIMARY KEY, name TEXT NOT NULL, cases INTEGER NOT NULL, sealed_at DATETIME NOT NULL);
		CREATE TABLE cases (digest TEXT, position INTEGER, content TEXT NOT NULL, PRIMARY KEY (digest, position));
		CREATE TABLE runs (id TEXT PRIMARY KEY, authorized_by TEXT NOT NULL, request TEXT NOT NULL, suite TEXT NOT NULL,
			adapter TEXT NOT NULL, site TEXT NOT NULL, repeats INTEGER NOT NULL, attempts INTEGER NOT NULL,
			charged INTEGER NOT NULL, created_at DATETIME NOT NULL);
		CREATE TABLE attempts (run_id TEXT, number INTEGER, outcome TEXT, PRIMARY KEY (run_id, number));
		CREATE TABLE contexts (run_id TEXT, context_id TEXT, PRIMARY KEY (run_id, context_id));
		CREATE TABLE comparisons (ref TEXT PRIMARY KEY, baseline TEXT NOT NULL, candidate TEXT NOT NULL, attestation TEXT);
	`).Error
}}

// Open opens the data directory's evaluation store, creating it if needed.
func Open(dir datadir.Dir) (*Store, error) {
	path := dir.Path("evaluation", "evaluation.db")
	db, err := database.SQLite(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := database.Migrate(db, path, migrations); err != nil {
		database.Close(db)
		return nil, err
	}
	return &Store{dir, db}, nil
}

// Close releases the store.
func (s *Store) Close() error { return database.Close(s.db) }

// SealedSuite is a suite that can no longer change. Its digest is its reference.
type SealedSuite struct {
	Digest   string    `json:"sealed_case_ref" gorm:"primaryKey"`
	Name     string    `json:"name"`
	Cases    int       `json:"cases"`
	SealedAt time.Time `json:"-"`
}

// TableName implements gorm's schema.Tabler.
func (SealedSuite) TableName() string { return "suites" }

type caseRow struct {
	Digest   string
	Position int
	Content  Case `gorm:"serializer:json"`
}

func (caseRow) TableName() string { return "cases" }

// Seal stores a suite under the digest of its cases.
func (s *Store) Seal(suite Suite) (SealedSuite, error) {
	sealed := SealedSuite{models.DigestOf(suite.Cases), models.Line(suite.Name, maxNameBytes), len(suite.Cases), time.Now().UTC()}
	rows := make([]caseRow, len(suite.Cases))
	for i, c := range suite.Cases {
		rows[i] = caseRow{sealed.Digest, i, c}
	}
	err := s.db.Transaction(func(tx *gorm.DB) error {
		if err := tx.Clauses(clause.Insert{Modifier: "OR REPLACE"}).CreateInBatches(rows, 200).Error; err != nil {
			return err
		}
		// The first name stays, since reports that were attested hold it.
		return tx.Clauses(clause.OnConflict{
			Columns: []clause.Column{{Name: "digest"}}, DoUpdates: clause.AssignmentColumns([]string{"sealed_at"}),
		}).Create(&sealed).Error
	})
	if err != nil {
		return SealedSuite{}, err
	}
	return s.findSuite(sealed.Digest)
}

// findSuite takes a digest, or a name for the suite that was last sealed under it.
func (s *Store) findSuite(ref string) (SealedSuite, error) {
	var suites []SealedSuite
	if err := s.db.Order("sealed_at DESC").Find(&suites).Error; err != nil {
		return SealedSuite{}, err
	}
	var known []string
	for _, suite := range suites {
		if ref == suite.Digest || ref == suite.Name {
			return suite, nil
		}
		known = append(known, suite.Name+" = "+suite.Digest)
	}
	refusal := models.Refuse(models.InvalidArguments, "sealed_case_ref %q names no sealed suite", models.Line(ref, 80))
	if len(known) == 0 {
		return SealedSuite{}, refusal.Try("Ask the user to run `signalbox eval seal SUITE.jsonl`.")
	}
	return SealedSuite{}, refusal.Try("Use one of these, or ask the user to run `signalbox eval seal SUITE.jsonl`: %s.", few(known))
}

// cases reads a suite and checks its seal.
func (s *Store) cases(digest string) ([]Case, error) {
	var rows []caseRow
	if err := s.db.Where("digest = ?", digest).Order("position").Find(&rows).Error; err != nil {
		return nil, err
	}
	cases := make([]Case, len(rows))
	for i, row := range rows {
		cases[i] = row.Content
	}
	if models.DigestOf(cases) != digest {
		return nil, models.Refuse(models.StateConflict, "the stored suite no longer matches its seal %s", digest).
			Try("Ask the user to seal the suite again with `signalbox eval seal`.")
	}
	return cases, nil
}

func few(names []string) string { return strings.Join(names[:min(len(names), 8)], ", ") }
