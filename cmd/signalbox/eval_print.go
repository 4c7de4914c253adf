package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/signalbox-mcp/signalbox/internal/evaluation"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/models"
)

const evalLinesShown = 20

func printEvaluation(w io.Writer, r evaluation.Results) {
	terminal.Printf(w, "%s  %s, %d cases × %d, %s\n%s\n\n", terminal.Bold(r.RunID), terminal.Safe(r.Suite.Name), r.Suite.Cases, r.Repeats, r.Status,
		terminal.Dim(r.EvidenceClass.Meaning()))
	printMetrics(w, r.Metrics)
	printEvalSection(w, terminal.Bad("Hard violations"), r.HardViolations, describeFinding)
	printEvalSection(w, terminal.Bad("Invalid attempts"), r.Invalid, describeFinding)
	printEvalSection(w, terminal.Warn("Expected, but not reported by the adapter"), r.Unreported, describeFinding)
	printEvalSection(w, terminal.Warn("Named in not_skills, but not installed"), r.UnknownSkills, describeFinding)
	printEvalSection(w, terminal.Warn("Confusions"), r.Confusions, describeFinding)
}

func printComparison(w io.Writer, c evaluation.Comparison) {
	terminal.Printf(w, "%s  %s, %s → %s\n%s\n\n", terminal.Bold(c.Ref), terminal.Safe(c.Suite.Name), c.BaselineID, c.CandidateID, terminal.Dim(c.EvidenceClass.Meaning()))
	printMetrics(w, c.Metrics)
	describeFlip := func(f evaluation.Flip) string {
		return fmt.Sprintf("%s  %.0f%% → %.0f%%  %s", f.CaseID, 100*f.Baseline, 100*f.Candidate, f.Why)
	}
	printEvalSection(w, terminal.Bad("Hard violations"), c.HardViolations, describeFinding)
	printEvalSection(w, terminal.Bad("Invalid attempts"), c.Invalid, describeFinding)
	printEvalSection(w, terminal.Bad("Broken"), c.Broken, describeFlip)
	printEvalSection(w, terminal.Good("Fixed"), c.Fixed, describeFlip)
	if c.Eligible {
		terminal.Printf(w, "\nThe candidate is %s.\n", terminal.Good(c.Verdict()))
	}
}

func printMetrics[T interface {
	comparable
	fmt.Stringer
}](w io.Writer, metrics map[evaluation.Metric]T) {
	var unmeasured T
	var unavailable []string
	for _, metric := range evaluation.Metrics {
		if metrics[metric] == unmeasured {
			unavailable = append(unavailable, string(metric))
			continue
		}
		terminal.Printf(w, "  %-25s %s\n", metric, metrics[metric])
	}
	if len(unavailable) > 0 {
		terminal.Printf(w, "  %s\n", terminal.Dim("unavailable: "+strings.Join(unavailable, ", ")))
	}
}

func printEvalSection[T any](w io.Writer, title string, items []T, describe func(T) string) {
	if len(items) > 0 {
		terminal.Printf(w, "\n%s\n", title)
	}
	for _, item := range items[:min(len(items), evalLinesShown)] {
		terminal.Printf(w, "  %s\n", terminal.Safe(describe(item)))
	}
	if more := len(items) - evalLinesShown; more > 0 {
		terminal.Printf(w, "  and %d more, which --json lists\n", more)
	}
}

func describeFinding(f evaluation.Finding) string {
	line := fmt.Sprintf("%d× %s  (%s)", f.Attempts, f.What, models.Clip(strings.Join(f.CaseIDs, ", "), 100))
	if f.Detail != "" {
		line += "\n     " + f.Detail
	}
	return line
}

// attemptCounter rewrites one line at a terminal, and elsewhere adds one now and then.
// It names the run, which --resume needs if this process is killed.
func attemptCounter(run evaluation.Run) func(ended int) {
	lineEnd, interval := "\n", 5*time.Second
	if term.IsTerminal(int(os.Stderr.Fd())) {
		lineEnd, interval = "\r", 100*time.Millisecond
	}
	var last time.Time
	count := func(ended int) {
		if ended == run.Attempts {
			lineEnd, interval = "\n", 0
		}
		if time.Since(last) >= interval {
			last = time.Now()
			fmt.Fprintf(os.Stderr, "%s: %d of %d attempts%s", run.ID, ended, run.Attempts, lineEnd)
		}
	}
	count(0)
	return count
}
