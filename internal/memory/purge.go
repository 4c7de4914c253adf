package memory

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"gorm.io/gorm"

	"github.com/signalbox-mcp/signalbox/models"
)

// PurgeScope is what a purge erases.
type PurgeScope string

// The purge scopes.
const (
	HistoryOnly    PurgeScope = "history-only"
	AnalyticsOnly  PurgeScope = "analytics-only"
	CandidatesOnly PurgeScope = "candidates-only"
	AllMemoryData  PurgeScope = "all-memory-data"
)

// PurgeScopes lists every scope.
var PurgeScopes = []PurgeScope{HistoryOnly, AnalyticsOnly, CandidatesOnly, AllMemoryData}

// Purge asks for an erasure.
type Purge struct {
	Scope          PurgeScope `json:"scope" doc:"" enum:"history-only,analytics-only,candidates-only,all-memory-data" required:"true"`
	ExpectedDigest string     `json:"expected_summary_digest" doc:"get_memory_status's history_summary_digest"`
	Confirmed      bool       `json:"confirmed" doc:"true once the user has agreed" required:"true"`
}

// Purged counts what was erased.
type Purged struct {
	Status       string `json:"status"`
	Observations int64  `json:"deleted_observations"`
	Feedback     int64  `json:"deleted_feedback"`
	Candidates   int64  `json:"deleted_candidates"`
	Proposals    int64  `json:"deleted_proposals"`
	Analytics    int64  `json:"deleted_analytics"`
}

// Purge erases memory's data in every workspace, in any mode. It keeps the schema and touches no profile.
func (m *Memory) Purge(ctx context.Context, request Purge) (Purged, error) {
	if err := among("scope", request.Scope, PurgeScopes); err != nil {
		return Purged{}, err
	}
	if !request.Confirmed {
		return Purged{}, models.Refuse(models.InvalidArguments, "a purge cannot be undone and was not confirmed").Try("Ask the user, then send confirmed: true.")
	}
	s, purged := m.session(""), Purged{Status: "purged"}
	if !s.storeExists() {
		return purged, nil
	}
	err := s.locked(ctx, func() error {
		err := s.opened(ctx, func() error { return s.purge(request, &purged) })
		switch {
		case damaged(err) && request.Scope == AllMemoryData:
			return errors.Join(s.removeFiles(""), os.RemoveAll(s.inboxPath()), s.opened(ctx, func() error { return nil }))
		case err != nil:
			return err
		}
		if request.Scope == AllMemoryData || request.Scope == HistoryOnly {
			err = os.RemoveAll(s.inboxPath()) // what could not be collected
		}
		return errors.Join(err, s.removeFiles(".bak"))
	})
	return purged, err
}

func (s *session) purge(request Purge, purged *Purged) error {
	h, err := s.history()
	if err != nil {
		return err
	}
	if request.ExpectedDigest != "" && request.ExpectedDigest != h.digest() {
		return models.Refuse(models.StateConflict, "the history is not the one that expected_summary_digest names").
			Try("Call get_memory_status, confirm with the user again, and send its history_summary_digest.")
	}
	err = s.db.Transaction(func(tx *gorm.DB) error {
		for _, part := range []struct {
			scope PurgeScope
			table string
			count *int64
		}{
			{HistoryOnly, "feedbacks", &purged.Feedback}, {HistoryOnly, "observations", &purged.Observations},
			{CandidatesOnly, "verdicts", &purged.Candidates}, {CandidatesOnly, "rollbacks", &purged.Proposals},
			{AnalyticsOnly, "tallies", &purged.Analytics},
		} {
			if request.Scope == part.scope || request.Scope == AllMemoryData {
				result := tx.Exec("DELETE FROM " + part.table)
				if *part.count = result.RowsAffected; result.Error != nil {
					return result.Error
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	// Rebuilding drops the freed pages, and truncating drops their copies in the log.
	return s.db.Exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)").Error
}

// removeFiles deletes those of the database, its log and its backups whose names end in suffix.
func (s *session) removeFiles(suffix string) error {
	folder, name := filepath.Split(s.path())
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), name) && strings.HasSuffix(entry.Name(), suffix) {
			err = errors.Join(err, os.Remove(filepath.Join(folder, entry.Name())))
		}
	}
	return err
}
