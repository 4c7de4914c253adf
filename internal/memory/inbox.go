package memory

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/signalbox-mcp/signalbox/models"
)

// An observation is made on the way to the last gate's reply, where opening the
// database would cost more than the gate. So it goes into a file in the inbox,
// and whoever next opens the database collects it before doing anything else.

const (
	inboxSize = 64
	// collectEvery keeps retention working for a user who never calls a memory tool.
	collectEvery = time.Hour
)

// arrival is an observation that is not in the database yet.
type arrival struct {
	Observation observation
	// Goal is the observation ID that marks the run's goal as kept out.
	Goal string
}

func (s *session) inboxPath() string { return s.dir.Path("memory", "inbox") }

// inbox lists the files that wait, oldest first.
func (s *session) inbox() []string {
	entries, _ := os.ReadDir(s.inboxPath()) // usually missing; any other trouble shows when posting
	var paths []string
	for _, entry := range entries {
		paths = append(paths, filepath.Join(s.inboxPath(), entry.Name()))
	}
	return paths
}

func (s *session) post(ctx context.Context, a arrival) error {
	waiting := len(s.inbox())
	if waiting >= s.personal.MaxObservations+inboxSize {
		return s.collectIfFree(ctx) // nothing has been collected for long, so the database is damaged
	}
	if err := os.MkdirAll(s.inboxPath(), 0o700); err != nil {
		return err
	}
	name := time.Now().UTC().Format("20060102T150405.000000000") + "-" + strings.TrimPrefix(a.Observation.ID, observationPrefix)
	if err := os.WriteFile(filepath.Join(s.inboxPath(), name), models.JSON(a), 0o600); err != nil {
		return err
	}
	if info, err := os.Stat(s.path()); err != nil || time.Since(info.ModTime()) > collectEvery || waiting%inboxSize == inboxSize-1 {
		return s.collectIfFree(ctx)
	}
	return nil
}

func (s *session) collectIfFree(ctx context.Context) error {
	lock := s.lock()
	defer lock.Close()
	if free, err := lock.TryLock(); !free {
		return err
	}
	return s.opened(ctx, func() error { return nil })
}

// collect moves the inbox into the database.
func (s *session) collect() error {
	var arrivals []arrival
	var done []string
	for _, path := range s.inbox() {
		var a arrival
		if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &a) == nil {
			arrivals, done = append(arrivals, a), append(done, path)
		} else if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > time.Minute {
			done = append(done, path) // damaged, where a new one may still be being written
		}
	}
	if len(done) == 0 {
		return nil
	}
	err := s.db.Transaction(func(tx *gorm.DB) error {
		for _, a := range arrivals {
			if err := admit(tx, a); err != nil {
				return err
			}
		}
		return s.prune(tx)
	})
	if err != nil {
		return err
	}
	for _, path := range done {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
