package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/models"
)

func decideCommand(a *app, action, verb string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   action + " [ID]",
		Short: verb + " a waiting phase or a proposal of support",
		Long: verb + ` a phase that awaits approval, or a proposal of support. A rejected phase fails its run.
ID is the one that status shows, or that of a run with one decision waiting. Without one, list what is waiting.`,
		Example: fmt.Sprintf("  signalbox %[1]s\n  signalbox %[1]s run-k3v9q2x7ab/release", action),
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return ask(a, cmd, func(s *router.Service, ctx context.Context, _ router.Caller, _ string) ([]router.Wait, error) {
					waits, err := s.Waits(ctx)
					return append([]router.Wait{}, waits...), err
				}, "", printWaits)
			}
			return ask(a, cmd, func(s *router.Service, ctx context.Context, caller router.Caller, id string) (router.Decided, error) {
				return s.Decide(ctx, caller, id, action, models.ViaCLI)
			}, args[0], func(w io.Writer, decided router.Decided) {
				terminal.Printf(w, "%s is %s.\n", terminal.Safe(decided.ID), painted(decided.Status))
			})
		},
	}
	addJSONFlag(cmd)
	return cmd
}

func printWaits(w io.Writer, waits []router.Wait) {
	if len(waits) == 0 {
		fmt.Fprintln(w, "Nothing is waiting for a decision.")
	}
	for _, wait := range waits {
		printField(w, wait.Kind, waitText(wait))
	}
}

func waitText(wait router.Wait) string {
	what := fmt.Sprintf("phase %s: %s", wait.PhaseID, wait.Objective)
	if wait.ProposalID != "" {
		what = fmt.Sprintf("use %s in phase %s (about %d tokens): %s", strings.Join(wait.SupportSkillIDs, ", "), wait.PhaseID, wait.ContextTokens, models.Line(wait.Purpose, 300))
	}
	return what + "\n" + models.ApproveCommand(wait.ID)
}
