package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/evaluation"
)

func evalCompareCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare [BASELINE CANDIDATE]",
		Short: "Compare two runs of a suite, by default the latest two",
		Long:  "Compare two runs of a suite, by default the latest two. The command fails if the candidate is ineligible.",
		Example: `  signalbox eval compare
  signalbox eval compare evaluation:5f1c09ab77e2 evaluation:c03d8e41b6a9 --json`,
		RunE: a.withEvaluations(func(cmd *cobra.Command, args []string, store *evaluation.Store) error {
			var baseline, candidate string
			var err error
			switch len(args) {
			case 0:
				baseline, candidate, err = store.LatestPair()
			case 2:
				baseline, candidate = args[0], args[1]
			default:
				err = errors.New("name a baseline run and a candidate run, or neither")
			}
			if err != nil {
				return err
			}
			comparison, err := store.Compare(baseline, candidate)
			if err != nil {
				return err
			}
			if err := show(cmd, comparison, printComparison); err != nil || comparison.Eligible {
				return err
			}
			return errors.New("the candidate is " + comparison.Verdict())
		}),
	}
	addJSONFlag(cmd)
	return cmd
}
