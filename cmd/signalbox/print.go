package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/models"
)

// printField prints one labelled line, or nothing for an empty value.
func printField(w io.Writer, label, value string) {
	if value != "" {
		terminal.Printf(w, "  %s %s\n", terminal.Dim(fmt.Sprintf("%-9s", label)), strings.ReplaceAll(terminal.Safe(value), "\n", "\n            "))
	}
}

// painted colours a status by what it means for the reader.
func painted[S ~string](status S) string {
	switch text := string(status); text {
	case "completed", "complete", "approved", "passed":
		return terminal.Good(text)
	case "failed", "blocked", "rejected":
		return terminal.Bad(text)
	case "awaiting-approval", "awaiting-consent", "paused", "dormant", "decomposition-required":
		return terminal.Warn(text)
	case "pending", "skipped", "cancelled", "abandoned":
		return terminal.Dim(text)
	default:
		return text
	}
}

func printWorkItem(w io.Writer, item *models.WorkItem) {
	if item == nil {
		return
	}
	terminal.Printf(w, "\n%s %s\n", terminal.Bold(terminal.Safe(item.PhaseID)), painted(item.Status))
	printField(w, "do", item.Objective)
	printField(w, "part of", item.ItemObjective)
	printField(w, "in", item.WorkspaceRoot)
	printField(w, "skill", item.PrimarySkillID)
	printField(w, "support", strings.Join(item.SupportSkillIDs, ", "))
	printField(w, "read", strings.Join(item.SkillPaths, "\n"))
	printField(w, "missing", strings.Join(item.UnavailableSkillIDs, ", "))
	printField(w, "or", strings.Join(item.AlternativeSkillIDs, ", "))
	for _, note := range item.Notes {
		printField(w, "note", note.From+": "+note.Text)
	}
	printField(w, "notice", item.Notice)
	switch {
	case item.Status == models.AwaitingApproval:
		printField(w, "approve", models.ApproveCommand(models.PhaseWorkflowID(item.RunID, item.PhaseID)))
	case item.ExitGate == "":
		printField(w, "then", "signalbox plan --run "+item.RunID+" --file tasks.md")
	default:
		printField(w, "then", shellquote.Join("signalbox", "gate", item.RunID, item.PhaseID))
	}
}

func printStanding(w io.Writer, standing *router.GoalStanding) {
	if standing == nil || standing.PlanRevision == 0 {
		return
	}
	printField(w, "progress", fmt.Sprintf("%s (plan revision %d)", progressText(standing.Progress), standing.PlanRevision))
	if candidate := standing.Candidate; candidate != nil {
		printField(w, "blocked", strings.Join(candidate.BlockedBy, "\n"))
	}
}

func progressText(p models.Progress) string {
	text := fmt.Sprintf("%d of %d complete", p.Completed, p.Total)
	if p.Active > 0 {
		text += fmt.Sprintf(", %d active", p.Active)
	}
	if p.Failed > 0 {
		text += fmt.Sprintf(", %d failed", p.Failed)
	}
	return text
}

func printDiff(w io.Writer, diff *models.Diff) {
	if diff == nil {
		return
	}
	if diff.Empty() {
		printField(w, "changes", "none")
	}
	printField(w, "added", strings.Join(diff.Added, ", "))
	printField(w, "removed", strings.Join(diff.Removed, ", "))
	printField(w, "changed", strings.Join(diff.Changed, ", "))
	printField(w, "retried", strings.Join(diff.Retried, ", "))
	printField(w, "kept done", strings.Join(diff.Kept, ", "))
}

func printChecks(w io.Writer, checks []models.CheckResult) {
	for _, check := range checks {
		printField(w, "check", checkText(check))
		if !check.Passed {
			printField(w, "output", strings.TrimSpace(check.Tail))
			printField(w, "log", check.LogPath)
		}
	}
}

func checkText(check models.CheckResult) string {
	if check.Cause != "" {
		return check.ID + ": " + check.Cause
	}
	return fmt.Sprintf("%s exited with %d after %s", check.ID, check.ExitStatus, time.Duration(check.DurationMS)*time.Millisecond)
}

func printRuns(w io.Writer, runs []router.RunSummary) {
	if len(runs) == 0 {
		fmt.Fprintln(w, `No runs here. Start one with: signalbox plan "…"`)
	}
	for _, run := range runs {
		standing := painted(run.RunStatus)
		if run.PhaseID != "" {
			standing += " in " + terminal.Safe(run.PhaseID)
		}
		terminal.Printf(w, "%s  %s, %s  %s\n  %s\n", terminal.Bold(run.RunID), run.Envelope, standing,
			terminal.Dim(run.UpdatedAt.Local().Format("2006-01-02 15:04")+" "+terminal.Safe(run.Workspace)), terminal.Safe(run.Objective))
	}
}
