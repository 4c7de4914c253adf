package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/memory"
	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/models"
)

func memoryCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "memory",
		Short:   "Learn routing rules from your runs (off by default)",
		Example: "  signalbox memory enable reviewed\n  signalbox memory status\n  signalbox memory review",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(memoryStatusCommand(a), memoryEnableCommand(a), memoryCandidatesCommand(a), memoryReviewCommand(a),
		memoryPromoteCommand(a), memoryExportCommand(a), memoryPurgeCommand(a))
	return cmd
}

// addMemoryFlags gives cmd the --workspace-root and --json flags.
func addMemoryFlags(cmd *cobra.Command, args *router.MemoryArgs) *cobra.Command {
	addWorkspaceRootFlag(cmd, &args.WorkspaceRoot)
	addJSONFlag(cmd)
	return cmd
}

var modeMeanings = map[memory.Mode]string{
	memory.Disabled:  "Nothing is collected. What was stored stays until `signalbox memory purge`, and learned rules until `signalbox profile rollback`.",
	memory.Observe:   "Runs are observed. No rule is proposed or written.",
	memory.Reviewed:  "Habits become proposals, and `signalbox memory review` asks before any is written.",
	memory.Automatic: "`signalbox memory promote` writes well-proven habits to managed profiles, never to your own. The rest wait for review.",
}

func memoryEnableCommand(a *app) *cobra.Command {
	type enabled struct {
		Mode   memory.Mode `json:"mode"`
		Policy string      `json:"policy_path"`
		// Effective is lower than Mode where the current workspace restricts it.
		Effective memory.Mode `json:"effective_mode"`
	}
	cmd := &cobra.Command{
		Use:       "enable MODE",
		Short:     "Set your memory mode: observe, reviewed, automatic or disabled",
		Example:   "  signalbox memory enable reviewed\n  signalbox memory enable disabled",
		Args:      cobra.ExactArgs(1),
		ValidArgs: []cobra.Completion{"observe", "reviewed", "automatic", "disabled"},
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, here, err := profileSite(a, "")
			if err != nil {
				return err
			}
			m, mode := memory.New(dir, nil), memory.Mode(args[0])
			path, err := m.Enable(mode)
			if err != nil {
				return err
			}
			return show(cmd, enabled{mode, path, m.Mode(here.Workspace)}, func(w io.Writer, e enabled) {
				terminal.Printf(w, "Memory is %s. %s\n", terminal.Bold(string(mode)), modeMeanings[mode])
				printField(w, "policy", path)
				if mode != memory.Disabled {
					printField(w, "stores", "for each ended run: its time, envelope, stages, skills, gate results, domains and tags,\n"+
						"your typed feedback, and hashes of the objective and the workspace")
					printField(w, "never", "objectives, notes, paths, file content, tool arguments or secrets")
					printField(w, "where", dir.Path("memory")+", on this machine only")
				}
				if e.Effective != mode {
					terminal.Printf(w, "%s\n", terminal.Warn("In this workspace it is "+string(e.Effective)+"; `signalbox memory status` says why."))
				}
			})
		},
	}
	addJSONFlag(cmd)
	return cmd
}

func memoryPromoteCommand(a *app) *cobra.Command {
	var args router.MemoryArgs
	return addMemoryFlags(&cobra.Command{
		Use:     "promote",
		Short:   "Run a promotion pass: mine, backtest, and in automatic mode write",
		Example: "  signalbox memory promote",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return ask(a, cmd, (*router.Service).Promote, args, func(w io.Writer, pass router.PassResult) {
				for _, revision := range pass.Revisions {
					printRevision(w, revision)
				}
				terminal.Printf(w, "Candidates: %d. Written: %d. Waiting for review: %d. Suppressed by your own rules: %d.\n",
					pass.Candidates, len(pass.Written), pass.Waiting, len(pass.Suppressed))
				if len(pass.Written) > 0 {
					printField(w, "undo", "signalbox profile rollback "+pass.Written[len(pass.Written)-1])
				}
				if pass.Waiting > 0 {
					printField(w, "then", "signalbox memory review")
				}
				printField(w, "workflow", pass.WorkflowID)
			})
		},
	}, &args)
}

func memoryExportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "export",
		Short:   "Print the history as JSON, without IDs, hashes, tags or free text",
		Example: "  signalbox memory export > memory.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := a.dataDir()
			if err != nil {
				return err
			}
			export, err := memory.New(dir, nil).Export(cmd.Context())
			if err != nil {
				return err
			}
			return show(cmd, export, func(w io.Writer, _ memory.Export) { fmt.Fprintf(w, "%s\n", models.JSON(export)) })
		},
	}
	addJSONFlag(cmd)
	return cmd
}

func memoryPurgeCommand(a *app) *cobra.Command {
	var args router.PurgeArgs
	cmd := &cobra.Command{
		Use:     "purge",
		Short:   "Erase what memory has stored, for all workspaces; profiles stay",
		Example: "  signalbox memory purge\n  signalbox memory purge --scope candidates-only --yes",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if !args.Confirmed {
				args.Confirmed, err = terminal.Confirm(cmd.ErrOrStderr(), fmt.Sprintf("Erase %s for good? Profiles and their revisions stay.", args.Scope))
			}
			if !args.Confirmed {
				return errors.Join(err, errors.New("nothing was erased; --yes confirms without asking"))
			}
			return ask(a, cmd, (*router.Service).PurgeMemory, args, func(w io.Writer, p router.PurgeResult) {
				terminal.Printf(w, "Erased. Observations: %d. Feedback: %d. Candidates: %d. Proposals: %d. Counters: %d.\n",
					p.Observations, p.Feedback, p.Candidates, p.Proposals, p.Analytics)
			})
		},
	}
	cmd.Flags().StringVar((*string)(&args.Scope), "scope", string(memory.AllMemoryData), "history-only, analytics-only, candidates-only or all-memory-data")
	cmd.Flags().BoolVar(&args.Confirmed, "yes", false, "do not ask")
	addJSONFlag(cmd)
	return cmd
}
