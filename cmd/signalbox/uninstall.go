package main

import (
	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/host"
)

func uninstallCommand(a *app) *cobra.Command {
	var flags hostFlags
	cmd := &cobra.Command{
		Use:     "uninstall claude|codex|cursor|gemini|vscode",
		Short:   "Remove Signalbox from an agent host",
		Long:    "Remove the server, the skill and the hooks that install added. Runs and settings stay in the data directory.",
		Example: "  signalbox uninstall claude\n  signalbox uninstall codex --project --dry-run",
		RunE: func(cmd *cobra.Command, args []string) error {
			target, err := flags.target(args)
			if err != nil {
				return err
			}
			dir, err := a.dataDir()
			if err != nil {
				return err
			}
			changes, err := host.Uninstall(target, dir)
			if err != nil {
				return err
			}
			return flags.apply(cmd.OutOrStdout(), changes, "Not installed.", "Uninstalled.")
		},
	}
	flags.add(cmd)
	return cmd
}
