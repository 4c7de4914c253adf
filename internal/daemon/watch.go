package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// watchInterval is how often a daemon looks for a reason to exit.
const watchInterval = 100 * time.Millisecond

func (d *Daemon) watch(ctx context.Context, ready *flock.Flock, idleTimeout time.Duration) (reason string, err error) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	// Idleness is timed here and not by the file's time, which a jump of the clock would falsify.
	var lastTouch time.Time
	var clock clockWatch
	started := time.Now()
	lastUse := started
	for {
		select {
		case <-ctx.Done():
			return "interrupted", nil
		case err := <-d.faults:
			return "", err
		case <-ticker.C:
		}
		now := time.Now()
		if jump := clock.jump(now, now.Sub(started)); jump < 0 {
			// Temporal would stand still until the clock had caught up. A fresh start goes on at once.
			return fmt.Sprint("the clock was set back by ", -jump), nil
		} else if jump > 0 {
			d.Log.Info("the machine slept, or its clock was set forward", "by", jump)
		}
		holding := d.holds.Load() > 0
		if _, err := stillThere(d.owner); err != nil {
			return "", err
		}
		info, err := stillThere(ready)
		if err != nil {
			return "", err
		}
		if !info.ModTime().Equal(lastTouch) {
			lastTouch, lastUse = info.ModTime(), time.Now()
		}
		if _, err := os.Stat(path(d.dir, stopFile)); err == nil {
			return "asked to stop", nil
		}
		if holding {
			continue
		}
		if reason := d.state.outdated(d.dir); reason != "" {
			return reason, nil
		}
		if idleTimeout > 0 && time.Since(lastUse) > idleTimeout {
			return fmt.Sprint("idle for ", idleTimeout), nil
		}
	}
}

// stillThere fails when a held lock's file is no longer the one at its path, so that others cannot see the lock.
func stillThere(lock *flock.Flock) (fs.FileInfo, error) {
	locked, err := lock.Stat()
	if err != nil {
		return nil, err
	}
	found, err := os.Stat(lock.Path())
	if err != nil || !os.SameFile(locked, found) {
		return nil, errors.New(lock.Path() + " was deleted")
	}
	return found, nil
}
