package main

import (
	"fmt"
	"net/url"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/daemon"
	"github.com/signalbox-mcp/signalbox/internal/web"
)

func init() { commands = append(commands, uiCommand) }

// temporalPage is the name under which the daemon serves Temporal's UI.
const temporalPage = "temporal"

func uiCommand(a *app) *cobra.Command {
	var printOnly bool
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Open Temporal's web UI",
		Long:  "Open Temporal's web UI through a link that works once, within ten minutes.",
		Example: `  signalbox ui
  signalbox ui --print`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, cfg, err := a.settings()
			if err != nil {
				return err
			}
			link := daemon.NewLink(dir, cfg)
			defer link.Close()
			state, err := link.State(cmd.Context())
			if err != nil {
				return err
			}
			target := temporalPage + "/namespaces/" + url.PathEscape(state.Temporal.Namespace) + "/workflows"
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
	return cmd
}
