// Package daemon keeps one daemon running for each data directory.
//
// Its processes agree through files in the directory's daemon folder. The locks there belong to the
// operating system, which drops them when their holder dies, so nothing left behind is ever believed.
package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/signalbox-mcp/signalbox/internal/cluster"
	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	// ownerLock is held by the daemon for all its life.
	ownerLock = "owner.lock"
	// readyLock is held by the daemon while stateFile is true. Clients touch it to show that they are there.
	readyLock = "ready.lock"
	// startLock is held by the client that is starting a daemon.
	startLock = "start.lock"
	stateFile = "state.json"
	// dirtyFile outlasts a daemon that did not exit cleanly.
	dirtyFile = "dirty"
	// stopFile asks the daemon to exit. It is empty, so it can be made on a full disk.
	stopFile    = "stop"
	newestFile  = "newest.json"
	bindingFile = "engine.json"
	logFile     = "daemon.log"
	crashFile   = "crash.log"
)

// pollInterval is how often a process that waits for another looks again.
const pollInterval = 2 * time.Millisecond

func path(dir datadir.Dir, name string) string { return dir.Path("daemon", name) }

// State describes a running daemon. Older releases read it too, so fields are only ever added.
type State struct {
	ID        string           `json:"id"`
	PID       int              `json:"pid"`
	Build     Build            `json:"build"`
	Listeners []string         `json:"listeners"`
	Temporal  cluster.Endpoint `json:"temporal"`
	// Web is the one of the listeners that serves the pages.
	Web string `json:"web"`
	// Database stands for the shared database's URL, and is empty for the local one.
	Database string `json:"database"`
	// Settings stands for the version of the settings file that the daemon read.
	Settings string `json:"settings"`
}

// Current is the state of the directory's daemon, if one is ready. It never starts one.
func Current(dir datadir.Dir) (State, bool) {
	var state State
	data := publishedState(dir)
	return state, data != "" && json.Unmarshal([]byte(data), &state) == nil
}

// publishedState is the text of the state file, or empty when no daemon vouches for it.
func publishedState(dir datadir.Dir) string {
	if !held(path(dir, readyLock)) {
		return ""
	}
	data, _ := os.ReadFile(path(dir, stateFile))
	return string(data)
}

func held(lockPath string) bool {
	lock := flock.New(lockPath, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// outdated says why the daemon should make way for a fresh one, or is empty.
func (s State) outdated(dir datadir.Dir) string {
	if newest, ok := recordedBuild(dir); ok && newest.supersedes(s.Build) {
		return "a newer Signalbox is in use: " + newest.Path
	}
	if s.Settings != settingsStamp(dir) {
		return "the settings changed"
	}
	return ""
}

func settingsStamp(dir datadir.Dir) string {
	info, err := os.Stat(config.Path(dir))
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.ModTime().UnixNano(), info.Size())
}

// databaseStamp stands for a URL, which may hold a password.
func databaseStamp(url string) string {
	if url == "" {
		return ""
	}
	return models.ShortHash(16, url)
}

// await returns once done reports true, or with the cause of ctx's end.
func await(ctx context.Context, done func() bool) error {
	for !done() {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
	return nil
}
