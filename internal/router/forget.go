package router

import (
	"cmp"
	"context"
	"errors"
	"slices"

	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"github.com/signalbox-mcp/signalbox/internal/checks"
	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
)

// Forgotten names a run that is gone.
type Forgotten struct {
	RunID string `json:"forgotten"`
}

// Forget deletes a run, open or closed: its workflows with all their history, its rows, its check logs and its observations.
// It is for people: no tool reaches it.
func (s *Service) Forget(ctx context.Context, caller Caller, runID string) (Forgotten, error) {
	return do(ctx, s, caller, 0, func(c *call) (Forgotten, error) { return Forgotten{runID}, c.forget(runID) })
}

func (c *call) forget(runID string) error {
	// Only its row is read, so that a corrupt run can be forgotten too.
	if _, err := c.store.Listing(c.ctx, runID); errors.Is(err, store.ErrNotFound) {
		return unknownRun(runID)
	} else if err != nil {
		return err
	}
	// The parent first, so that it starts nothing more while the rest are listed.
	if err := c.deleteWorkflow(runID); err != nil {
		return err
	}
	phases, err := c.store.PhaseIndex(c.ctx, runID)
	if err != nil {
		return err
	}
	var ids []string
	for _, phase := range phases {
		if phase.AttemptKey != "" {
			ids = append(ids, runID+"/"+phase.AttemptKey)
		}
		ids = append(ids, models.PhaseWorkflowID(runID, phase.PhaseID))
	}
	slices.Sort(ids)
	var group errgroup.Group
	group.SetLimit(8)
	for _, id := range slices.Compact(ids) {
		group.Go(func() error { return c.deleteWorkflow(id) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	// The rows go last: until then, forgetting again finds whatever is left.
	c.runs.Remove(runID)
	return errors.Join(checks.ForgetLogs(c.dir, runID), c.ledger().Forget(runID), c.memory().Forget(c.ctx, append(ids, runID)), c.store.Forget(c.ctx, runID))
}

// deleteWorkflow ends a workflow and deletes it with every earlier run that it continued from.
func (c *call) deleteWorkflow(workflowID string) error {
	if err := c.client.TerminateWorkflow(c.ctx, workflowID, "", "forgotten"); err != nil && !is[*serviceerror.NotFound](err) {
		return err
	}
	described, err := c.client.DescribeWorkflowExecution(c.ctx, workflowID, "")
	var chain []string
	for id := described.GetWorkflowExecutionInfo().GetExecution().GetRunId(); err == nil && id != ""; {
		events := c.client.GetWorkflowHistory(c.ctx, workflowID, id, false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		if !events.HasNext() {
			break
		}
		first, readErr := events.Next()
		if err = readErr; err == nil {
			chain, id = append(chain, id), first.GetWorkflowExecutionStartedEventAttributes().GetContinuedExecutionRunId()
		}
	}
	if err != nil && !is[*serviceerror.NotFound](err) {
		return err
	}
	// Oldest first, so that an interrupted deletion can still follow the chain.
	for _, id := range slices.Backward(chain) {
		_, err := c.client.WorkflowService().DeleteWorkflowExecution(c.ctx, &workflowservice.DeleteWorkflowExecutionRequest{
			Namespace: cmp.Or(c.cfg.Temporal.Namespace, client.DefaultNamespace), WorkflowExecution: &commonpb.WorkflowExecution{WorkflowId: workflowID, RunId: id},
		})
		if err != nil && !is[*serviceerror.NotFound](err) {
			return err
		}
	}
	return nil
}
