// Package workflows holds Signalbox's Temporal workflows. They are deterministic and do no I/O.
// A change to the order of their commands needs workflow.GetVersion: testdata holds histories that must replay.
package workflows

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/signalbox-mcp/signalbox/activities"
)

// The names that every workflow answers to.
const (
	// ExplainQuery answers the workflow's whole state.
	ExplainQuery = "explain"
	// RepairSignal makes a workflow write its whole projection again.
	RepairSignal = "reproject"
)

// TaskTimeout is how long the work of a dead worker waits before an external cluster hands it on.
const TaskTimeout = 5 * time.Second

// act names activities; the worker supplies the real receiver.
var act *activities.Activities

// local runs a short activity within the current workflow task, so that it adds no round trip to a reply.
func local(ctx workflow.Context, activity any, args ...any) workflow.Future {
	return workflow.ExecuteLocalActivity(workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		StartToCloseTimeout: 30 * time.Second,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 20 * time.Millisecond, MaximumAttempts: 2},
	}), activity, args...)
}

const rollingOverType = "RollingOver"

func errRollingOver() error {
	return temporal.NewApplicationErrorWithOptions("continuing as new; send the update again", rollingOverType,
		temporal.ApplicationErrorOptions{Category: temporal.ApplicationErrorCategoryBenign})
}

// RollingOver reports whether an update was turned away only because its workflow is continuing as new.
func RollingOver(err error) bool {
	carried, ok := errors.AsType[*temporal.ApplicationError](err)
	return ok && carried.Type() == rollingOverType
}
