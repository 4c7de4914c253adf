// Package router is the one service behind MCP, the command line, hooks and the board.
package router

import (
	"context"
	"errors"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/daemon"
	"github.com/signalbox-mcp/signalbox/internal/database"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/routing"
	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
)

// callTimeout bounds a call, besides any wait that it asks for.
const callTimeout = 90 * time.Second

// Service is safe for concurrent use.
type Service struct {
	// MemoryClock is nil outside simulations.
	MemoryClock func() time.Time

	dir     datadir.Dir
	cfg     config.Config
	routing *routing.Router
	engine  Engine

	mu   sync.Mutex
	conn *connection
	// resumed is the run that each conversation last worked on through this process.
	resumed *lru.Cache[string, string]
	// repositories caches workspace.Identity by root.
	repositories sync.Map
}

// Engine reaches Temporal. call may be run more than once.
type Engine interface {
	Do(ctx context.Context, call func(context.Context, client.Client) error) error
	Close()
}

// connection is what belongs to one daemon's life: a new daemon may have a new database file.
type connection struct {
	client  client.Client
	store   *store.Store
	machine string
	left    daemon.LeftRuns
	// runs caches what never changes about a run.
	runs *lru.Cache[string, models.Run]
}

// New makes a service that starts the daemon when it first needs it. It does no I/O.
func New(dir datadir.Dir, cfg config.Config) *Service {
	return NewOn(daemon.NewLink(dir, cfg), dir, cfg)
}

// NewOn makes a service on a given engine, as the daemon itself does.
func NewOn(engine Engine, dir datadir.Dir, cfg config.Config) *Service {
	resumed, _ := lru.New[string, string](256)
	return &Service{dir: dir, cfg: cfg, routing: routing.New(dir, cfg), engine: engine, resumed: resumed}
}

// Close releases the connections. The daemon stays for other clients.
func (s *Service) Close() {
	s.engine.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil {
		s.conn.store.Close()
		s.conn = nil
	}
}

// Connect starts the daemon and connects ahead of the first call.
func (s *Service) Connect(ctx context.Context) error {
	_, err := do(ctx, s, Caller{}, 0, func(*call) (struct{}, error) { return struct{}{}, nil })
	return err
}

// WarmUp does ahead of time what would make a caller's first plan slow. That plan reports whatever fails here.
func (s *Service) WarmUp(ctx context.Context, caller Caller) {
	var connecting sync.WaitGroup
	defer connecting.Wait()
	connecting.Go(func() { _ = s.Connect(ctx) })
	caller.Roots = nil // the client may not be asked anything yet
	if root, err := s.Workspace(ctx, caller, ""); err == nil {
		_, _ = s.routing.Preview(routing.Request{Objective: "Design it, then build it", Site: caller.site(root)})
	}
}

// call is one try at a request, with a daemon that is ready.
type call struct {
	*Service
	*connection
	ctx    context.Context
	caller Caller
}

// do runs work once a daemon is ready, and again if that daemon dies, so work must be idempotent.
func do[T any](ctx context.Context, s *Service, caller Caller, patience time.Duration, work func(*call) (T, error)) (result T, err error) {
	limited, cancel := context.WithTimeout(ctx, callTimeout+patience)
	defer cancel()
	err = s.engine.Do(limited, func(ctx context.Context, temporal client.Client) error {
		conn, err := s.connect(temporal)
		if err == nil {
			result, err = work(&call{Service: s, connection: conn, ctx: ctx, caller: caller})
		}
		return err
	})
	switch _, refused := errors.AsType[*models.Refusal](err); {
	case err == nil || refused || ctx.Err() != nil:
	case limited.Err() != nil || is[*client.WorkflowUpdateServiceTimeoutOrCanceledError](err) || is[*serviceerror.DeadlineExceeded](err):
		err = models.Refuse(models.EngineUnavailable, "Temporal did not answer in time").
			Try("Run signalbox doctor, then call get_next_work to see where the run stands.")
	case database.Unwritable(err):
		err = s.dir.Unwritable(err)
	case s.cfg.Database != "" && database.Unreachable(err):
		err = models.Refuse(models.EngineUnavailable, "the team's PostgreSQL database does not answer: %v", err).Try("Repeat the call once it is back. Nothing is lost.")
	case database.Corrupt(err):
		err = store.Corrupt(s.dir)
	}
	return result, err
}

// peek runs work on the projection alone. It starts no daemon, and answers the zero value before the first run.
// The call that work gets has no Temporal client.
func peek[T any](ctx context.Context, s *Service, caller Caller, work func(*call) (T, error)) (result T, err error) {
	conn, err := s.connect(nil)
	if errors.Is(err, store.ErrNotFound) {
		return result, nil
	} else if err != nil {
		return result, err
	}
	offline := *conn
	offline.client = nil
	return work(&call{Service: s, connection: &offline, ctx: ctx, caller: caller})
}

func (s *Service) connect(temporal client.Client) (*connection, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil && (temporal == nil || s.conn.client == temporal) {
		return s.conn, nil
	}
	db, err := store.Open(s.dir, s.cfg.Database)
	if newer, ok := errors.AsType[*database.NewerFormatError](err); ok {
		return nil, models.Refuse(models.EngineUnavailable, "%s", newer).Try("Restart this window, so that it runs the newer Signalbox.")
	} else if err != nil {
		return nil, err
	}
	machine, err := s.dir.MachineID()
	if err != nil {
		db.Close()
		return nil, err
	}
	if old := s.conn; old != nil {
		// Calls that began on the old daemon may still be reading.
		time.AfterFunc(callTimeout, func() { old.store.Close() })
	}
	runs, _ := lru.New[string, models.Run](32)
	s.conn = &connection{client: temporal, store: db, machine: machine, left: daemon.Left(s.dir), runs: runs}
	return s.conn, nil
}

// Local marks a result as the router's own, with no host's authority behind it.
const Local = "router-local"
