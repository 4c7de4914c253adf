package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/host/hook"
	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/models"
)

// hookPatience is the longest that a hook keeps the user waiting.
const hookPatience = 4 * time.Second

func hookCommand(a *app) *cobra.Command {
	// Hosts take status 2, with which our other commands fail, as an order to block the user.
	misused := func(cmd *cobra.Command, err error) error {
		cmd.PrintErrln("signalbox hook:", terminal.Safe(err.Error()))
		os.Exit(1)
		return nil
	}
	cmd := &cobra.Command{
		Use:   "hook claude|codex|cursor|gemini|vscode",
		Short: "Answer one hook event from an agent host",
		Long: `Read an event from standard input and print the reply, if there is one. Hosts run this once
install has registered it. It starts no daemon, and a failure never blocks the host.`,
		Example: `  echo '{"hook_event_name":"SessionStart","session_id":"1","cwd":"."}' | signalbox hook claude`,
		RunE: func(cmd *cobra.Command, args []string) error {
			host := models.Host(strings.Join(args, " "))
			if !slices.Contains(models.Hosts, host) {
				return misused(cmd, fmt.Errorf("%q is not one of %v", host, models.Hosts))
			}
			ctx, cancel := context.WithTimeoutCause(cmd.Context(), hookPatience, errors.New("gave up after "+hookPatience.String()))
			defer cancel()
			done := make(chan error, 1)
			go func() { done <- a.answerHook(ctx, host, cmd.InOrStdin(), cmd.OutOrStdout()) }()
			var err error
			select {
			case err = <-done:
			case <-ctx.Done():
				err = context.Cause(ctx)
			}
			if err != nil {
				cmd.PrintErrln("signalbox hook:", terminal.Safe(err.Error()))
			}
			return nil
		},
	}
	cmd.SetFlagErrorFunc(misused)
	return cmd
}

func (a *app) answerHook(ctx context.Context, host models.Host, in io.Reader, out io.Writer) (err error) {
	// A panic, too, would end with status 2.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	event, err := hook.Read(host, in)
	if err != nil || event.Kind == "" {
		return err
	}
	dir, cfg, err := a.settings()
	if err != nil {
		return err
	}
	service := router.New(dir, cfg)
	defer service.Close()
	text, err := service.Hook(ctx, event)
	if err == nil {
		_, err = out.Write(event.Reply(text))
	}
	return err
}
