package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/buildinfo"
	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/daemon"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
)

func init() { commands = append(commands, doctorCommand) }

type diagnosis struct {
	Version string        `json:"version"`
	DataDir datadir.Dir   `json:"data_dir"`
	Daemon  *daemonReport `json:"daemon,omitempty"`
}

type daemonReport struct {
	PID       int      `json:"pid"`
	Listeners []string `json:"listeners"`
	Version   string   `json:"version"`
	Engine    string   `json:"engine"`
	Log       string   `json:"log"`
}

func doctorCommand(a *app) *cobra.Command {
	var temporalEnv bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the installation and say what to mend",
		Example: `  signalbox doctor
  eval "$(signalbox doctor --temporal-env)" && temporal workflow list`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, cfg, err := a.settings()
			if err != nil {
				return err
			}
			if temporalEnv {
				return showTemporalEnv(cmd, dir, cfg)
			}
			report := diagnosis{Version: buildinfo.Version, DataDir: dir}
			if state, ok := daemon.Current(dir); ok {
				report.Daemon = &daemonReport{state.PID, state.Listeners, state.Build.Version, state.Temporal.String(), daemon.LogPath(dir)}
			}
			return show(cmd, report, printDiagnosis)
		},
	}
	cmd.Flags().BoolVar(&temporalEnv, "temporal-env", false, "start the daemon and print the variables with which the temporal CLI reaches it")
	addJSONFlag(cmd)
	return cmd
}

func printDiagnosis(w io.Writer, report diagnosis) {
	terminal.Printf(w, "Signalbox %s\nData      %s\n", report.Version, report.DataDir)
	if d := report.Daemon; d != nil {
		terminal.Printf(w, "Daemon    pid %d on %s, listening on %s\n", d.PID, d.Engine, strings.Join(d.Listeners, ", "))
	}
}

func showTemporalEnv(cmd *cobra.Command, dir datadir.Dir, cfg config.Config) error {
	link := daemon.NewLink(dir, cfg)
	defer link.Close()
	state, err := link.State(cmd.Context())
	if err != nil {
		return err
	}
	variables, err := state.Temporal.CLIVariables()
	if err != nil {
		return err
	}
	return show(cmd, variables, func(w io.Writer, variables map[string]string) {
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			fmt.Fprintf(w, "export %s=%s\n", name, shellquote.Join(variables[name]))
		}
	})
}
