package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/buildinfo"
	"github.com/signalbox-mcp/signalbox/internal/checks"
	"github.com/signalbox-mcp/signalbox/internal/cluster"
	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/daemon"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/engine"
	"github.com/signalbox-mcp/signalbox/internal/host"
	"github.com/signalbox-mcp/signalbox/internal/routing"
	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/mcpserver"
	"github.com/signalbox-mcp/signalbox/models"
)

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
		if err == nil {
			err = checkHome(ctx, dir, endpoint, cfg.Database)
		}
		report.add("temporal", describeEngine(endpoint), err)
		open, err := checkRuns(ctx, dir, cfg.Database)
		report.add("runs", fmt.Sprintf("%d open", len(open)), err)
		// A plan would read the profiles, the skills and the checks file.
		_, err = routing.New(dir, cfg).Preview(routing.Request{Objective: "Check the installation", Site: here})
		_, checksErr := checks.Approvals(dir, here, nil)
		report.add("workspace", here.Workspace, cmp.Or(err, checksErr))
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

// checkHome says why settleIn would refuse.
func checkHome(ctx context.Context, dir datadir.Dir, endpoint cluster.Endpoint, database string) error {
	home, err := homeOf(ctx, dir, endpoint, database)
	if err == nil && database != "" {
		err = withStore(dir, database, func(db *store.Store) error { return db.CheckEngine(ctx, home.NamespaceID, home.Engine) })
	}
	if err != nil {
		return err
	}
	return daemon.CheckSwitch(dir, home, openRunsOf(ctx, dir))
}

func checkRuns(ctx context.Context, dir datadir.Dir, database string) (open []string, err error) {
	if database == "" {
		if err := store.Verify(dir); err != nil {
			return nil, err
		}
	}
	return openRunsOf(ctx, dir)(database)
}

func describeEngine(endpoint cluster.Endpoint) string {
	if endpoint.PayloadKeyFile != "" {
		return fmt.Sprintf("%s, encrypted with %s", endpoint, endpoint.PayloadKeyFile)
	}
	return endpoint.String()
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
