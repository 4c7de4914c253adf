package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/host"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/models"
)

// afterInstall is what each host still needs from a person.
var afterInstall = map[models.Host]string{
	models.Claude: "Restart Claude Code. It asks once before it starts a project's server.",
	models.Codex:  "Restart Codex and trust the hooks under /hooks. It skips untrusted hooks, and an untrusted project's settings.",
	models.Cursor: "Switch the server on in Cursor's MCP settings.",
	models.Gemini: "Restart Gemini CLI. It starts servers only in folders that you trust.",
	models.VSCode: "VS Code asks once before it starts the server.",
}

func installCommand(a *app) *cobra.Command {
	var flags hostFlags
	var skillOnly bool
	cmd := &cobra.Command{
		Use:   "install claude|codex|cursor|gemini|vscode",
		Short: "Add Signalbox to an agent host",
		Long: `Register the MCP server, hooks and a skill that teaches the work loop.
Everything else in the host's files is kept. Run it again after moving the binary.`,
		Example: "  signalbox install claude\n  signalbox install codex --project --dry-run",
		RunE: func(cmd *cobra.Command, args []string) error {
			target, err := flags.target(args)
			if err != nil {
				return err
			}
			if skillOnly {
				changes, err := host.InstallSkill(target)
				if err != nil {
					return err
				}
				return flags.apply(cmd.OutOrStdout(), changes, "Already installed.", "Installed the skill-only-fallback skill. It records nothing.")
			}
			program := host.Program{TemporalAddress: a.temporalAddress}
			if program.Binary, err = host.Executable(); err != nil {
				return err
			}
			if program.DataDir, err = a.dataDir(); err != nil {
				return err
			}
			changes, err := host.Install(target, program)
			if err != nil {
				return err
			}
			done := "Installed. " + afterInstall[target.Site.Host]
			if target.Project {
				done += "\nThe settings name paths on this machine, so keep them out of shared commits."
			}
			return flags.apply(cmd.OutOrStdout(), changes, "Already installed.", done)
		},
	}
	flags.add(cmd)
	cmd.Flags().BoolVar(&skillOnly, "skill-only", false, "install just a skill that works without the server")
	return cmd
}

// hostFlags is what install and uninstall share.
type hostFlags struct{ project, dryRun bool }

func (f *hostFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.project, "project", false, "change this workspace's settings, not the user's")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "show the changes without making them")
	for _, h := range models.Hosts {
		cmd.ValidArgs = append(cmd.ValidArgs, string(h))
	}
}

func (f *hostFlags) target(args []string) (host.Target, error) {
	named := models.Host(strings.ToLower(strings.Join(args, " ")))
	if !slices.Contains(models.Hosts, named) {
		cause := fmt.Sprintf("%q is not a host that Signalbox knows", named)
		if len(args) == 0 {
			cause = "no host was named"
		}
		return host.Target{}, models.Refuse(models.InvalidArguments, "%s", cause).Try("Name one of claude, codex, cursor, gemini and vscode.")
	}
	here, err := site("", named)
	return host.Target{Site: here, Project: f.project}, err
}

func (f *hostFlags) apply(w io.Writer, changes *host.Changes, unchanged, done string) error {
	diff := changes.Diff()
	switch {
	case diff == "":
		done = unchanged + " Nothing was changed."
	case f.dryRun:
		done = "Dry run: nothing was changed."
	default:
		if err := changes.Apply(); err != nil {
			return err
		}
	}
	for line := range strings.Lines(terminal.Safe(diff)) {
		style := terminal.Dim
		switch {
		case strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "+++ "):
			style = terminal.Bold
		case strings.HasPrefix(line, "+"):
			style = terminal.Good
		case strings.HasPrefix(line, "-"):
			style = terminal.Bad
		}
		terminal.Printf(w, "%s\n", style(strings.TrimSuffix(line, "\n")))
	}
	terminal.Printf(w, "%s\n", done)
	return nil
}
