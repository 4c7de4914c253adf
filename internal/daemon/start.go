package daemon

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/gofrs/flock"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	// startTimeout leaves time to migrate a large store. A daemon that fails says so at once.
	startTimeout = 2 * time.Minute
	// handOverWait is how long a client waits for an outdated daemon to go. One that is running a check stays, and is used.
	handOverWait = 5 * watchInterval
)

// errGone says that the daemon went away, and that trying again will start another.
var errGone = errors.New("the daemon exited")

// ensure returns once an up-to-date daemon is ready, having started one if needed.
func ensure(ctx context.Context, dir datadir.Dir, temporalAddress string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout,
		models.Refuse(models.EngineUnavailable, "the daemon was not ready after %s", startTimeout).Try("Read %s.", LogPath(dir)))
	defer cancel()
	build, err := newestBuild(dir)
	if state, ready := Current(dir); ready && !awaitHandOver(ctx, dir, state) {
		return nil
	}
	if err != nil {
		return cannotStart(dir, err)
	}
	turn := flock.New(path(dir, startLock))
	defer turn.Close()
	var mine bool
	if err := await(ctx, func() bool {
		mine, err = turn.TryLock()
		return mine || err != nil || publishedState(dir) != ""
	}); err != nil {
		return err
	}
	if err != nil {
		return cannotStart(dir, err)
	}
	if !mine || publishedState(dir) != "" {
		return nil
	}
	args := []string{"serve", "--data-dir=" + string(dir)}
	if temporalAddress != "" {
		args = append(args, "--temporal-address="+temporalAddress)
	}
	return spawn(ctx, dir, exec.Command(build.Path, args...))
}

// awaitHandOver reports whether the daemon was outdated and has made way.
func awaitHandOver(ctx context.Context, dir datadir.Dir, state State) bool {
	if state.outdated(dir) == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, handOverWait)
	defer cancel()
	return await(ctx, func() bool { now, _ := Current(dir); return now.ID != state.ID }) == nil
}

// spawn runs the daemon and waits until it is ready or has failed.
func spawn(ctx context.Context, dir datadir.Dir, cmd *exec.Cmd) error {
	// A pipe carries the cause of a failure even when the disk is full.
	complaints, stderr, err := os.Pipe()
	if err != nil {
		return cannotStart(dir, err)
	}
	defer complaints.Close()
	cmd.Stderr = stderr
	// The daemon must not keep a workspace from being deleted or unmounted.
	cmd.Dir = filepath.VolumeName(string(dir)) + string(filepath.Separator)
	cmd.Env = slices.DeleteFunc(cmd.Environ(), namesARepository)
	detach(cmd)
	err = cmd.Start()
	stderr.Close()
	if err != nil {
		return cannotStart(dir, err)
	}
	running, exited := context.WithCancelCause(ctx)
	defer exited(nil)
	go func() {
		complaint, _ := io.ReadAll(io.LimitReader(complaints, 64<<10))
		if _ = cmd.Wait(); len(complaint) == 0 || !cmd.ProcessState.Exited() {
			exited(errGone)
			return
		}
		exited(refusalFrom(dir, string(complaint)))
	}()
	ready := func() bool { return publishedState(dir) != "" }
	// It also exits when another has got there first.
	if err := await(running, ready); err != nil && !ready() {
		return err
	}
	return nil
}

// namesARepository is true of the variables that git sets for a hook. A daemon
// started from one would point the checks of every workspace at that repository.
func namesARepository(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{
		"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX",
		"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH",
	}, name)
}

// refusalFrom reads what a failed command prints: its name and the cause, then what to try.
func refusalFrom(dir datadir.Dir, complaint string) *models.Refusal {
	complaint = strings.TrimSpace(ansi.Strip(complaint))
	_, own, found := strings.Cut("\n"+complaint, "\nsignalbox: ")
	if !found {
		own, _, _ = strings.Cut(complaint, "\n")
	}
	// An indented line continues the cause.
	cause, advice, _ := strings.Cut(strings.ReplaceAll(own, "\n\t", " "), "\n")
	refusal := cannotStart(dir, errors.New(cause))
	if advice != "" {
		refusal.Fallback = advice
	}
	return refusal
}

func cannotStart(dir datadir.Dir, cause error) *models.Refusal {
	return models.Refuse(models.EngineUnavailable, "the daemon cannot start: %v", cause).
		Try("Remove that cause and repeat the call; `signalbox doctor` checks the rest. The data directory is %s.", dir)
}
