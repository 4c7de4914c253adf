package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/process"
	"github.com/signalbox-mcp/signalbox/models"
)

// notFound is a POSIX shell's exit status for a command that it cannot find.
const notFound = 127

// Run executes a trusted check in the folder that was trusted, with the PATH
// of the shell that trusted it. A command that is not in the trusted copy fails unrun.
func Run(ctx context.Context, dir datadir.Dir, site models.Site, runID, phaseID string, c models.Check) models.CheckResult {
	result := models.CheckResult{ID: c.ID, ExitStatus: -1}
	command, err := trustedCommand(dir, site, c)
	var log *logFile
	if err == nil {
		log, err = createLog(dir, runID, phaseID, c.ID)
	}
	if err != nil {
		result.Cause = "could not start: " + err.Error()
		return result
	}
	command.Stdout, command.Stderr = log, log

	timedOut := fmt.Errorf("timed out after %s", c.Timeout)
	limited, cancel := context.WithTimeoutCause(ctx, c.Timeout, timedOut)
	defer cancel()
	started := time.Now()
	err = process.Run(limited, command)
	result.DurationMS = time.Since(started).Milliseconds()

	switch exit, exited := errors.AsType[*process.ExitError](err); {
	case err == nil:
		result.Passed, result.ExitStatus = true, 0
	case exited && exit.Status == notFound:
		result.ExitStatus = exit.Status
		result.Cause = "a command was not found; checks use the PATH of the shell that last ran `signalbox trust`"
	case exited && exit.Signal == "":
		result.ExitStatus = exit.Status
	case exited || errors.Is(err, timedOut):
		result.Cause = err.Error()
	case ctx.Err() != nil:
		result.Cause = "interrupted"
	default:
		result.Cause = "could not start: " + err.Error()
	}
	result.LogPath, result.Tail = log.file.Name(), excerpt(log.finish(), result.Passed)
	pruneLogs(dir, time.Now())
	return result
}

func trustedCommand(dir datadir.Dir, site models.Site, c models.Check) (process.Command, error) {
	trusted, err := governing(dir, site)
	if err != nil {
		return process.Command{}, err
	}
	if trusted == nil || !slices.ContainsFunc(trusted.Checks, func(known GatedCheck) bool { return known.Run == c.Run }) {
		return process.Command{}, errors.New("this command is not trusted on this machine")
	}
	if trusted.folder == "" {
		return process.Command{}, lostWorktree(site)
	}
	command := process.Shell(c.Run)
	command.Dir, command.Env = trusted.folder, []string{"PATH=" + trusted.Path}
	return command, nil
}

func lostWorktree(site models.Site) error {
	return fmt.Errorf("%s is no longer a git worktree, so its trusted checks fail until it is restored", site.Workspace)
}
