package workflows

import (
	"cmp"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/signalbox-mcp/signalbox/activities"
	"github.com/signalbox-mcp/signalbox/models"
)

// attemptsPerHistory keeps an evaluation's history, at about six events an attempt, under rollOverAfter.
const attemptsPerHistory = 400

// Evaluation makes a run's attempts, a few at a time, each as an activity that stores its own outcome.
func Evaluation(ctx workflow.Context, e models.Evaluation) error {
	if err := workflow.SetQueryHandler(ctx, ExplainQuery, func() (models.Evaluation, error) { return e, nil }); err != nil {
		return err
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		// The adapter has its own time-outs; this only has to be longer than all of them.
		StartToCloseTimeout: 24 * time.Hour,
		HeartbeatTimeout:    15 * activities.HeartbeatEvery,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 100 * time.Millisecond, MaximumAttempts: 10},
	})
	last := min(e.Attempts, e.Started+attemptsPerHistory)
	var failure error
	lanes := workflow.NewWaitGroup(ctx)
	for range e.Concurrency {
		lanes.Go(ctx, func(ctx workflow.Context) {
			for e.Started < last && failure == nil {
				attempt := workflow.ExecuteActivity(ctx, act.MakeAttempt, e.RunID, e.Started)
				e.Started++
				if err := attempt.Get(ctx, nil); err != nil {
					failure = cmp.Or(failure, err)
					return
				}
				e.Finished++
				workflow.SetCurrentDetails(ctx, fmt.Sprintf("%d of %d attempts finished", e.Finished, e.Attempts))
			}
		})
	}
	lanes.Wait(ctx)
	if failure != nil || e.Finished == e.Attempts {
		return failure
	}
	return workflow.NewContinueAsNewError(ctx, Evaluation, e)
}
