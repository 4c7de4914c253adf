package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/demo"
)

func demoCommand(*app) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch a three-phase run survive a crash",
		Long: `Drive a three-phase run through a real MCP client in a temporary workspace, kill the daemon
halfway, resume and finish. It touches none of your files or settings and leaves nothing behind.`,
		Example: "  signalbox demo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			binary, err := os.Executable()
			if err != nil {
				return err
			}
			return demo.Run(cmd.Context(), binary, cmd.OutOrStdout())
		},
	}
}
