package main

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/checks"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/internal/workspace"
	"github.com/signalbox-mcp/signalbox/models"
)

func trustCommand(a *app) *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Let this workspace's checks decide its gates",
		Long: `Show the checks that ` + checks.FileName + ` proposes, ask, and store a copy in the data directory.
Only that copy ever runs, with the PATH of this shell. With no file, offer the
obvious check for a Go, Node, Python or Rust project.`,
		Example: "  signalbox trust\n  signalbox trust --revoke",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := a.dataDir()
			if err != nil {
				return err
			}
			start, err := workspace.Canonical("")
			if err != nil {
				return err
			}
			if revoke {
				return revokeTrust(cmd.OutOrStdout(), dir, start)
			}
			return askForTrust(cmd.OutOrStdout(), dir, start)
		},
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "remove the trusted copy, so that no check runs")
	return cmd
}

func revokeTrust(w io.Writer, dir datadir.Dir, start string) error {
	folder, err := checks.Revoke(dir, start)
	switch {
	case err != nil:
		return err
	case folder == "":
		terminal.Printf(w, "Nothing was trusted in %s.\n", terminal.Safe(start))
	default:
		terminal.Printf(w, "Revoked the trusted checks of %s.\n", terminal.Safe(folder))
	}
	return nil
}

func askForTrust(w io.Writer, dir datadir.Dir, start string) error {
	folder, err := checks.Folder(start)
	if err != nil {
		return err
	}
	source := checks.FileName + " proposes"
	rules, err := checks.Read(folder)
	suggested := errors.Is(err, fs.ErrNotExist)
	if suggested {
		rules, source = checks.Suggest(folder), "there is no "+checks.FileName+". A yes writes one with"
	} else if err != nil {
		return err
	}
	if rules.String() == "" {
		return models.Refuse(models.InvalidArguments, "there are no checks to trust in %s", folder).
			Try("Write %s, for example:\n  checks:\n    - {id: tests, run: make test, gates: [implement, verify]}", checks.FileName)
	}
	terminal.Printf(w, "In %s, %s:\n\n%s\n", terminal.Bold(terminal.Safe(folder)), source, terminal.Safe(rules.String()))
	if before, err := checks.TrustedRules(dir, folder); err == nil && before.String() != rules.String() {
		terminal.Printf(w, "This replaces what you trusted before:\n\n%s\n", terminal.Safe(udiff.Unified("trusted", "proposed", before.String(), rules.String())))
	}
	if names := rules.OtherNames(); len(names) > 0 {
		terminal.Printf(w, "Not stages, so they apply only to a phase or exit gate of that name: %s\n\n", terminal.Safe(strings.Join(names, ", ")))
	}
	if folder != workspace.Root(folder) {
		terminal.Printf(w, "They hold for an agent that starts in this folder or below it, and not in the rest of the checkout.\n\n")
	}
	if len(rules.Checks) > 0 {
		terminal.Printf(w, "%s\nThey run as you whenever the agent reaches a gate, and the agent can edit that code.\n\n",
			terminal.Warn("These commands, and the code they call, will run outside the agent's sandbox."))
	}
	yes, err := terminal.Confirm(w, "Trust them?")
	if err != nil {
		return err
	}
	if !yes {
		return errors.New("not trusted; nothing was changed")
	}
	if suggested {
		if err := checks.WriteSuggested(folder, rules); err != nil {
			return err
		}
	}
	if err := checks.Trust(dir, folder, rules, os.Getenv("PATH")); err != nil {
		return err
	}
	terminal.Printf(w, "%s Run `signalbox trust` again after the file or your PATH changes.\n", terminal.Good("Trusted."))
	return nil
}
