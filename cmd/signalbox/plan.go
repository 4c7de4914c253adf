package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/checklist"
	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/internal/textfile"
	"github.com/signalbox-mcp/signalbox/models"
)

func planCommand(a *app) *cobra.Command {
	var args router.PlanArgs
	var file string
	var phases []string
	cmd := &cobra.Command{
		Use:   "plan [OBJECTIVE]",
		Short: "Plan a request and start its run",
		Example: `  signalbox plan "Design the orders API, implement it, then verify it"
  signalbox plan --file tasks.md
  signalbox plan --file tasks.md --run run-k3v9q2x7ab   # steer that goal`,
		RunE: func(cmd *cobra.Command, words []string) error {
			args.Objective = strings.Join(words, " ")
			for _, name := range phases {
				args.Phases = append(args.Phases, models.PhaseRequest{PhaseID: name})
			}
			switch {
			case args.Mode != "" && !slices.Contains(models.Envelopes, args.Mode):
				return fmt.Errorf("--mode is %q: use one of %v", args.Mode, models.Envelopes)
			case !slices.Contains([]models.LockMode{"", models.LockUse, models.LockOnly, models.LockAll}, args.Semantics):
				return fmt.Errorf("--lock is %q: use one of use, only, all", args.Semantics)
			case file != "":
				if err := readChecklist(cmd, file, &args); err != nil {
					return err
				}
			case len(words) == 0:
				return errors.New("give an objective, or a checklist with --file")
			}
			return ask(a, cmd, (*router.Service).Plan, args, printPlan)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&file, "file", "f", "", "a Markdown checklist to run as a goal, or - for standard input")
	flags.StringVar(&args.RunID, "run", "", "replace this goal's graph with the checklist")
	flags.StringVar((*string)(&args.Mode), "mode", "", "single, phased or managed-goal")
	flags.StringSliceVar(&phases, "phases", nil, "name the phases yourself")
	flags.StringSliceVar(&args.SkillIDs, "skill", nil, "lock the run to this skill (repeatable)")
	flags.StringVar((*string)(&args.Semantics), "lock", "", "how the skills bind: use, only or all")
	flags.StringSliceVar(&args.Routing.Domains, "domain", nil, "a domain for profiles to match")
	flags.StringSliceVar(&args.Routing.Tags, "tag", nil, "a tag for profiles to match")
	flags.StringVar(&args.WorkspaceRoot, "workspace-root", "", "the workspace (default: this git checkout)")
	flags.StringVar(&args.IdempotencyKey, "idempotency-key", "", "make the command safe to repeat")
	flags.BoolVar(&args.NoMemory, "no-memory", false, "keep this run out of workflow memory")
	addJSONFlag(cmd)
	return cmd
}

func readChecklist(cmd *cobra.Command, file string, args *router.PlanArgs) error {
	var text string
	var err error
	if file == "-" {
		file = "standard input"
		text, err = textfile.ReadFrom(cmd.InOrStdin(), file, models.MaxRequestBytes)
	} else {
		text, err = textfile.Read(file, models.MaxRequestBytes)
	}
	if err != nil {
		return err
	}
	list, err := checklist.Parse(text)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	if len(list.Items) == 0 {
		return fmt.Errorf(`%s has no list: write each task as "- [ ] …"`, file)
	}
	args.Objective, args.WorkItems = cmp.Or(args.Objective, list.Title, "The tasks in "+filepath.Base(file)), router.ItemsOf(list)
	return nil
}

func printPlan(w io.Writer, plan router.PlanResult) {
	if plan.Decision.ExecutionKind == models.ControlQuery {
		fmt.Fprintln(w, "That reads as a question, so nothing was planned. To plan it as work, add --phases.")
		printRuns(w, plan.Runs)
		return
	}
	terminal.Printf(w, "%s  %s\n", terminal.Bold(plan.RunID), plan.Envelope)
	printField(w, "because", fmt.Sprintf("%s (%s)", strings.Join(plan.Decision.ReasonCodes, ", "), plan.Decision.Source))
	if len(plan.Phases) > 1 {
		printField(w, "phases", strings.Join(plan.Phases, " → "))
	}
	printField(w, "rule", plan.RuleID)
	printStanding(w, plan.GoalStanding)
	printDiff(w, plan.Diff)
	printField(w, "notice", plan.Notice)
	printWorkItem(w, plan.WorkItem)
}
