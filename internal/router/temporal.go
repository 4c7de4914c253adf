package router

import (
	"crypto/rand"
	"errors"
	"strings"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/signalbox-mcp/signalbox/activities"
	"github.com/signalbox-mcp/signalbox/workflows"
)

// errNoWorkflow says that a workflow is not open: it has closed, or has not started yet.
var errNoWorkflow = errors.New("no open workflow")

func newKey() string { return strings.ToLower(rand.Text()[:10]) }

// backoff paces the tries of one call.
type backoff struct{ waited time.Duration }

func (b *backoff) pause(c *call) error {
	delay := min(2*time.Millisecond+b.waited/3, 100*time.Millisecond)
	b.waited += delay
	return c.sleep(delay)
}

func (c *call) sleep(delay time.Duration) error {
	select {
	case <-time.After(delay):
		return nil
	case <-c.ctx.Done():
		return c.ctx.Err()
	}
}

func is[T error](err error) bool {
	_, ok := errors.AsType[T](err)
	return ok
}

// notReadyFor is how long a workflow may fail its tasks before it counts as corrupt.
const notReadyFor = 15 * time.Second

// persist repeats a request that Temporal turned away for the moment, as in a burst of updates.
func (c *call) persist(request func() error) error {
	for retry := (backoff{}); ; {
		err := request()
		switch {
		case is[*serviceerror.NotFound](err):
			return errNoWorkflow
		case is[*serviceerror.WorkflowNotReady](err) && retry.waited < notReadyFor:
		case !is[*serviceerror.ResourceExhausted](err) && !workflows.RollingOver(err):
			return activities.Unpack(err)
		}
		if err := retry.pause(c); err != nil {
			return err
		}
	}
}

// update sends an update and waits for its answer. Every handler recognises a repeat by itself.
func update[Out, In any](c *call, workflowID, name string, in In) (out Out, err error) {
	err = c.persist(func() error {
		handle, err := c.client.UpdateWorkflow(c.ctx, client.UpdateWorkflowOptions{
			WorkflowID: workflowID, UpdateName: name, Args: []any{in}, WaitForStage: client.WorkflowUpdateStageCompleted,
		})
		if err != nil {
			return err
		}
		return handle.Get(c.ctx, &out)
	})
	return out, err
}

// query asks an open workflow. A closed one is not replayed: its projection has the answer.
func query[Out any](c *call, workflowID, name string, args ...any) (out Out, err error) {
	err = c.persist(func() error {
		answer, err := c.client.QueryWorkflowWithOptions(c.ctx, &client.QueryWorkflowWithOptionsRequest{
			WorkflowID: workflowID, QueryType: name, Args: args, QueryRejectCondition: enumspb.QUERY_REJECT_CONDITION_NOT_OPEN,
		})
		switch {
		case err != nil:
			return err
		case answer.QueryRejected != nil:
			return errNoWorkflow
		}
		return answer.QueryResult.Get(&out)
	})
	return out, err
}

// start starts a workflow unless one is running under that ID.
func start[In any](c *call, workflowID, workflowType, queue, objective string, in In) error {
	return c.persist(func() error {
		_, err := c.client.ExecuteWorkflow(c.ctx, client.StartWorkflowOptions{
			ID: workflowID, TaskQueue: queue, WorkflowTaskTimeout: workflows.TaskTimeout, StaticSummary: workflows.Summary(objective),
			WorkflowIDConflictPolicy: enumspb.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
		}, workflowType, in)
		return err
	})
}

// fate is a workflow's status, or unspecified if Temporal does not know it.
func (c *call) fate(workflowID string) (enumspb.WorkflowExecutionStatus, error) {
	described, err := c.client.DescribeWorkflowExecution(c.ctx, workflowID, "")
	if is[*serviceerror.NotFound](err) {
		err = nil
	}
	return described.GetWorkflowExecutionInfo().GetStatus(), err
}

// cutOff reports whether a workflow was ended from outside, so that it could not record its own end.
func cutOff(fate enumspb.WorkflowExecutionStatus) bool {
	return fate == enumspb.WORKFLOW_EXECUTION_STATUS_TERMINATED || fate == enumspb.WORKFLOW_EXECUTION_STATUS_CANCELED
}

const cutOffReason = "its workflow was terminated in Temporal"
