//go:build external

package e2e

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"gorm.io/gorm"

	"github.com/signalbox-mcp/signalbox/internal/database"
	"github.com/signalbox-mcp/signalbox/internal/store"
)

// BenchmarkCost reports what one run, or one item of a goal, costs. It gives the figures of docs/teams.md.
func BenchmarkCost(b *testing.B) {
	finish := func(a *agent, step result) {
		for step.get("work_item") != nil {
			step = a.pass(step)
		}
		step.want("run_status", "completed")
	}
	runs := func(objective string) func(*agent, int) {
		return func(a *agent, n int) {
			for range n {
				finish(a, a.plan(objective))
			}
		}
	}
	goal := func(a *agent, n int) {
		var items []obj
		for i := range n {
			items = append(items, obj{"id": fmt.Sprint("item", i), "objective": threePhases})
		}
		plan := a.call("plan_work", obj{"objective": "Launch the shop", "work_items": items})
		finish(a, a.call("get_next_work", obj{"workflow_run_id": plan.runID(), "claimant": "one"}))
	}
	for _, engine := range []string{"embedded", "team"} {
		b.Run(engine+"/single", func(b *testing.B) { measureCost(b, engine == "team", runs("Fix the typo in the footer")) })
		b.Run(engine+"/phased", func(b *testing.B) { measureCost(b, engine == "team", runs(threePhases)) })
		b.Run(engine+"/item", func(b *testing.B) { measureCost(b, engine == "team", goal) })
	}
}

func measureCost(b *testing.B, team bool, work func(a *agent, n int)) {
	var server *devServer
	var shared string
	if team {
		server = startDevServer(b, "--dynamic-config-value", "history.transferProcessorMaxPollRPS=100000")
		shared = startPostgres(b).url
	}
	w := newWorld(b)
	w.addUsualSkills()
	if team {
		w.configure(fmt.Sprintf("database: %q\ntemporal: {address: %q}", shared, server.remoteAddress()))
	}
	a := w.agent()
	work(a, 2)
	processes := map[string]int{"daemon": w.daemonPID(), "window": a.Cmd.Process.Pid}
	if team {
		processes["cluster"] = server.pid
	}
	totals := func() map[string]float64 {
		sums := map[string]float64{}
		w.addHistories(sums)
		w.addRows(sums, shared)
		for name, pid := range processes {
			sums[name+"-cpu-ms"] = cpuMilliseconds(b, pid)
		}
		return sums
	}
	before := totals()
	work(a, b.N)
	for unit, after := range totals() {
		b.ReportMetric((after-before[unit])/float64(b.N), unit)
	}
	b.ReportMetric(0, "ns/op")
}

// addHistories waits until Temporal lists none of Signalbox's workflows as running, and adds them all up.
func (w *world) addHistories(sums map[string]float64) {
	const ours = "WorkflowType IN ('Goal', 'Run', 'Phase')"
	w.temporal(func(ctx context.Context, c client.Client) error {
		w.eventually("the workflows to close", func() bool {
			open, err := c.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{Query: ours + " AND ExecutionStatus = 'Running'"})
			return err == nil && open.Count == 0
		})
		for request := (&workflowservice.ListWorkflowExecutionsRequest{Query: ours}); ; {
			page, err := c.ListWorkflow(ctx, request)
			for _, info := range page.GetExecutions() {
				sums["workflows"]++
				sums["events"] += float64(info.HistoryLength)
				sums["history-bytes"] += float64(info.HistorySizeBytes)
				sums["transitions"] += float64(info.StateTransitionCount)
			}
			if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
				return err
			}
		}
	})
}

// addRows adds up the operational database, and the pages of the embedded server's files.
func (w *world) addRows(sums map[string]float64, shared string) {
	const pages = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
	add := func(unit, where, query string) {
		open := func(path string) (*gorm.DB, error) { return database.SQLite(path) }
		if where == shared {
			open = database.Postgres
		}
		db, err := open(where)
		var value float64
		if err == nil {
			err = cmp.Or(db.Raw(query).Scan(&value).Error, database.Close(db))
		}
		if err != nil {
			w.t.Fatal(err)
		}
		sums[unit] += value
	}
	for _, table := range []string{"runs", "phases", "items", "blobs", "idempotency_keys"} {
		add("rows", cmp.Or(shared, store.Path(w.dir())), "SELECT count(*) FROM "+table)
	}
	if shared != "" {
		add("database-bytes", shared, "SELECT pg_database_size(current_database())")
		return
	}
	add("database-bytes", store.Path(w.dir()), pages)
	add("engine-bytes", w.dir().Path("engine", "history.db"), pages)
	add("engine-bytes", w.dir().Path("engine", "visibility.db"), pages)
}

// cpuMilliseconds is a process's user and system time, which Linux counts in hundredths of a second.
func cpuMilliseconds(t testing.TB, pid int) float64 {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		t.Fatal(err)
	}
	fields := strings.Fields(string(stat[strings.LastIndex(string(stat), ")"):]))
	user, _ := strconv.ParseFloat(fields[12], 64)
	system, _ := strconv.ParseFloat(fields[13], 64)
	return (user + system) * 10
}
