package main

import (
	"context"
	"fmt"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/board"
	"github.com/signalbox-mcp/signalbox/internal/daemon"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/web"
	"github.com/signalbox-mcp/signalbox/internal/workspace"
)

// temporalPage is the name under which the daemon serves Temporal's UI.
const temporalPage = "temporal"

func uiCommand(a *app) *cobra.Command {
	var printOnly, toBoard bool
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Open Temporal's web UI or the board",
		Long: `Open Temporal's web UI through a link that works once, within ten minutes.
The board, with this workspace's runs and the decisions that wait for you, is one click from there.`,
		Example: `  signalbox ui
  signalbox ui --board
  signalbox ui --print`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, state, err := a.startedDaemon(cmd.Context())
			if err != nil {
				return err
			}
			target := workflowsPage(state.Temporal.Namespace)
			if toBoard {
				start, err := workspace.Canonical("")
				if err != nil {
					return err
				}
				root, _ := workspace.Default(start)
				target = boardPage + "/" + board.RunsOf(root)
			}
			address, err := web.Link(dir, state.Web, target)
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), address)
			if printOnly {
				return nil
			}
			launcher, err := web.Launcher(dir, address)
			if err != nil {
				return err
			}
			browser.Stdout, browser.Stderr = nil, nil
			if err := browser.OpenFile(launcher); err != nil {
				fmt.Fprintf(cmd.ErrOrStderr(), "Open that link yourself; no browser started: %v\n", err)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "only print the link")
	cmd.Flags().BoolVar(&toBoard, "board", false, "open the board instead")
	return cmd
}

// startedDaemon describes the data directory's daemon, starting one if none runs.
func (a *app) startedDaemon(ctx context.Context) (datadir.Dir, daemon.State, error) {
	dir, cfg, err := a.settings()
	if err != nil {
		return dir, daemon.State{}, err
	}
	link := daemon.NewLink(dir, cfg)
	defer link.Close()
	state, err := link.State(ctx)
	return dir, state, err
}
