package daemon

import (
	"context"
	"errors"
	"sync/atomic"

	"go.temporal.io/sdk/client"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

// maxComebacks bounds how often one call brings the daemon back, in case the call is what kills it.
const maxComebacks = 8

// Link reaches Temporal through whichever daemon serves a data directory. It is safe for concurrent use.
type Link struct {
	dir     datadir.Dir
	cfg     config.Config
	current atomic.Pointer[session]
	// connecting admits one goroutine at a time. Unlike a mutex, it can be given up on.
	connecting chan struct{}
}

// NewLink does no I/O.
func NewLink(dir datadir.Dir, cfg config.Config) *Link {
	return &Link{dir: dir, cfg: cfg, connecting: make(chan struct{}, 1)}
}

// Do runs call once a daemon is ready, starting one if none runs. If the daemon goes away meanwhile,
// Do cancels call's context, starts another and runs call again, so call must be idempotent.
func (l *Link) Do(ctx context.Context, call func(context.Context, client.Client) error) error {
	for range maxComebacks {
		s, err := l.session(ctx)
		if err == nil {
			touch(l.dir)
			err = s.run(ctx, call)
		}
		if !errors.Is(err, errGone) {
			return err
		}
	}
	return models.Refuse(models.EngineUnavailable, "the daemon exited %d times during this call", maxComebacks).
		Try("Read %s, then repeat the call.", LogPath(l.dir))
}

// State describes the daemon, starting one if none runs.
func (l *Link) State(ctx context.Context) (state State, err error) {
	err = l.Do(ctx, func(context.Context, client.Client) error {
		var ready bool
		if state, ready = Current(l.dir); !ready {
			return errGone
		}
		return nil
	})
	return state, err
}

// Close drops the connection. The daemon stays for other clients.
func (l *Link) Close() {
	if s := l.current.Swap(nil); s != nil {
		s.end(context.Canceled)
	}
}

func (l *Link) session(ctx context.Context) (*session, error) {
	if s := l.current.Load(); s != nil && s.alive() {
		return s, nil
	}
	select {
	case l.connecting <- struct{}{}:
		defer func() { <-l.connecting }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s := l.current.Load(); s != nil && s.alive() {
		return s, nil
	}
	if err := ensure(ctx, l.dir, l.cfg.Temporal.AddressOverride()); err != nil {
		return nil, err
	}
	s, err := openSession(l.dir, l.cfg)
	if err != nil {
		return nil, err
	}
	l.current.Store(s)
	return s, nil
}
