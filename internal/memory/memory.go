// Package memory learns routing rules from runs that keep succeeding. It is
// off until a personal policy turns it on, and keeps no text of a request.
package memory

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"gorm.io/gorm"

	"github.com/signalbox-mcp/signalbox/internal/database"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
)

// Memory is the memory of one data directory. It holds nothing open, so any
// number of processes may use it, and every call sees the policy as it is now.
type Memory struct {
	dir datadir.Dir
	now func() time.Time
}

// New creates no file. A nil clock is the real one.
func New(dir datadir.Dir, clock func() time.Time) *Memory {
	if clock == nil {
		clock = time.Now
	}
	return &Memory{dir, clock}
}

// session is one call's view of memory from one workspace.
type session struct {
	effective
	dir datadir.Dir
	now time.Time
	// root is the workspace's path, which is never stored, and key stands for it.
	root, key string
	db        *gorm.DB
}

func (m *Memory) session(workspaceRoot string) *session {
	s := &session{effective: effectivePolicy(m.dir, workspaceRoot), dir: m.dir, now: m.now().UTC(), root: workspaceRoot}
	if workspaceRoot != "" && s.WorkspaceIdentity == digestOnly {
		s.key = profile.WorkspaceKey(workspaceRoot)
	}
	return s
}

func (s *session) path() string { return s.dir.Path("memory", "memory.db") }

func (s *session) storeExists() bool {
	_, err := os.Stat(s.path())
	return err == nil || len(s.inbox()) > 0
}

// use runs work on the database, creating it if needed. One call runs at a time
// across all processes, so a decision's checks and its write are one step.
func (s *session) use(ctx context.Context, work func() error) error {
	return s.locked(ctx, func() error { return s.opened(ctx, work) })
}

// useIfAny is use for calls that have nothing to do without a database.
func (s *session) useIfAny(ctx context.Context, work func() error) error {
	if !s.storeExists() {
		return nil
	}
	return s.use(ctx, work)
}

func (s *session) lock() *flock.Flock { return flock.New(s.dir.Path("memory", "lock")) }

func (s *session) locked(ctx context.Context, work func() error) error {
	if err := os.MkdirAll(filepath.Dir(s.path()), 0o700); err != nil {
		return err
	}
	lock := s.lock()
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	return work()
}

func (s *session) opened(ctx context.Context, work func() error) error {
	db, err := database.SQLite(s.path(), "secure_delete(on)", "temp_store(memory)")
	if err != nil {
		return s.explained(err)
	}
	defer database.Close(db)
	s.db = db.WithContext(ctx)
	if err := database.Migrate(s.db, s.path(), migrations); err != nil {
		return s.explained(err)
	}
	if err := s.collect(); err != nil {
		return s.explained(err)
	}
	return s.explained(work())
}

// errCorrupt marks a stored value that cannot be what we wrote.
var errCorrupt = errors.New("a stored row is malformed")

// explained turns damage to the database into a refusal that says how to recover.
func (s *session) explained(err error) error {
	if newer, ok := errors.AsType[*database.NewerFormatError](err); ok {
		return models.Refuse(models.CapabilityUnavailable, "%v", newer).Needs("newer-signalbox").Try("Upgrade Signalbox. Routing is not affected.")
	}
	if errors.Is(err, errCorrupt) || database.Corrupt(err) {
		return models.Refuse(models.CapabilityUnavailable, "the memory database %s is damaged (%s)", s.path(), strings.TrimPrefix(err.Error(), s.path()+": ")).Needs(intactStore).
			Try("Routing is not affected. `signalbox memory purge` starts memory afresh and keeps every profile.")
	}
	return err
}

const intactStore = "intact-memory-store"

func damaged(err error) bool {
	refusal, ok := errors.AsType[*models.Refusal](err)
	return ok && slices.Contains(refusal.RequiredCapabilities, intactStore)
}

func (s *session) daysAgo(days int) int64 { return s.now.AddDate(0, 0, -days).Unix() }

// among refuses an argument that is not one of its values.
func among[T ~string](name string, value T, values []T) error {
	if slices.Contains(values, value) {
		return nil
	}
	names := make([]string, len(values))
	for i, known := range values {
		names[i] = string(known)
	}
	return models.Refuse(models.InvalidArguments, "%s cannot be %q", name, models.Line(string(value), 60)).Try("Use one of %s.", strings.Join(names, ", "))
}

// change runs work in a transaction that also enforces retention.
func (s *session) change(ctx context.Context, work func(*gorm.DB) error) error {
	return s.use(ctx, func() error {
		return s.db.Transaction(func(tx *gorm.DB) error {
			if err := work(tx); err != nil {
				return err
			}
			return s.prune(tx)
		})
	})
}
