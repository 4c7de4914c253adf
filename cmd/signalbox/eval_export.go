package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/evaluation"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
)

func evalExportCommand(a *app) *cobra.Command {
	var kind string
	cmd := &cobra.Command{
		Use:     "export COMPARISON",
		Short:   "Write a comparison as a redacted JSON and Markdown report",
		Example: "  signalbox eval export comparison:9b2e6d0c41f7 --kind summary",
		Args:    cobra.ExactArgs(1),
		RunE: a.withEvaluations(func(cmd *cobra.Command, args []string, store *evaluation.Store) error {
			exported, err := store.Export(args[0], evaluation.ExportKind(kind), "")
			if err != nil {
				return err
			}
			return show(cmd, exported, printExported)
		}),
	}
	cmd.Flags().StringVar(&kind, "kind", string(evaluation.FullReport), "report, or summary, which names no case")
	addJSONFlag(cmd)
	return cmd
}

func evalAttestCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "attest COMPARISON",
		Short:   "Read a comparison's report and attest it",
		Long:    "Show a comparison's report, ask at the terminal, and write it again as attested. This does not change whether the candidate is eligible.",
		Example: "  signalbox eval attest comparison:9b2e6d0c41f7",
		Args:    cobra.ExactArgs(1),
		RunE: a.withEvaluations(func(cmd *cobra.Command, args []string, store *evaluation.Store) error {
			report, err := store.Report(args[0], evaluation.FullReport)
			if err != nil {
				return err
			}
			w := cmd.OutOrStdout()
			terminal.Printf(w, "%s\n", report.Markdown())
			yes, err := terminal.Confirm(w, "Have you read this report, and is it fit to share?")
			if err != nil {
				return err
			}
			if !yes {
				return errors.New("not attested; nothing was changed")
			}
			exported, err := store.Attest(report)
			if err == nil {
				printExported(w, exported)
			}
			return err
		}),
	}
}

func printExported(w io.Writer, e evaluation.Exported) {
	terminal.Printf(w, "%s\n%s\n", terminal.Safe(e.MarkdownPath), terminal.Safe(e.JSONPath))
	if e.AttestationRef == "" {
		terminal.Printf(w, "The report is %s until you run `signalbox eval attest %s`.\n", terminal.Warn(e.Status), e.ComparisonRef)
		return
	}
	terminal.Printf(w, "The report is %s as %s.\n", terminal.Good(e.Status), e.AttestationRef)
}
