package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/router"
)

func forgetCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "forget RUN",
		Short:             "Delete a run, its children and their history",
		Example:           "  signalbox forget run-k3v9q2x7ab",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			return ask(a, cmd, (*router.Service).Forget, args[0], func(w io.Writer, forgotten router.Forgotten) {
				fmt.Fprintf(w, "%s is forgotten.\n", forgotten.RunID)
			})
		},
	}
	addJSONFlag(cmd)
	return cmd
}
