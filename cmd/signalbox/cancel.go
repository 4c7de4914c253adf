package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/models"
)

func cancelCommand(a *app) *cobra.Command {
	args := models.EventArgs{Observation: models.Observation{Transition: models.Cancel}}
	cmd := &cobra.Command{
		Use:               "cancel RUN",
		Short:             "End a run, keeping its record",
		Example:           `  signalbox cancel run-k3v9q2x7ab --reason "Superseded"`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(cmd *cobra.Command, positional []string) error {
			args.RunID = positional[0]
			return ask(a, cmd, (*router.Service).Event, args, func(w io.Writer, _ router.EventResult) {
				fmt.Fprintf(w, "%s is cancelled.\n", args.RunID)
			})
		},
	}
	cmd.Flags().StringVar(&args.Reason, "reason", "cancelled from the command line", "why")
	addJSONFlag(cmd)
	return cmd
}
