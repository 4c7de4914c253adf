package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/memory"
	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
)

func memoryStatusCommand(a *app) *cobra.Command {
	var args router.MemoryArgs
	return addMemoryFlags(&cobra.Command{
		Use:     "status",
		Short:   "Explain the effective mode, and how far each pattern is from its threshold",
		Example: "  signalbox memory status",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(a, cmd, (*router.Service).MemoryStatus, args, printMemoryStatus)
		},
	}, &args)
}

func printMode(w io.Writer, mode memory.Mode, reasons []memory.Reason) {
	terminal.Printf(w, "Memory is %s. %s\n", terminal.Bold(string(mode)), modeMeanings[mode])
	for _, reason := range reasons {
		printField(w, "because", fmt.Sprintf("%s (%s)", reason.Advice(), reason))
	}
}

func printMemoryStatus(w io.Writer, s router.MemoryStatusResult) {
	printMode(w, s.Mode, s.Reasons)
	if s.WorkspaceMode != "" {
		printField(w, "policies", fmt.Sprintf("personal %s, workspace %s", s.Ceiling, s.WorkspaceMode))
	}
	printField(w, "problem", s.Problem)
	if s.StoreExists {
		printField(w, "stored", fmt.Sprintf("runs: %d; usable as evidence here: %d", s.Observations, s.Eligible))
	}
	if s.PastRetention > 0 {
		printField(w, "deleted", fmt.Sprintf("runs past retention: %d", s.PastRetention))
	}
	if !s.LastPass.IsZero() {
		printField(w, "last pass", s.LastPass.Local().Format(time.DateTime))
	}
	for _, r := range s.Revisions {
		printField(w, "wrote", fmt.Sprintf("%s  %s  %s, %s", r.ID, r.At.Local().Format(time.DateTime), r.Cause, r.Source))
	}
	if s.Proposed > 0 {
		printField(w, "to review", fmt.Sprintf("%d, with `signalbox memory review`", s.Proposed))
	}
	for _, pattern := range s.Patterns {
		terminal.Printf(w, "\n")
		printPattern(w, pattern)
	}
	if more := s.PatternCount - len(s.Patterns); more > 0 {
		terminal.Printf(w, "\nPatterns not shown: %d.\n", more)
	}
}

func printPattern(w io.Writer, p memory.Pattern) {
	terminal.Printf(w, "%s: %s\n", terminal.Bold(terminal.Safe(p.Requests)), terminal.Safe(p.Route))
	printEvidence(w, p)
}

func printEvidence(w io.Writer, p memory.Pattern) {
	m := p.Metrics
	printField(w, "evidence", fmt.Sprintf("%s: runs %d, days %d, success %.0f%%, corrected %.0f%%, consistent %.0f%%",
		p.Confidence, m.Runs, m.Days, 100*m.SuccessRate, 100*m.CorrectionRate, 100*m.Consistency))
	if goal := "to be proposed: "; len(p.Needs) > 0 {
		if p.Confidence == memory.Medium {
			goal = "for high confidence: "
		}
		printField(w, "short", goal+strings.Join(p.Needs, "; "))
	}
}

func memoryCandidatesCommand(a *app) *cobra.Command {
	var args router.CandidatesArgs
	cmd := &cobra.Command{
		Use:     "candidates",
		Short:   "List the habits that have enough evidence to become rules",
		Example: "  signalbox memory candidates\n  signalbox memory candidates --status rejected",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(a, cmd, (*router.Service).Candidates, args, printCandidates)
		},
	}
	cmd.Flags().StringVar((*string)(&args.Status), "status", "", "proposed, suppressed, applied, rejected or expired (default: the first two)")
	return addMemoryFlags(cmd, &args.MemoryArgs)
}

func printCandidates(w io.Writer, listing router.CandidatesResult) {
	if len(listing.Candidates) == 0 {
		printMode(w, listing.Mode, listing.Reasons)
		terminal.Printf(w, "No candidates. `signalbox memory status` shows what is on its way.\n")
	}
	for _, c := range listing.Candidates {
		printPattern(w, c.Pattern)
		printField(w, string(c.Status), c.ID+" for "+string(c.Target))
		printField(w, "conflicts", strings.Join(c.Conflicts, ", "))
	}
}
