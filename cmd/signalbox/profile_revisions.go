package main

import (
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/models"
)

func profileRevisionsCommand(a *app) *cobra.Command {
	type listing struct {
		Revisions []profile.Revision `json:"revisions"`
	}
	cmd := &cobra.Command{
		Use:     "revisions",
		Short:   "List what Signalbox has written to the profiles that apply here",
		Example: "  signalbox profile revisions",
		Args:    cobra.NoArgs,
	}
	return inWorkspace(a, cmd, func(dir datadir.Dir, site models.Site, _ []string) error {
		revisions, err := profile.Revisions(dir, site.Workspace)
		if err != nil {
			return err
		}
		return show(cmd, listing{profile.WithoutTexts(revisions)}, func(w io.Writer, _ listing) {
			if len(revisions) == 0 {
				terminal.Printf(w, "Signalbox has written no profile.\n")
			}
			for _, revision := range revisions {
				printRevision(w, revision)
			}
		})
	})
}

func printRevision(w io.Writer, r profile.Revision) {
	terminal.Printf(w, "%s  %s  %s, %s #%d\n", terminal.Bold(terminal.Safe(r.ID)), r.At.Local().Format(time.DateTime), r.Cause, r.Source, r.Number)
	if r.Cause == profile.Found && len(r.Changes) == 0 {
		terminal.Printf(w, "  %s\n", terminal.Dim("the state before the next revision"))
	}
	printChanges(w, r.Changes)
}

func printChanges(w io.Writer, changes []profile.Change) {
	for _, change := range changes {
		name := ""
		if change.RuleID != "" {
			name = change.RuleID + ": "
		}
		if change.Before != "" {
			terminal.Printf(w, "  %s\n", terminal.Bad(terminal.Safe("- "+name+change.Before)))
		}
		if change.After != "" {
			terminal.Printf(w, "  %s\n", terminal.Good(terminal.Safe("+ "+name+change.After)))
		}
	}
}

func profileDiffCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "diff [REVISION [REVISION]]",
		Short:   "Show what a revision changed, or how two differ (default: the latest)",
		Example: "  signalbox profile diff\n  signalbox profile diff revision:4be0c1d2a9f3 revision:90aa17c4e5b8",
		Args:    cobra.MaximumNArgs(2),
	}
	return inWorkspace(a, cmd, func(dir datadir.Dir, site models.Site, args []string) error {
		difference, err := profile.Compare(dir, site.Workspace, args...)
		if err != nil {
			return err
		}
		return show(cmd, difference, func(w io.Writer, d profile.Difference) {
			if d.JSON == "" {
				terminal.Printf(w, "No difference.\n")
				return
			}
			printChanges(w, d.Changes)
			terminal.Printf(w, "\n")
			for line := range strings.SplitSeq(strings.TrimSuffix(terminal.Safe(d.JSON), "\n"), "\n") {
				switch {
				case strings.HasPrefix(line, "+"):
					line = terminal.Good(line)
				case strings.HasPrefix(line, "-"):
					line = terminal.Bad(line)
				}
				terminal.Printf(w, "%s\n", line)
			}
		})
	})
}
