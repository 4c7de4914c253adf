// Package worker registers the workflows and activities, and polls this machine's task queues.
package worker

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/signalbox-mcp/signalbox/activities"
	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/memory"
	"github.com/signalbox-mcp/signalbox/internal/routing"
	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
	"github.com/signalbox-mcp/signalbox/workflows"
)

// cachedWorkflows bounds the daemon's memory. An open workflow beyond it is replayed when it is next used.
const cachedWorkflows = 500

// pollers keeps two polls on the worker's own queue and two on the common one. With a plain maximum, the SDK moves
// them all to its own queue after a backlog there, and the common queue's tasks wait a minute for those polls to end.
var pollers = worker.NewPollerBehaviorAutoscaling(worker.PollerBehaviorAutoscalingOptions{
	InitialNumberOfPollers: 2, MinimumNumberOfPollers: 2, MaximumNumberOfPollers: 2,
})

// Options is what the daemon gives its worker.
type Options struct {
	Client client.Client
	Dir    datadir.Dir
	Config config.Config
	Log    *slog.Logger
	// Hold keeps the daemon from exiting until release is called.
	Hold func() (release func())
	// Crashed says that the previous daemon did not exit cleanly.
	Crashed bool
	// MemoryClock is nil outside simulations.
	MemoryClock func() time.Time
}

// Register registers every workflow, for a worker or a replayer.
func Register(registry worker.WorkflowRegistry) {
	registry.RegisterWorkflow(workflows.Run)
	registry.RegisterWorkflow(workflows.Phase)
	registry.RegisterWorkflow(workflows.Goal)
	registry.RegisterWorkflow(workflows.Promotion)
	registry.RegisterWorkflow(workflows.Evaluation)
}

// Start migrates the operational database, starts polling, and brings the projection in line with history.
func Start(ctx context.Context, o Options) (stop func(), err error) {
	machine, err := o.Dir.MachineID()
	if err != nil {
		return nil, err
	}
	db, err := store.Prepare(o.Dir, o.Config.Database)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	cleanups := []func(){func() { db.Close() }}
	stop = func() {
		cancel()
		for _, cleanup := range slices.Backward(cleanups) {
			cleanup()
		}
	}

	acts := &activities.Activities{Dir: o.Dir, Config: o.Config, Store: db, Routing: routing.New(o.Dir, o.Config), Log: o.Log, Hold: o.Hold}
	acts.Memory = memory.New(o.Dir, o.MemoryClock)
	queues := []string{models.TaskQueue(machine)}
	if o.Config.Database != "" {
		queues = append(queues, models.TeamTaskQueue)
	}
	worker.SetStickyWorkflowCacheSize(cachedWorkflows)
	for _, queue := range queues {
		w := worker.New(o.Client, queue, worker.Options{
			StickyScheduleToStartTimeout: 2 * time.Second,
			MaxHeartbeatThrottleInterval: activities.HeartbeatEvery,
			WorkflowTaskPollerBehavior:   pollers,
			// The default of one second is passed by a large goal on a busy laptop.
			DeadlockDetectionTimeout: workflows.TaskTimeout,
			// Only goals run on the team's queue, and they need nothing from any one machine.
			LocalActivityWorkerOnly: queue == models.TeamTaskQueue,
		})
		Register(w)
		w.RegisterActivity(acts)
		if err := w.Start(); err != nil {
			stop()
			return nil, err
		}
		cleanups = append(cleanups, w.Stop)
	}

	r := &repairer{client: o.Client, acts: acts, machine: machine, queues: queues}
	cleanups = append(cleanups, r.catchUp(ctx, o.Crashed))
	return stop, nil
}
