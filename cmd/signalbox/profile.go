package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/models"
)

func profileCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "profile",
		Short:   "Check, install and try routing profiles, and undo changes to them",
		Example: "  signalbox profile lint .signalbox/profile.json\n  signalbox profile preview --explain \"Add an orders API\"",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(profileValidateCommand(), profileLintCommand(), profileSchemaCommand(), profileInstallCommand(a), profileListCommand(a),
		profilePreviewCommand(a), profileRevisionsCommand(a), profileDiffCommand(a), profileRollbackCommand(a))
	return cmd
}

// profileSummary describes one profile file.
type profileSummary struct {
	Status  string             `json:"status"`
	Path    string             `json:"path"`
	Source  models.RouteSource `json:"route_source,omitempty"`
	ID      string             `json:"profile_id,omitempty"`
	Digest  string             `json:"profile_digest,omitempty"`
	Enabled bool               `json:"enabled"`
	Rules   []profile.Rule     `json:"rules,omitempty"`
	Problem string             `json:"problem,omitempty"`
}

func summarizeProfile(status string, place profile.Place, p *profile.Profile) profileSummary {
	return profileSummary{Status: status, Path: place.Path, Source: place.Source, ID: p.ID, Digest: p.Digest(), Enabled: p.Enabled, Rules: p.Rules}
}

func printProfile(w io.Writer, p profileSummary) {
	if p.Problem != "" {
		terminal.Printf(w, "%s %s\n", terminal.Bad("invalid"), terminal.Safe(p.Problem))
		return
	}
	status := terminal.Good(p.Status)
	if !p.Enabled {
		status += terminal.Warn(", disabled")
	}
	terminal.Printf(w, "%s %s %s\n", terminal.Bold(p.ID), status, terminal.Dim(terminal.Safe(p.Path)))
	for _, rule := range p.Rules {
		terminal.Printf(w, "  %s: %s\n", rule.ID, terminal.Safe(rule.String()))
	}
}

func profileValidateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "validate FILE",
		Short:   "Check that a profile would load",
		Example: "  signalbox profile validate .signalbox/profile.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, _, err := profile.ReadFile(args[0])
			if err != nil {
				return err
			}
			return show(cmd, summarizeProfile("valid", profile.Place{Path: args[0]}, p), printProfile)
		},
	}
	addJSONFlag(cmd)
	return cmd
}

func profileLintCommand() *cobra.Command {
	type report struct {
		Issues []profile.Issue `json:"issues"`
	}
	var currentPhase string
	cmd := &cobra.Command{
		Use:     "lint FILE",
		Short:   "List a profile's mistakes, and its rules that repeat, tie or never win",
		Example: "  signalbox profile lint .signalbox/profile.json --current-phase verify",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			issues, err := profile.LintFile(args[0], currentPhase)
			if err != nil {
				return err
			}
			err = show(cmd, report{append([]profile.Issue{}, issues...)}, func(w io.Writer, _ report) { printIssues(w, args[0], issues) })
			if slices.ContainsFunc(issues, func(issue profile.Issue) bool { return issue.Severity == profile.Error }) {
				return fmt.Errorf("%s has errors", args[0])
			}
			return err
		},
	}
	cmd.Flags().StringVar(&currentPhase, "current-phase", "", "require this phase in every route")
	addJSONFlag(cmd)
	return cmd
}

func printIssues(w io.Writer, path string, issues []profile.Issue) {
	if len(issues) == 0 {
		terminal.Printf(w, "%s\n", terminal.Good("No issues."))
	}
	for _, issue := range issues {
		style := terminal.Bad
		if issue.Severity == profile.Advisory {
			style = terminal.Warn
		}
		terminal.Printf(w, "%s %s %s\n", style(string(issue.Severity)), terminal.Safe(issue.At(path)), terminal.Dim("["+string(issue.Code)+"]"))
	}
}

func profileSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of profiles, for an editor",
		Example: "  signalbox profile schema > .signalbox/profile.schema.json",
		Args:    cobra.NoArgs,
		Run:     func(cmd *cobra.Command, _ []string) { fmt.Fprint(cmd.OutOrStdout(), profile.JSONSchema) },
	}
}

func profileInstallCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "install FILE",
		Short:   "Copy a personal profile into the data directory",
		Long:    "Copy a personal profile into the data directory. It replaces one with the same profile_id, which stays among the revisions.",
		Example: "  signalbox profile install backend.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := a.dataDir()
			if err != nil {
				return err
			}
			place, installed, err := profile.Install(dir, args[0], time.Now().UTC())
			if err != nil {
				return err
			}
			return show(cmd, summarizeProfile("installed", place, installed), printProfile)
		},
	}
	addJSONFlag(cmd)
	return cmd
}

func profileListCommand(a *app) *cobra.Command {
	type listing struct {
		Profiles []profileSummary `json:"profiles"`
	}
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the profiles that apply here, strongest layer first",
		Example: "  signalbox profile list --json",
		Args:    cobra.NoArgs,
	}
	return inWorkspace(a, cmd, func(dir datadir.Dir, site models.Site, _ []string) error {
		places, err := profile.Places(dir, site.Workspace)
		if err != nil {
			return err
		}
		list := listing{Profiles: []profileSummary{}}
		var firstErr error
		for _, place := range places {
			if file, err := place.Read(); err != nil {
				list.Profiles, firstErr = append(list.Profiles, profileSummary{Status: "invalid", Path: place.Path, Source: place.Source, Problem: err.Error()}), cmp.Or(firstErr, err)
			} else if file.Profile != nil {
				list.Profiles = append(list.Profiles, summarizeProfile("valid", place, file.Profile))
			}
		}
		return cmp.Or(show(cmd, list, func(w io.Writer, list listing) {
			if len(list.Profiles) == 0 {
				terminal.Printf(w, "No profiles, so built-in ranking chooses the skills.\n")
			}
			for _, p := range list.Profiles {
				printProfile(w, p)
			}
		}), firstErr)
	})
}

// inWorkspace gives cmd the --workspace-root and --json flags, and runs it on the data directory and that workspace.
func inWorkspace(a *app, cmd *cobra.Command, run func(dir datadir.Dir, site models.Site, args []string) error) *cobra.Command {
	var root string
	addWorkspaceRootFlag(cmd, &root)
	addJSONFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		dir, here, err := profileSite(a, root)
		if err != nil {
			return err
		}
		return run(dir, here, args)
	}
	return cmd
}

func profileSite(a *app, workspaceRoot string) (datadir.Dir, models.Site, error) {
	dir, dirErr := a.dataDir()
	here, siteErr := site(workspaceRoot, "")
	if workspaceRoot != "" {
		// As for plan_work, a folder inside a checkout can be a workspace of its own.
		here.Workspace, here.StartDir = cmp.Or(here.StartDir, here.Workspace), ""
	}
	return dir, here, cmp.Or(dirErr, siteErr)
}

func addWorkspaceRootFlag(cmd *cobra.Command, root *string) {
	cmd.Flags().StringVar(root, "workspace-root", "", "the workspace (default: the checkout that holds the current folder)")
}
