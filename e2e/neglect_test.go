package e2e

import (
	"context"
	"testing"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
	"github.com/signalbox-mcp/signalbox/workflows"
)

// neglected is a run of that objective whose last event was so long ago.
func (a *agent) neglected(w *world, objective string, since time.Duration) obj {
	planned := a.plan(objective)
	var phase models.Phase
	w.withStore(func(db *store.Store) (err error) {
		if phase, err = db.LatestPhase(a.t.Context(), planned.runID(), nil); err != nil {
			return err
		}
		phase.Run.ID, phase.UpdatedAt = phase.Run.ID+"-old", time.Now().Add(-since)
		return db.SavePhase(a.t.Context(), &phase)
	})
	w.temporal(func(ctx context.Context, c client.Client) error {
		options := client.StartWorkflowOptions{ID: phase.Run.WorkflowID(), TaskQueue: models.TaskQueue(phase.Run.Place.Machine)}
		_, err := c.ExecuteWorkflow(ctx, options, workflows.Outermost(phase.Run), phase)
		return err
	})
	w.cli("forget", planned.runID())
	return obj{"workflow_run_id": phase.Run.ID}
}

func TestNeglectedRunsGoDormantAndOnlyASingleIsAbandoned(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	phased := a.neglected(w, threePhases, 2*models.AbandonAfter)
	lastWeek := a.neglected(w, "Rename the cart module", 7*24*time.Hour)
	lastMonth := a.neglected(w, "Rename the order module", models.AbandonAfter-time.Second)
	w.eventually("the timer", func() bool { return a.call("get_next_work", lastMonth).str("run_status") == "abandoned" })

	w.agent().call("get_next_work", nil).want("work_item", nil, "runs.0.run_status", "dormant", "runs.1.run_status", "dormant", "runs.2", nil)
	a.pass(a.call("get_next_work", lastWeek).want("run_status", "dormant")).want("run_status", "completed")
	a.pass(a.call("get_next_work", phased).want("run_status", "dormant"))
	w.agent().call("get_next_work", nil).want("run_status", "running", "work_item.phase_id", "implement")
}
