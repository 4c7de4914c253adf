package main

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
)

func showTemporalEnv(a *app, cmd *cobra.Command) error {
	_, state, err := a.startedDaemon(cmd.Context())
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
