package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/mcpserver"
)

func doctorCommand(a *app) *cobra.Command {
	var temporalEnv bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the installation and say what to mend",
		Long:  "Check the settings, the stores, Temporal, this workspace and the agent hosts, without starting the daemon.",
		Example: `  signalbox doctor
  eval "$(signalbox doctor --temporal-env)" && temporal workflow list`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if temporalEnv {
				return showTemporalEnv(a, cmd)
			}
			report, err := diagnose(cmd.Context(), a)
			if err != nil {
				return err
			}
			if err := show(cmd, report, printDiagnosis); err != nil {
				return err
			}
			for _, check := range report.Checks {
				if !check.OK {
					return fmt.Errorf("the %s check failed", check.Name)
				}
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&temporalEnv, "temporal-env", false, "start the daemon and print the variables with which the temporal CLI reaches it")
	addJSONFlag(cmd)
	return cmd
}

func printDiagnosis(w io.Writer, report diagnosis) {
	terminal.Printf(w, "%s\n", terminal.Bold("Signalbox "+report.Version))
	if d := report.Daemon; d != nil {
		printField(w, "daemon", fmt.Sprintf("pid %d, version %s, on %s", d.PID, d.Version, strings.Join(d.Listeners, " ")))
		printField(w, "log", d.Log)
	} else {
		printField(w, "daemon", "not running; it starts when needed")
	}
	for _, check := range report.Checks {
		if check.OK {
			printField(w, check.Name, check.Detail)
			continue
		}
		terminal.Printf(w, "%s\n", terminal.Bad("  "+check.Name+" failed"))
		printField(w, "cause", check.Detail)
		printField(w, "fix", check.Fix)
	}
	ready, waiting := 0, map[mcpserver.Readiness][]string{}
	for _, tool := range report.Tools {
		if tool.Ready {
			ready++
		} else {
			waiting[tool.Readiness] = append(waiting[tool.Readiness], tool.Name)
		}
	}
	if len(report.Tools) > 0 {
		printField(w, "tools", fmt.Sprintf("%d of %d ready", ready, len(report.Tools)))
	}
	for _, readiness := range slices.Sorted(maps.Keys(waiting)) {
		printField(w, "", fmt.Sprintf("%s: %s", readiness, strings.Join(waiting[readiness], ", ")))
	}
}
