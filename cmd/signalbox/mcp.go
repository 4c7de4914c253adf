package main

import (
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/mcpserver"
)

func mcpCommand(a *app) *cobra.Command {
	var tools string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve MCP on standard input and output",
		Long: `Serve MCP on standard input and output. An agent host starts one for each window.
It starts the daemon if none runs, and exits when its input closes.`,
		Example: `  claude mcp add signalbox -- signalbox mcp
  signalbox mcp --tools core`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if tools != "all" && tools != "core" {
				return fmt.Errorf(`--tools is %q: use "all" or "core"`, tools)
			}
			service, person, err := a.service()
			if err != nil {
				return err
			}
			defer service.Close()
			return mcpserver.Serve(cmd.Context(), mcpserver.Options{
				Service:  service,
				Caller:   router.Caller{StartDir: person.StartDir, Window: router.ThisWindow(), Conversation: os.Getenv("CLAUDE_CODE_SESSION_ID")},
				CoreOnly: tools == "core",
				Log:      slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)),
			}, cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&tools, "tools", "all", `"all", or "core" for the seven tools of the work loop`)
	return cmd
}
