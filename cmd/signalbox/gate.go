package main

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/models"
)

func gateCommand(a *app) *cobra.Command {
	var args models.GateArgs
	var failed, passed bool
	cmd := &cobra.Command{
		Use:   "gate [RUN [PHASE]]",
		Short: "Evaluate a phase's exit gate",
		Long: `Evaluate a phase's exit gate, by default that of the current phase of the workspace's run.
It waits for trusted checks, and exits non-zero if the gate fails.`,
		Example: `  signalbox gate --notes "Orders are paged by cursor"
  signalbox gate run-k3v9q2x7ab verify --failed --outcome "2 tests fail"`,
		Args:              cobra.MaximumNArgs(2),
		ValidArgsFunction: a.completeRuns,
		RunE: func(cmd *cobra.Command, positional []string) error {
			if args.RunID = optionalArg(positional); len(positional) > 1 {
				args.PhaseID = positional[1]
			}
			if failed {
				args.Succeeded = new(false)
			}
			err := ask(a, cmd, func(service *router.Service, ctx context.Context, caller router.Caller, args models.GateArgs) (router.GateResult, error) {
				result, err := service.GateToEnd(ctx, caller, args)
				passed = result.Passed
				return result, err
			}, args, printGate)
			if err == nil && !passed {
				return errors.New("the gate did not pass")
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&args.CheckIDs, "check", nil, "the IDs to submit (default: the phase's exit gate)")
	flags.BoolVar(&failed, "failed", false, "report that the work did not succeed")
	flags.StringVar(&args.ReportedOutcome, "outcome", "", "what you saw")
	flags.StringVar(&args.Notes, "notes", "", "what later phases should know")
	flags.StringVar(&args.Claimant, "claimant", "", "your name in a goal")
	addJSONFlag(cmd)
	return cmd
}

func printGate(w io.Writer, gate router.GateResult) {
	verdict := "failed"
	if gate.Passed {
		verdict = "passed"
	}
	remark := ""
	switch {
	case gate.Replayed:
		remark = " (earlier)"
	case gate.Passed && gate.EvidenceClass == models.ReportedEvidence:
		remark = " (unchecked: no trusted check ran)"
	}
	terminal.Printf(w, "Gate %s%s. The run is %s.\n", painted(verdict), terminal.Dim(remark), painted(gate.RunStatus))
	printField(w, "failures", strings.Join(gate.Failures, ", "))
	printChecks(w, gate.Checks)
	printStanding(w, gate.GoalStanding)
	printField(w, "notice", gate.Notice)
	if gate.Passed {
		printWorkItem(w, gate.WorkItem)
	}
}
