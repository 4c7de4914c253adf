package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/buildinfo"
	"github.com/signalbox-mcp/signalbox/internal/cluster"
	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/daemon"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/engine"
	"github.com/signalbox-mcp/signalbox/internal/host"
	"github.com/signalbox-mcp/signalbox/internal/routing"
	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/mcpserver"
	"github.com/signalbox-mcp/signalbox/models"
)

func init() { commands = append(commands, doctorCommand) }

type diagnosis struct {
	Healthy bool          `json:"healthy"`
	Version string        `json:"version"`
	DataDir datadir.Dir   `json:"data_dir"`
	Daemon  *daemonReport `json:"daemon,omitempty"`
	Checks  []checkReport `json:"checks"`
	Tools   []toolReport  `json:"tools,omitempty"`
}

type daemonReport struct {
	PID       int      `json:"pid"`
	Listeners []string `json:"listeners"`
	Version   string   `json:"version"`
	Log       string   `json:"log"`
}

type checkReport struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

type toolReport struct {
	Name      string              `json:"name"`
	Readiness mcpserver.Readiness `json:"readiness"`
	Ready     bool                `json:"ready"`
	Needs     []string            `json:"required_capabilities,omitempty"`
}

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

// add records a check, with detail as its text if err is nil.
func (d *diagnosis) add(name, detail string, err error) {
	check := checkReport{Name: name, OK: err == nil, Detail: detail}
	if err != nil {
		d.Healthy, check.Detail = false, err.Error()
	}
	if refusal, ok := errors.AsType[*models.Refusal](err); ok {
		check.Fix = refusal.Fallback
	}
	d.Checks = append(d.Checks, check)
}

func diagnose(ctx context.Context, a *app) (diagnosis, error) {
	dir, cfg, settingsErr := a.settings()
	here, err := site("", "")
	if dir == "" || err != nil {
		return diagnosis{}, cmp.Or(err, settingsErr)
	}
	report := diagnosis{Healthy: true, Version: buildinfo.Version, DataDir: dir}
	state, running := daemon.Current(dir)
	if running {
		report.Daemon = &daemonReport{PID: state.PID, Listeners: state.Listeners, Version: state.Build.Version, Log: daemon.LogPath(dir)}
	}
	report.add("data", string(dir), daemon.CheckRoom(dir))
	report.add("settings", config.Path(dir), settingsErr)
	if settingsErr == nil {
		endpoint, err := checkTemporal(ctx, dir, cfg, state.Temporal)
		report.add("temporal", describeEngine(endpoint), err)
		open, err := openRuns(ctx, dir, cfg.Database)
		report.add("runs", fmt.Sprintf("%d open", len(open)), err)
		// A dry run reads the profiles and the skills, as a plan would.
		_, err = routing.New(dir, cfg).Preview(routing.Request{Objective: "Check the installation", Site: here})
		report.add("workspace", here.Workspace, err)
		if report.Tools, err = toolReports(ctx, a); err != nil {
			return report, err
		}
	}
	findings := host.Diagnose(here, dir)
	for _, finding := range findings {
		var err error
		if len(finding.Problems) > 0 {
			err = &models.Refusal{Message: strings.Join(finding.Problems, "\n"), Fallback: finding.Fix}
		}
		report.add(string(finding.Host), finding.Summary, err)
	}
	if len(findings) == 0 {
		report.add("hosts", "not installed in any; run signalbox install HOST", nil)
	}
	return report, nil
}

// checkTemporal checks the running daemon's engine, or else the one that a daemon would use.
func checkTemporal(ctx context.Context, dir datadir.Dir, cfg config.Config, inUse cluster.Endpoint) (cluster.Endpoint, error) {
	switch {
	case cfg.Temporal.Address != "":
		endpoint, err := cluster.External(dir, cfg.Temporal)
		if err != nil {
			return endpoint, err
		}
		return endpoint, endpoint.Check(ctx)
	case inUse.Address != "":
		return inUse, inUse.Check(ctx)
	}
	return cluster.Endpoint{Embedded: true}, engine.Check(dir)
}

func describeEngine(endpoint cluster.Endpoint) string {
	if endpoint.PayloadKeyFile != "" {
		return fmt.Sprintf("%s, encrypted with %s", endpoint, endpoint.PayloadKeyFile)
	}
	return endpoint.String()
}

// openRuns lists the open runs of the directory's own database, or of the shared one at url.
func openRuns(ctx context.Context, dir datadir.Dir, url string) ([]string, error) {
	db, err := store.Open(dir, url)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer db.Close()
	rows, err := db.Runs(ctx, store.Filter{Open: true, Limit: -1})
	var ids []string
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	return ids, err
}

func toolReports(ctx context.Context, a *app) ([]toolReport, error) {
	service, caller, err := a.service()
	if err != nil {
		return nil, err
	}
	defer service.Close()
	var reports []toolReport
	for _, tool := range mcpserver.Tools() {
		var err error
		if tool.Ready != nil {
			err = tool.Ready(service, ctx, caller)
		}
		report := toolReport{Name: tool.Name, Readiness: tool.Readiness, Ready: err == nil}
		if refusal, ok := errors.AsType[*models.Refusal](err); ok {
			report.Needs = refusal.RequiredCapabilities
		}
		reports = append(reports, report)
	}
	return reports, nil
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

func showTemporalEnv(a *app, cmd *cobra.Command) error {
	dir, cfg, err := a.settings()
	if err != nil {
		return err
	}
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
