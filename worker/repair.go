package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"github.com/signalbox-mcp/signalbox/activities"
	"github.com/signalbox-mcp/signalbox/models"
	"github.com/signalbox-mcp/signalbox/workflows"
)

// A crash can leave ahead of history only what was written in its last moments.
const (
	crashSpan   = 10 * time.Second
	crashRows   = 64
	crashBudget = 10 * time.Second
)

// repairer brings the projection in line with history.
type repairer struct {
	client  client.Client
	acts    *activities.Activities
	machine string
	queues  []string
}

// catchUp repairs what clients need before it returns, and the rest in the background until wait.
// A failure is logged and tried again at the next start: open runs stay reachable by ID meanwhile.
func (r *repairer) catchUp(ctx context.Context, crashed bool) (wait func()) {
	var background sync.WaitGroup
	report := func(err error) {
		if err != nil && ctx.Err() == nil {
			r.acts.Log.Error("The projection could not be repaired", "error", err)
		}
	}
	rebuilt, err := r.acts.Store.Rebuilt(ctx, r.machine)
	switch {
	case err != nil:
	case !rebuilt:
		var open, closed [][]execution
		if open, closed, err = r.listRuns(ctx); err == nil {
			openErr := r.repairRuns(ctx, open)
			background.Go(func() {
				if err := errors.Join(openErr, r.repairRuns(ctx, closed)); err != nil {
					report(err)
					return
				}
				report(r.acts.Store.MarkRebuilt(ctx, r.machine))
			})
		}
	case crashed:
		err = r.repairLastWrites(ctx)
	}
	report(err)
	return background.Wait
}

type execution struct {
	id         string
	goal, open bool
	started    time.Time
}

// listRuns groups this machine's workflows by run, each in the order in which they started.
func (r *repairer) listRuns(ctx context.Context) (open, closed [][]execution, err error) {
	byRun := map[string][]execution{}
	for _, queue := range r.queues {
		request := &workflowservice.ListWorkflowExecutionsRequest{
			PageSize: 1000,
			Query:    fmt.Sprintf("TaskQueue = '%s' AND WorkflowType IN ('Phase', 'Goal') AND ExecutionStatus IN ('Running', 'Completed')", queue),
		}
		for more := true; more; more = len(request.NextPageToken) > 0 {
			page, err := r.client.ListWorkflow(ctx, request)
			if err != nil {
				return nil, nil, err
			}
			for _, info := range page.Executions {
				runID, _ := models.SplitPhaseWorkflowID(info.Execution.WorkflowId)
				byRun[runID] = append(byRun[runID], executionOf(info))
			}
			request.NextPageToken = page.NextPageToken
		}
	}
	for _, run := range byRun {
		slices.SortFunc(run, func(a, b execution) int { return a.started.Compare(b.started) })
		if slices.ContainsFunc(run, func(e execution) bool { return e.open }) {
			open = append(open, run)
		} else {
			closed = append(closed, run)
		}
	}
	return open, closed, nil
}

func executionOf(info *workflowpb.WorkflowExecutionInfo) execution {
	return execution{
		id: info.Execution.WorkflowId, goal: info.Type.Name == "Goal",
		open: info.Status == enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING, started: info.StartTime.AsTime(),
	}
}

func (r *repairer) repairRuns(ctx context.Context, runs [][]execution) error {
	var group errgroup.Group
	group.SetLimit(4)
	for _, run := range runs {
		group.Go(func() (err error) {
			for _, e := range run {
				err = cmp.Or(err, r.repair(ctx, e))
			}
			return err
		})
	}
	return group.Wait()
}

// repair has an open workflow write its own projection, which no other write can then race.
func (r *repairer) repair(ctx context.Context, e execution) error {
	if e.open {
		err := r.client.SignalWorkflow(ctx, e.id, "", workflows.RepairSignal, struct{}{})
		if _, closed := errors.AsType[*serviceerror.NotFound](err); closed {
			e.open = false
		} else if err != nil {
			return err
		}
	}
	// A query is answered only after the signals before it.
	answer, err := r.client.QueryWorkflow(ctx, e.id, "", workflows.ExplainQuery)
	if _, gone := errors.AsType[*serviceerror.NotFound](err); gone {
		return nil
	}
	if err != nil || e.open {
		return err
	}
	if e.goal {
		var goal models.Goal
		if err := answer.Get(&goal); err != nil {
			return err
		}
		return r.acts.RepairGoal(ctx, &goal)
	}
	var phase models.Phase
	if err := cmp.Or(answer.Get(&phase), phase.CheckIntact()); err != nil {
		return err
	}
	return r.acts.RepairPhase(ctx, &phase)
}

// repairLastWrites undoes what a workflow task projected if the crash kept that task out of history.
func (r *repairer) repairLastWrites(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, crashBudget)
	defer cancel()
	runs, err := r.acts.Store.LastWritten(ctx, r.machine, crashSpan, crashRows)
	if err != nil {
		return err
	}
	var suspects [][]execution
	for _, run := range runs {
		var ids []string
		if run.Envelope == models.ManagedGoal {
			ids = append(ids, run.ID)
		}
		phases, err := r.acts.Store.PhaseIndex(ctx, run.ID)
		if err != nil {
			return err
		}
		for _, phase := range phases[:min(len(phases), crashRows)] {
			if runs[0].UpdatedMs-phase.UpdatedMs <= crashSpan.Milliseconds() {
				ids = append(ids, models.PhaseWorkflowID(run.ID, phase.PhaseID))
			}
		}
		for _, id := range ids {
			// A closed workflow wrote its projection before it closed.
			described, err := r.client.DescribeWorkflowExecution(ctx, id, "")
			if err == nil && slices.Contains(r.queues, described.ExecutionConfig.TaskQueue.Name) {
				if e := executionOf(described.WorkflowExecutionInfo); e.open {
					suspects = append(suspects, []execution{e})
				}
			}
		}
	}
	return r.repairRuns(ctx, suspects)
}
