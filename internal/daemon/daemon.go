package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/signalbox-mcp/signalbox/internal/cluster"
	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

// headroom is the free space that a daemon needs to start: enough for a write of the largest payload.
const headroom = 4 << 20

// Daemon is this process's claim to be the daemon of a data directory.
type Daemon struct {
	Log *slog.Logger
	// Crashed says that the previous daemon did not exit cleanly.
	Crashed bool

	dir    datadir.Dir
	state  State
	owner  *flock.Flock
	holds  atomic.Int64
	faults chan error
	dirty  bool
}

// Claim makes this process the daemon. It waits for one that is exiting, and fails if one is ready.
func Claim(ctx context.Context, dir datadir.Dir) (*Daemon, error) {
	// The client that started this process stops reading its stderr, which must not end it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	d := &Daemon{
		dir:    dir,
		state:  State{ID: rand.Text(), PID: os.Getpid(), Settings: settingsStamp(dir)},
		owner:  flock.New(path(dir, ownerLock)),
		faults: make(chan error, 1),
	}
	if err := d.lock(ctx); err != nil {
		return nil, err
	}
	if err := d.setUp(); err != nil {
		d.owner.Close()
		return nil, err
	}
	return d, nil
}

func (d *Daemon) lock(ctx context.Context) error {
	if err := os.MkdirAll(path(d.dir, ""), 0o700); err != nil {
		return err
	}
	for {
		if locked, err := d.owner.TryLock(); locked || err != nil {
			return err
		}
		if other, ok := Current(d.dir); ok {
			return models.Refuse(models.StateConflict, "a daemon already serves %s (pid %d)", d.dir, other.PID).
				Try("Use it as it is, or run `signalbox stop` first.")
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		time.Sleep(pollInterval)
	}
}

func (d *Daemon) setUp() (err error) {
	if err := CheckRoom(d.dir); err != nil {
		return err
	}
	if err := errors.Join(os.Chmod(path(d.dir, ""), 0o700), os.RemoveAll(path(d.dir, stopFile))); err != nil {
		return err
	}
	if d.state.Settings != "" {
		// The user made this folder, and it may hold a password and a key. One that is not theirs stays as it is.
		_ = os.Chmod(filepath.Dir(config.Path(d.dir)), 0o700)
	}
	if d.state.Build, err = ownBuild(); err != nil {
		return err
	}
	if _, err := newestBuild(d.dir); err != nil && !errors.Is(err, errNotSignalbox) {
		return err
	}
	_, err = os.Stat(path(d.dir, dirtyFile))
	d.Crashed = err == nil
	d.dirty = d.Crashed
	d.Log = newLog(d.dir)
	d.Log.Info("starting", "version", d.state.Build.Version, "pid", d.state.PID, "after_crash", d.Crashed)
	if err := d.captureCrashes(); err != nil {
		return err
	}
	return os.WriteFile(path(d.dir, dirtyFile), nil, 0o600)
}

// CheckRoom finds a full or read-only disk while the error can still name it. A directory that does not exist yet passes.
func CheckRoom(dir datadir.Dir) error {
	probe := path(dir, "room")
	defer os.Remove(probe)
	failure, failed := errors.AsType[*fs.PathError](os.WriteFile(probe, make([]byte, headroom), 0o600))
	if !failed || errors.Is(failure, fs.ErrNotExist) {
		return nil
	}
	return dir.Unwritable(failure.Err)
}

// Hold keeps the daemon from exiting for idleness or for a successor until release is called.
func (d *Daemon) Hold() (release func()) {
	d.holds.Add(1)
	var released atomic.Bool
	return func() {
		if !released.Swap(true) {
			touch(d.dir)
			// The work's result has yet to reach Temporal.
			time.AfterFunc(watchInterval, func() { d.holds.Add(-1) })
		}
	}
}

// Touch postpones the idle exit, as a client's call does.
func (d *Daemon) Touch() { touch(d.dir) }

// Fail makes Serve return err.
func (d *Daemon) Fail(err error) {
	select {
	case d.faults <- err:
	default:
	}
}

// Serve tells clients that the daemon is ready, and returns with the reason when it is time to exit.
// An idleTimeout of zero keeps it for ever.
func (d *Daemon) Serve(ctx context.Context, temporal cluster.Endpoint, engineListeners []string, web string, idleTimeout time.Duration) (reason string, err error) {
	d.state.Temporal, d.state.Listeners, d.state.Web = temporal, append(engineListeners, web), web
	if err := os.WriteFile(path(d.dir, stateFile), models.JSON(d.state), 0o600); err != nil {
		return "", err
	}
	ready := flock.New(path(d.dir, readyLock))
	if err := ready.Lock(); err != nil {
		return "", err
	}
	defer ready.Close()
	d.Log.Info("ready", "engine", d.state.Temporal.String(), "listeners", d.state.Listeners)

	reason, err = d.watch(ctx, ready, idleTimeout)
	d.dirty = err != nil
	if err == nil {
		d.Log.Info("exiting", "reason", reason)
	}
	return reason, err
}

// Close gives up the claim. Call it last, when nothing writes to the directory any more.
func (d *Daemon) Close() {
	if !d.dirty {
		os.Remove(path(d.dir, dirtyFile))
	}
	d.owner.Close()
}

// touch postpones the daemon's idle exit.
func touch(dir datadir.Dir) { _ = os.Chtimes(path(dir, readyLock), time.Time{}, time.Now()) }
