package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"charm.land/lipgloss/v2/tree"
	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/models"
)

func statusCommand(a *app) *cobra.Command {
	args := router.StatusArgs{Whole: true}
	var mermaid bool
	cmd := &cobra.Command{
		Use:   "status [RUN]",
		Short: "List the workspace's runs, or show one as a tree",
		Example: `  signalbox status
  signalbox status run-k3v9q2x7ab
  signalbox status run-k3v9q2x7ab --mermaid`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(cmd *cobra.Command, positional []string) error {
			args.RunID = optionalArg(positional)
			switch {
			case mermaid && args.RunID == "":
				return errors.New("--mermaid draws one run: name it")
			case mermaid:
				return ask(a, cmd, (*router.Service).Status, args, printMermaid)
			}
			return ask(a, cmd, (*router.Service).Status, args, printStatus)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&mermaid, "mermaid", false, "print the run's graph for Mermaid")
	flags.StringVar(&args.WorkItemID, "item", "", "show the phases of one of a goal's items")
	flags.IntVar(&args.PlanRevision, "revision", 0, "show an earlier plan of a goal, with its diff")
	flags.BoolVar(&args.Everywhere, "all", false, "list the runs of every workspace")
	flags.StringVar(&args.Cursor, "cursor", "", "continue a list that was cut")
	flags.StringVar(&args.WorkspaceRoot, "workspace-root", "", "the workspace (default: this git checkout)")
	addJSONFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("mermaid", "json")
	return cmd
}

func printStatus(w io.Writer, status router.Status) {
	if status.WorkflowID == "" {
		printRuns(w, status.Runs)
		if status.Cursor != "" {
			fmt.Fprintf(w, "More with --cursor %s\n", status.Cursor)
		}
		return
	}
	run := status.Runs[0]
	terminal.Printf(w, "%s  %s, %s\n", terminal.Bold(run.RunID), run.Envelope, painted(run.RunStatus))
	printField(w, "objective", models.Line(status.Objective, 400))
	printStanding(w, status.GoalStanding)
	printDiff(w, status.Diff)
	printField(w, "reason", status.Reason)
	printField(w, "notice", status.Notice)
	for _, wait := range status.Waits {
		printField(w, "waiting", waitText(wait))
	}

	root := tree.New()
	addItems(root, status)
	for _, phase := range status.Phases {
		root.Child(phaseTree(phase))
	}
	if root.Children().Length() > 0 {
		terminal.Printf(w, "\n%s\n", root)
	}
}

func phaseTree(phase router.PhaseStatus) *tree.Tree {
	branch := tree.Root(terminal.Bold(terminal.Safe(phase.PhaseID)) + "  " + painted(phase.Status))
	leaf := func(label, text, remark string) {
		if text != "" {
			branch.Child(terminal.Dim(label+" ") + terminal.Safe(models.Line(text, 300)) + remark)
		}
	}
	leaf("do", phase.Objective, "")
	leaf("skills", strings.Join(phase.PlannedSkillIDs, ", "), terminal.Dim(fmt.Sprintf(" (%s, %s)", phase.RouteSource, phase.ActivationStatus)))
	leaf("loaded", strings.Join(phase.ActualSkillIDs, ", "), "")
	leaf("missing", strings.Join(phase.UnavailableSkillIDs, ", "), "")
	if approval := phase.Approval; approval != nil && approval.Approved {
		leaf("approved", "via "+approval.DecidedVia, "")
	}
	for _, consent := range phase.Consents {
		leaf("consent", strings.TrimSpace(fmt.Sprintf("%s %s %s", strings.Join(consent.SupportSkillIDs, ", "), consent.Status, consent.DecidedVia)), "")
	}
	if evidence := phase.Evidence; evidence != nil {
		switch {
		case !evidence.Passed:
			leaf("gate", phase.ExitGate, " "+painted("failed")+": "+terminal.Safe(strings.Join(evidence.Failures, ", ")))
		case evidence.Unchecked:
			leaf("gate", phase.ExitGate, " "+painted("passed")+terminal.Warn(", unchecked"))
		default:
			leaf("gate", phase.ExitGate, " "+painted("passed"))
		}
		for _, check := range evidence.Checks {
			leaf("check", checkText(check), "")
		}
		if evidence.TreeChanged {
			branch.Child(terminal.Warn("the tree has changed since the checks ran"))
		}
	}
	leaf("notes", phase.Notes, "")
	leaf("reason", phase.Reason, "")
	return branch
}

// addItems groups a goal's items by milestone.
func addItems(root *tree.Tree, status router.Status) {
	branches := map[string]*tree.Tree{"": root}
	for _, milestone := range status.Milestones {
		if milestone.Name != "" {
			branches[milestone.Name] = tree.Root(terminal.Bold(terminal.Safe(milestone.Name)) + "  " + progressText(milestone.Progress))
		}
	}
	for _, item := range status.Items {
		branch := cmp.Or(branches[item.Milestone], root)
		if branch != root && branch.Children().Length() == 0 {
			root.Child(branch)
		}
		branch.Child(fmt.Sprintf("%s  %s  %s%s", terminal.Bold(terminal.Safe(item.ID)), painted(item.Status), terminal.Safe(item.Title), terminal.Dim(terminal.Safe(itemRemark(item)))))
	}
}

func itemRemark(item router.ItemStatus) string {
	holder := cmp.Or(item.Claimant, "an unnamed agent")
	switch {
	case item.Lapsed:
		return fmt.Sprintf(" (free to claim: the lease of %s ran out in %s)", holder, item.PhaseID)
	case item.Status == models.ItemActive:
		return fmt.Sprintf(" (held by %s in %s until %s)", holder, item.PhaseID, item.LeaseUntil.Local().Format(time.TimeOnly))
	case item.Status == models.ItemFailed:
		return " (" + item.Failure + ")"
	case item.Evidence == models.ReportedEvidence:
		return " (unchecked)"
	case item.Status == models.ItemCompleted:
		return " (" + string(item.Evidence) + ")"
	case len(item.DependsOn) > 0 && item.Status != models.ItemReady:
		return " (after " + models.Clip(strings.Join(item.DependsOn, ", "), 100) + ")"
	}
	return ""
}
