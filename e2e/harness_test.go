// Package e2e drives the real binary, with a real daemon, as its users do.
package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/daemon"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
)

// binary is built once, outside the checkout. SIGNALBOX_TEST_BINARY names one that is built already.
var binary = os.Getenv("SIGNALBOX_TEST_BINARY")

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		panic("the test binary was started as a daemon, and would run every test again")
	}
	if binary == "" {
		dir, err := os.MkdirTemp("", "signalbox-e2e-")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(dir)
		binary = filepath.Join(dir, "signalbox"+exeSuffix())
		if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "../cmd/signalbox").CombinedOutput(); err != nil {
			panic(fmt.Sprintf("build: %v\n%s", err, out))
		}
	}
	m.Run()
}

func exeSuffix() string {
	if os.PathSeparator == '\\' {
		return ".exe"
	}
	return ""
}

// world is one user's machine: a scratch home, a data directory and a git checkout.
type world struct {
	t                     testing.TB
	home, data, workspace string
	// env is added to the environment of every process.
	env []string
}

func newWorld(t testing.TB) *world {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return worldAt(t, root)
}

// readSources ties cached results to the binary's sources: go test sees only what a test itself opens.
var readSources = sync.OnceValue(func() error {
	return filepath.WalkDir("..", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "e2e") {
			return filepath.SkipDir
		}
		return err
	})
})

func worldAt(t testing.TB, root string) *world {
	t.Helper()
	if err := readSources(); err != nil {
		t.Fatal(err)
	}
	w := &world{t: t, home: filepath.Join(root, "home"), data: filepath.Join(root, "data"), workspace: filepath.Join(root, "shop")}
	for _, dir := range []string{w.home, w.workspace} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	w.git("init", "-q")
	t.Cleanup(w.stopDaemon)
	return w
}

func (w *world) dir() datadir.Dir { return datadir.Dir(w.data) }

// in is the same machine with another working directory.
func (w *world) in(dir string) *world {
	other := *w
	other.workspace = dir
	return &other
}

// command prepares a program with the world's environment and nothing of the tester's but PATH.
func (w *world) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = w.workspace
	cmd.Env = append([]string{
		"HOME=" + w.home, "USERPROFILE=" + w.home, "SIGNALBOX_DATA_DIR=" + w.data,
		"PATH=" + os.Getenv("PATH"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"), "GORACE=" + os.Getenv("GORACE"),
	}, w.env...)
	return cmd
}

func (w *world) git(args ...string) {
	w.t.Helper()
	identity := []string{"-c", "user.name=test", "-c", "user.email=test@example.com"}
	if out, err := w.command("git", append(identity, args...)...).CombinedOutput(); err != nil {
		w.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

// write creates a file with its folders. A relative path is in the workspace.
func (w *world) write(path, content string) {
	w.t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(w.workspace, path)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) configure(yaml string) { w.write(config.Path(w.dir()), yaml) }

func (w *world) addSkill(name, description string) {
	w.write(filepath.Join(".agents", "skills", name, "SKILL.md"), fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n\n%s\n", name, description, description))
}

// threePhases is the request of the usual run, and addUsualSkills installs a skill for each of its phases.
const threePhases = "Design the orders API, implement it, then verify it"

func (w *world) addUsualSkills() {
	w.addSkill("api-designer", "Design REST APIs: resources, endpoints, schemas and error responses. Use when designing an API.")
	w.addSkill("go-coder", "Implement features and API handlers in Go. Use when writing or changing code.")
	w.addSkill("test-writer", "Verify behaviour with unit and integration tests. Use when testing or verifying code.")
}

// try runs a signalbox command and returns its standard output, or an error that holds its standard error.
func (w *world) try(args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := w.command(binary, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("signalbox %s: %w: %s", strings.Join(args, " "), err, stderr.String())
	}
	return stdout.String(), nil
}

// cli runs a signalbox command that must succeed.
func (w *world) cli(args ...string) string {
	w.t.Helper()
	out, err := w.try(args...)
	if err != nil {
		w.t.Fatalf("%v\n%s", err, out)
	}
	return out
}

// json runs a signalbox command with --json.
func (w *world) json(args ...string) result {
	w.t.Helper()
	return parseResult(w.t, w.cli(append(args, "--json")...))
}

// daemonPID is 0 when no daemon is ready.
func (w *world) daemonPID() int {
	if state, running := daemon.Current(w.dir()); running {
		return state.PID
	}
	return 0
}

// killDaemon ends the daemon as kill -9 does, and reports whether there was one.
func (w *world) killDaemon() bool {
	w.t.Helper()
	pid := w.daemonPID()
	process, err := os.FindProcess(pid)
	if pid == 0 || err != nil || process.Kill() != nil {
		return false
	}
	w.eventually("the daemon to die", func() bool { return w.daemonPID() != pid })
	return true
}

func (w *world) stopDaemon() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if _, err := daemon.Stop(ctx, w.dir()); err != nil {
		w.t.Errorf("stop the daemon: %v", err)
	}
}

// temporal reaches the running daemon's Temporal, as the stock CLI would.
func (w *world) temporal(call func(context.Context, client.Client) error) {
	w.t.Helper()
	// Not through a daemon.Link, which would offer the test binary as the newest daemon.
	state, running := daemon.Current(w.dir())
	if !running {
		w.t.Fatal("no daemon is running")
	}
	temporal, err := state.Temporal.Client(slog.New(slog.DiscardHandler))
	if err == nil {
		defer temporal.Close()
		err = call(w.t.Context(), temporal)
	}
	if err != nil {
		w.t.Fatal(err)
	}
}

// eventually waits for something that another process brings about. The bound only keeps a failure from hanging.
func (w *world) eventually(what string, happened func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting for %s", what)
		}
	}
}
