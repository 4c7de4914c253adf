// Package ledger keeps what hooks observed, in private files in the data
// directory. It holds IDs, digests and times, and never a prompt or an objective.
//
// Hooks are short processes that must work without the daemon, and only the
// daemon may create or migrate a database, so each record is a small JSON file.
package ledger

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	lockWait = 3 * time.Second

	conversationsDir = "conversations"
	snapshotsDir     = "snapshots"
	runsDir          = "runs"
)

// Ledger is safe for concurrent use, also by several processes.
type Ledger struct{ Dir datadir.Dir }

// path hashes the ID, which comes from a host or a model.
func (l Ledger) path(folder, id string) string {
	return l.Dir.Path("hosts", folder, models.ShortHash(32, id))
}

// read is the zero value for a record that is missing or damaged, which verifies nothing.
func read[T any](path string) (T, error) {
	var record, none T
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && json.Unmarshal(data, &record) != nil {
		return none, nil
	}
	return record, err
}

// update changes one record under the ledger's lock. If change fails, or changes nothing, nothing is written.
func update[T any](l Ledger, path string, change func(*T) error) error {
	if err := os.MkdirAll(l.Dir.Path("hosts"), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock := flock.New(l.Dir.Path("hosts", "lock"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer lock.Close()

	record, err := read[T](path)
	if err != nil {
		return err
	}
	before := models.JSON(record)
	if err := change(&record); err != nil {
		return err
	}
	if after := models.JSON(record); !bytes.Equal(before, after) {
		return datadir.WritePrivate(path, after)
	}
	return nil
}

// keeping appends an item and drops the oldest beyond limit.
func keeping[T any](list []T, item T, limit int) []T {
	return append(list[max(0, len(list)+1-limit):], item)
}

// Prune drops the records that are too old or too many.
func (l Ledger) Prune(now time.Time) error {
	const day = 24 * time.Hour
	return errors.Join(
		datadir.Prune(l.Dir.Path("hosts", conversationsDir), datadir.Keep{Entries: 1000, Since: now.Add(-30 * day)}),
		datadir.Prune(l.Dir.Path("hosts", snapshotsDir), datadir.Keep{Entries: 50, Since: now.Add(-day)}),
		datadir.Prune(l.Dir.Path("hosts", runsDir), datadir.Keep{Entries: 5000, Since: now.Add(-365 * day)}),
	)
}

// Forget deletes a run's receipts, leases and Goal binding.
func (l Ledger) Forget(runID string) error { return os.RemoveAll(l.path(runsDir, runID)) }
