// Package process runs a program so that nothing it starts outlives it, its
// deadline or Signalbox, even when Signalbox is killed.
//
// Windows does this with a job object. Elsewhere the program runs under a
// supervisor, a second copy of our own binary. On macOS a process that leaves
// both its parent and its process group escapes; on Linux none does.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"
)

// drainTime bounds the wait for output pipes that an escaped process holds open.
const drainTime = 2 * time.Second

// Command is a program to run.
type Command struct {
	// Args starts with the program's absolute path.
	Args []string
	Dir  string
	// Env overrides variables of this process's environment, as "NAME=value".
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// windowsLine replaces Args for cmd.exe, which has quoting rules of its own.
	windowsLine string
}

// ExitError says that the program ran and failed.
type ExitError struct {
	// Status is -1 when a signal ended the program.
	Status int
	Signal string
}

func (e *ExitError) Error() string {
	if e.Signal != "" {
		return "ended by signal: " + e.Signal
	}
	return fmt.Sprintf("exit status %d", e.Status)
}

// Run waits for the program, then ends whatever it left running. The error is an
// *ExitError if it failed, ctx's cause if ctx ended it, and otherwise says why it could not start.
func Run(ctx context.Context, c Command) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	cmd := &exec.Cmd{
		Path: c.Args[0], Args: c.Args, Dir: c.Dir,
		Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr, WaitDelay: drainTime,
	}
	cmd.Env = append(cmd.Environ(), c.Env...)
	err := runTree(ctx, cmd, c.windowsLine)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}
