// Command signalbox is the MCP server, its daemon and the command line for both.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	_ "github.com/signalbox-mcp/signalbox/internal/heap" // puts off the first garbage collection
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/models"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second interrupt ends a command that is blocked on something other than ctx.
	context.AfterFunc(ctx, stop)
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		terminal.Printf(os.Stderr, "%s %s\n", terminal.Bad("signalbox:"), terminal.Safe(err.Error()))
		if refusal, ok := errors.AsType[*models.Refusal](err); ok && refusal.Fallback != "" {
			terminal.Printf(os.Stderr, "%s\n", terminal.Safe(refusal.Fallback))
		}
		os.Exit(2)
	}
}

func rootCommand() *cobra.Command {
	a := &app{}
	root := &cobra.Command{
		Use:   "signalbox",
		Short: "Plan, route and gate a coding agent's work, durably",
		Example: `  signalbox demo
  signalbox install claude
  signalbox plan "Design the orders API, implement it, then verify it"`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.dataDirFlag, "data-dir", "", "data directory (default $SIGNALBOX_DATA_DIR, else the platform's state directory)")
	flags.StringVar(&a.temporalAddress, "temporal-address", "", "host:port of an external Temporal, in place of the embedded one")
	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Set up", demoCommand(a), installCommand(a), uninstallCommand(a), trustCommand(a), doctorCommand(a), versionCommand(a))
	group("Work", planCommand(a), nextCommand(a), gateCommand(a), statusCommand(a), uiCommand(a),
		decideCommand(a, models.Approve, "Approve"), decideCommand(a, models.Reject, "Reject"), cancelCommand(a), forgetCommand(a))
	group("Routing", routeCommand(a), skillsCommand(a), profileCommand(a), memoryCommand(a), evalCommand(a))
	group("Processes", mcpCommand(a), hookCommand(a), serveCommand(a), stopCommand(a))
	return root
}
