//go:build linux || darwin

package process

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

func runTree(ctx context.Context, cmd *exec.Cmd, _ string) error {
	self, err := executable()
	if err != nil {
		return err
	}
	// The kernel closes the lifeline when this process dies, however it dies.
	theirLifeline, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	defer lifeline.Close()
	defer theirLifeline.Close()
	reports, theirReports, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reports.Close()

	cmd.Path, cmd.Args = self, append([]string{supervisorName}, cmd.Args...)
	cmd.ExtraFiles = []*os.File{theirLifeline, theirReports}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Start()
	theirReports.Close()
	if err != nil {
		return fmt.Errorf("in %s: %w", cmd.Dir, errors.Unwrap(err))
	}
	defer context.AfterFunc(ctx, func() { lifeline.Close() })()
	waitErr := cmd.Wait()

	var ending report
	switch err := json.NewDecoder(reports).Decode(&ending); {
	case err != nil:
		return &ExitError{Status: -1, Signal: "its supervisor was killed"}
	case ending.StartError != "":
		return errors.New(ending.StartError)
	case ending.Exit != nil:
		return ending.Exit
	}
	return waitErr
}
