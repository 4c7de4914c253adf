//go:build linux || darwin

package process

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

func TestRunReportsHowAProgramEnded(t *testing.T) {
	for script, want := range map[string]string{
		"true":              "",
		"exit 3":            "exit status 3",
		"kill -9 $$":        "ended by signal: killed",
		"false; true":       "",
		"false\ntrue":       "exit status 1",
		"kill 0":            "ended by signal: terminated",
		"echo '{}' >&4":     "exit status",
		`test "$GIVEN" = 1`: "",

		"(exit 4) && true\ntrue":                             "exit status 4",
		"set +e\n(exit 8)\nkept=$?\ntest $kept = 8":          "",
		"# first\n\n! true\ntrue":                            "exit status 1",
		"true &&\n(exit 5) &&\ntrue # why\ntrue":             "exit status 5",
		"test a \\\n= a\n# the end\n":                        "",
		"if false\nthen\nexit 6\nfi\nfalse || true\n\ntrue":  "",
		"grep -cx a <<END | grep -qx 2\na\na\nEND\ntrue":     "",
		"x='a\nb'\ncase $x in\na?b) ;;\n*) exit 7;;\nesac\n": "",
	} {
		command := Shell(script)
		command.Env = []string{"GIVEN=1"}
		err := Run(t.Context(), command)
		if exit, failed := errors.AsType[*ExitError](err); (want == "" && err != nil) || (want != "" && (!failed || !strings.HasPrefix(exit.Error(), want))) {
			t.Errorf("%q: got %v, want %q", script, err, want)
		}
	}
}

func TestRunSaysWhyAProgramCannotStart(t *testing.T) {
	for _, command := range []Command{{Args: []string{"/no/such"}}, {Args: []string{"/bin/sh"}, Dir: "/no/such"}} {
		err := Run(t.Context(), command)
		if _, ran := errors.AsType[*ExitError](err); err == nil || ran || !strings.Contains(err.Error(), "/no/such") {
			t.Errorf("%v: got %v", command, err)
		}
	}
}

func TestRunConnectsTheStreams(t *testing.T) {
	var stdout, stderr bytes.Buffer
	command := Shell("cat; echo err >&2")
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader("in"), &stdout, &stderr
	if err := Run(t.Context(), command); err != nil || stdout.String() != "in" || stderr.String() != "err\n" {
		t.Errorf("got %q, %q, %v", &stdout, &stderr, err)
	}
}

// stubborn leaves processes that ignore SIGTERM, and says "up". Each holds standard
// output open, so the end of that stream proves that all are gone.
func stubborn() string {
	script := `trap '' TERM; sleep 600 & (sleep 600 &); `
	if runtime.GOOS == "linux" {
		script += `(setsid sleep 600 &); `
	}
	return script + "echo up"
}

func pipe(t *testing.T) (*bufio.Reader, *os.File) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return bufio.NewReader(r), w
}

func awaitUp(t *testing.T, output *bufio.Reader) {
	if line, err := output.ReadString('\n'); line != "up\n" {
		t.Errorf("got %q, %v", line, err)
	}
}

func TestNothingOutlivesTheProgram(t *testing.T) {
	t.Parallel()
	output, w := pipe(t)
	command := Shell(stubborn())
	command.Stdout = w
	if err := Run(t.Context(), command); err != nil {
		t.Fatal(err)
	}
	w.Close()
	awaitUp(t, output)
	_, _ = io.ReadAll(output)
}

func TestNothingOutlivesTheContext(t *testing.T) {
	t.Parallel()
	output, w := pipe(t)
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("enough")
	go func() {
		awaitUp(t, output)
		cancel(cause)
	}()
	command := Shell(stubborn() + "; wait")
	command.Stdout = w
	if err := Run(ctx, command); !errors.Is(err, cause) {
		t.Fatalf("got %v", err)
	}
	w.Close()
	_, _ = io.ReadAll(output)
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	if os.Getenv("BE_THE_PARENT") != "" {
		command := Shell(stubborn() + "; wait")
		command.Stdout = os.Stdout
		t.Fatal(Run(t.Context(), command))
	}
	t.Parallel()
	output, w := pipe(t)
	parent := exec.Command(os.Args[0], "-test.run="+t.Name())
	parent.Env, parent.Stdout = append(os.Environ(), "BE_THE_PARENT=1"), w
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	w.Close()
	awaitUp(t, output)
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait()
	_, _ = io.ReadAll(output)
}
