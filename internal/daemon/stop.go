package daemon

import (
	"context"
	"os"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

const stopTimeout = 20 * time.Second

// Stop ends the directory's daemon and waits until it is gone. It returns its PID, or 0 if none ran.
// It asks through a file: inside a container, that PID may be some other process.
func Stop(ctx context.Context, dir datadir.Dir) (pid int, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, stopTimeout,
		models.Refuse(models.EngineUnavailable, "the daemon did not stop within %s", stopTimeout).
			Try("Kill it by its PID, which `signalbox doctor` shows; that loses nothing."))
	defer cancel()
	var state State
	var ready bool
	gone := func() bool { return !held(path(dir, ownerLock)) }
	// One that is starting cannot be asked yet.
	if err := await(ctx, func() bool { state, ready = Current(dir); return ready || gone() }); err != nil || !ready {
		return 0, err
	}
	if err := os.WriteFile(path(dir, stopFile), nil, 0o600); err != nil {
		return 0, err
	}
	return state.PID, await(ctx, func() bool {
		successor, ready := Current(dir)
		return ready && successor.ID != state.ID || gone()
	})
}
