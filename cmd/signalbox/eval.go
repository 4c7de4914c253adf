package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/evaluation"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
)

func evalCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval",
		Short: "Measure routing on a suite of prompts, and compare runs",
		Example: `  signalbox eval run suite.jsonl     # before a change to a skill or a profile
  signalbox eval run suite.jsonl     # after it
  signalbox eval compare`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(evalRunCommand(a), evalSealCommand(a), evalCompareCommand(a), evalExportCommand(a), evalAttestCommand(a))
	return cmd
}

// withEvaluations gives a command the evaluation store. None of them needs the daemon.
func (a *app) withEvaluations(run func(*cobra.Command, []string, *evaluation.Store) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		dir, err := a.dataDir()
		if err != nil {
			return err
		}
		store, err := evaluation.Open(dir)
		if err != nil {
			return err
		}
		defer store.Close()
		return run(cmd, args, store)
	}
}

func evalSealCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "seal SUITE",
		Short:   "Register a suite, so that run_model_evaluation can use it",
		Example: "  signalbox eval seal suite.jsonl",
		Args:    cobra.ExactArgs(1),
		RunE: a.withEvaluations(func(cmd *cobra.Command, args []string, store *evaluation.Store) error {
			sealed, err := sealSuite(store, args[0])
			if err != nil {
				return err
			}
			return show(cmd, sealed, func(w io.Writer, s evaluation.SealedSuite) {
				terminal.Printf(w, "Sealed %s, %d cases.\nsealed_case_ref: %s\n", terminal.Safe(s.Name), s.Cases, s.Digest)
			})
		}),
	}
	addJSONFlag(cmd)
	return cmd
}

func sealSuite(store *evaluation.Store, path string) (evaluation.SealedSuite, error) {
	suite, err := evaluation.ReadSuite(path)
	if err != nil {
		return evaluation.SealedSuite{}, err
	}
	return store.Seal(suite)
}
