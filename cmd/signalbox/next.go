package main

import (
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
)

func nextCommand(a *app) *cobra.Command {
	var args router.NextArgs
	var wait time.Duration
	cmd := &cobra.Command{
		Use:   "next [RUN]",
		Short: "Show what to work on now",
		Example: `  signalbox next
  signalbox next run-k3v9q2x7ab --claimant me --wait 1m`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(cmd *cobra.Command, positional []string) error {
			args.RunID, args.WaitSeconds = optionalArg(positional), wait.Seconds()
			return ask(a, cmd, (*router.Service).Next, args, printNext)
		},
	}
	cmd.Flags().StringVar(&args.Claimant, "claimant", "", "claim a goal's item under this name")
	cmd.Flags().DurationVar(&wait, "wait", 0, "wait this long for a decision or a ready item")
	cmd.Flags().StringVar(&args.WorkspaceRoot, "workspace-root", "", "the workspace (default: this git checkout)")
	addJSONFlag(cmd)
	return cmd
}

func printNext(w io.Writer, next router.NextResult) {
	if next.RunID == "" {
		printRuns(w, next.Runs)
		return
	}
	terminal.Printf(w, "%s  %s, %s\n", terminal.Bold(next.RunID), painted(next.RunStatus), painted(next.Status))
	printField(w, "objective", next.Objective)
	printField(w, "phases", strings.Join(next.Phases, " → "))
	printStanding(w, next.GoalStanding)
	printField(w, "reason", next.Reason)
	printField(w, "notice", next.Notice)
	if next.Status == router.AwaitingConsent {
		printField(w, "waiting", waitText(*next.Wait))
	}
	printWorkItem(w, next.WorkItem)
	if failure := next.LastGateFailure; failure != nil {
		printField(w, "last gate", strings.Join(failure.Failures, ", "))
		printField(w, "reported", failure.Outcome)
		printChecks(w, failure.Checks)
	}
}
