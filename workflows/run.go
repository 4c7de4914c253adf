package workflows

import (
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/workflow"

	"github.com/signalbox-mcp/signalbox/models"
)

// Run takes a phased run, or a goal's phased item, through its phases from the given one.
// Each is a child, and has worked out the entry of the next by the time it ends.
func Run(ctx workflow.Context, phase models.Phase) (models.RunStatus, error) {
	if err := workflow.SetQueryHandler(ctx, ExplainQuery, func() (models.Phase, error) { return phase, nil }); err != nil {
		return "", err
	}
	for {
		workflow.SetCurrentDetails(ctx, runDetails(&phase))
		child := workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
			WorkflowID:            phase.WorkflowID(),
			WorkflowTaskTimeout:   TaskTimeout,
			WorkflowIDReusePolicy: enumspb.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE,
			WaitForCancellation:   true,
			StaticSummary:         childSummary(phase.Spec().Name, phase.Objective()),
		})
		var ended models.Phase
		if err := workflow.ExecuteChildWorkflow(child, Phase, phase).Get(ctx, &ended); err != nil && ctx.Err() == nil {
			return "", err
		} else if err == nil && !ended.RunGoesOn() {
			phase = ended
			workflow.SetCurrentDetails(ctx, runDetails(&phase))
			return phase.RunStatus, nil
		} else if err == nil {
			phase = ended.Successor()
		}
		if ctx.Err() != nil {
			// The cancellation fell between two phases, so no child is there to record it.
			life, _ := workflow.NewDisconnectedContext(ctx)
			phase.Close(models.RunCancelled, cancelledReason, workflow.Now(life))
			workflow.SetCurrentDetails(life, runDetails(&phase))
			return phase.RunStatus, local(life, act.ProjectPhase, &phase).Get(life, nil)
		}
		// Each child's input and result holds all the notes so far.
		if workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
			return "", workflow.NewContinueAsNewError(ctx, Run, phase)
		}
	}
}
