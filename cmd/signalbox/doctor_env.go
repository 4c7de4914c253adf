package main

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/daemon"
)

func showTemporalEnv(a *app, cmd *cobra.Command) error {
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
	variables, err := state.Temporal.CLIVariables()
	if err != nil {
		return err
	}
	return show(cmd, variables, func(w io.Writer, variables map[string]string) {
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			fmt.Fprintf(w, "export %s=%s\n", name, shellquote.Join(variables[name]))
		}
	})
}
