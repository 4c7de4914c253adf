//go:build unix

package checks

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/signalbox-mcp/signalbox/models"
)

func (f fixture) run(ctx context.Context, command string, timeout time.Duration) models.CheckResult {
	check := models.Check{ID: "tests", Run: command, Timeout: timeout}
	f.must(Trust(f.dir, f.root, Rules{Checks: []GatedCheck{{Check: check}}}, filepath.Join(f.root, "bin")+":"+os.Getenv("PATH")))
	return Run(ctx, f.dir, at(filepath.Join(f.root, ".git")), "run:1", "../verify", check)
}

func TestTheExitStatusDecides(t *testing.T) {
	f := setup(t)
	f.write("bin/only-on-the-users-path", "#!/bin/sh\ncat README")
	f.must(os.Chmod(filepath.Join(f.root, "bin/only-on-the-users-path"), 0o700))
	for command, want := range map[string]models.CheckResult{
		"only-on-the-users-path":     {Passed: true, Tail: "hello"},
		"echo all green >&2; exit 3": {ExitStatus: 3, Tail: "all green"},
		"no-such-program":            {ExitStatus: 127, Cause: "PATH", Tail: "no-such-program"},
		"kill -9 $$":                 {ExitStatus: -1, Cause: "killed"},
	} {
		got := f.run(t.Context(), command, time.Minute)
		if got.Passed != want.Passed || got.ExitStatus != want.ExitStatus || !strings.Contains(got.Tail, want.Tail) || !strings.Contains(got.Cause, want.Cause) {
			t.Errorf("%s: got %+v", command, got)
		}
		if info, err := os.Stat(got.LogPath); err != nil || info.Mode().Perm() != 0o600 || filepath.Dir(got.LogPath) != logFolder(f.dir) {
			t.Errorf("%s: log %s: %v, %v", command, got.LogPath, info, err)
		}
	}
}

func TestAnEndedCheckFails(t *testing.T) {
	f := setup(t)
	const graceful = "trap 'exit 0' TERM; sleep 600 & wait"
	if got := f.run(t.Context(), graceful, 200*time.Millisecond); got.Passed || got.Cause != "timed out after 200ms" {
		t.Errorf("got %+v", got)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if got := f.run(ctx, graceful, time.Minute); got.Passed || got.Cause != "interrupted" {
		t.Errorf("got %+v", got)
	}
}

func TestAnUntrustedCommandNeverRuns(t *testing.T) {
	f := setup(t)
	f.trust(sample)
	got := Run(t.Context(), f.dir, at(f.root), "run:1", "verify", models.Check{ID: "tests", Run: "touch ran", Timeout: time.Minute})
	if _, err := os.Stat(filepath.Join(f.root, "ran")); err == nil || got.Passed || !strings.Contains(got.Cause, "not trusted") {
		t.Errorf("got %+v", got)
	}
}

func TestAFloodIsBoundedAndKeepsBothEnds(t *testing.T) {
	f := setup(t)
	got := f.run(t.Context(), fmt.Sprintf("echo 'FAIL: first'; yes %s | head -c 30000000; echo; echo last; false", strings.Repeat("x", 500)), time.Minute)
	log, err := os.ReadFile(got.LogPath)
	f.must(err)
	if len(log) > logHeadBytes+logEndBytes+100 || !strings.Contains(string(log), "bytes left out") {
		t.Errorf("the log has %d bytes", len(log))
	}
	if !strings.HasPrefix(got.Tail, "FAIL: first\n") || !strings.HasSuffix(got.Tail, "\nlast") {
		t.Errorf("tail %q", got.Tail)
	}
}

func TestLogsAreForgottenAndPruned(t *testing.T) {
	f := setup(t)
	f.must(ForgetLogs(f.dir, "run:1"))
	exists := func(path string) bool { _, err := os.Stat(path); return err == nil }
	large := f.run(t.Context(), "true", time.Minute).LogPath
	f.must(os.Truncate(large, keptLogBytes+1))
	f.must(os.Chtimes(large, time.Time{}, time.Now().Add(-time.Hour)))
	mine := f.run(t.Context(), "true", time.Minute).LogPath
	if exists(large) || !exists(mine) {
		t.Error("the older log should have made room for the newer")
	}
	other, err := createLog(f.dir, "run:2", "verify", "tests")
	f.must(err)
	other.finish()
	f.must(ForgetLogs(f.dir, "run:1"))
	if exists(mine) || !exists(other.file.Name()) {
		t.Error("only the forgotten run's logs should go")
	}
	if pruneLogs(f.dir, time.Now().Add(keptLogAge+time.Hour)); exists(other.file.Name()) {
		t.Error("an old log stayed")
	}
}
