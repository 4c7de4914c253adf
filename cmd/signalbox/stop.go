package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/daemon"
)

func stopCommand(a *app) *cobra.Command {
	var leave bool
	cmd := &cobra.Command{
		Use:   "stop",
		Short: "Stop the daemon",
		Long: `Stop the daemon now. Runs stay as they are, and the next command that needs the daemon starts it again.
A check that was running starts over then.`,
		Example: "  signalbox stop",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := a.dataDir()
			if err != nil {
				return err
			}
			pid, err := daemon.Stop(cmd.Context(), dir)
			if err != nil {
				return err
			}
			if pid == 0 {
				fmt.Fprintln(cmd.OutOrStdout(), "No daemon is running.")
			} else {
				fmt.Fprintf(cmd.OutOrStdout(), "Stopped the daemon (pid %d).\n", pid)
			}
			if leave {
				return daemon.LeaveOpenRuns(dir)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&leave, "leave-open-runs", false, "let the next daemon switch to another Temporal, leaving the open runs on this one")
	return cmd
}
