package workflows

import (
	"slices"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/workflow"

	"github.com/signalbox-mcp/signalbox/models"
)

// Visit is any call on a goal by an agent. It renews the agent's lease.
type Visit struct {
	Visitor models.Holder `json:"visitor"`
	// Attempt is the one that the call is about to act on.
	Attempt              *models.Attempt `json:"attempt,omitempty"`
	ExpectedPlanRevision *int            `json:"expected_plan_revision,omitempty"`
	// Report spares the visitor the wait for its item's own signal.
	Report *models.ItemReport `json:"report,omitempty"`
	// Claiming says that the visitor will claim what it is offered.
	Claiming bool `json:"claiming,omitempty"`
	// Patience is how long to wait if there is nothing to work on.
	Patience time.Duration `json:"patience,omitempty"`
}

// Visited is the answer to a Visit.
type Visited struct {
	Outlook models.Outlook `json:"outlook"`
	// Unclaimed is set when the attempt has to be claimed first, and Holder when it has been.
	Unclaimed *models.Offer `json:"unclaimed,omitempty"`
	Holder    models.Holder `json:"holder,omitzero"`
	// Crowded says that the visit did not wait, because maxWaiting others do.
	Crowded bool `json:"crowded,omitempty"`
}

// maxWaiting leaves agents that work half of the ten updates that a stock Temporal admits at once.
const maxWaiting = 5

// Admit decides, without changing anything, whether the visit may go ahead.
func (v Visit) Admit(goal *models.Goal) (Visited, error) {
	if revision := goal.Revision().Number; v.ExpectedPlanRevision != nil && *v.ExpectedPlanRevision != revision {
		return Visited{}, models.WrongPlanRevision(revision, *v.ExpectedPlanRevision)
	}
	if v.Attempt == nil {
		return Visited{}, nil
	}
	unclaimed, err := goal.Access(*v.Attempt, v.Visitor)
	if err != nil || unclaimed != nil {
		return Visited{Unclaimed: unclaimed}, err
	}
	return Visited{Holder: goal.Item(v.Attempt.ID).Holder}, nil
}

func (f *goalFlow) visit(ctx workflow.Context, v Visit) (visited Visited, err error) {
	err = f.exclusively(ctx, func() error {
		var changed []*models.Item
		if visited, err = v.Admit(f.goal); err != nil {
			return err
		}
		if v.Report != nil {
			if item := f.goal.Settle(*v.Report, workflow.Now(ctx)); item != nil {
				changed = append(changed, item)
			}
		}
		if changed = append(changed, f.goal.Renew(v.Visitor, v.Attempt, workflow.Now(ctx))...); len(changed) > 0 {
			f.leased = true
			f.record(ctx, nil, changed...)
		}
		return nil
	})
	if err != nil {
		return visited, err
	}
	if visited.Crowded = v.Patience > 0 && f.waiting >= maxWaiting; !visited.Crowded {
		err = f.awaitWork(ctx, v)
	}
	visited.Outlook = f.goal.Outlook(v.Visitor)
	if outlook := &visited.Outlook; v.Claiming && len(outlook.Held) == 0 && len(outlook.Offers) > 0 {
		if offer := f.goal.Earmark(v.Visitor, workflow.Now(ctx)); offer != nil {
			others := slices.DeleteFunc(outlook.Offers, func(other models.Offer) bool { return other.Attempt.ID == offer.Attempt.ID })
			outlook.Offers = append([]models.Offer{*offer}, others...)
		}
	}
	return visited, err
}

func (f *goalFlow) awaitWork(ctx workflow.Context, v Visit) error {
	f.waiting++
	defer func() { f.waiting-- }()
	seen, idle := -1, true
	return f.linger(ctx, v.Patience, func() bool {
		if seen != f.changes {
			outlook := f.goal.Outlook(v.Visitor)
			seen, idle = f.changes, outlook.Idle() && (v.Visitor.Claimant == "" || len(outlook.Held) == 0)
		}
		return !idle
	})
}

// claim gives an item to the first who asks, and starts the attempt as a child.
func (f *goalFlow) claim(ctx workflow.Context, claim models.Claim) (struct{}, error) {
	return struct{}{}, f.exclusively(ctx, func() error {
		if err := f.goal.AdmitClaim(claim); err != nil {
			return err
		}
		if item := f.goal.Item(claim.Phase.Run.Item.ID); item.Lapsed {
			f.stopChild(item.WorkflowID)
		}
		changed := f.goal.Grant(claim, workflow.Now(ctx))
		f.leased = true
		f.record(ctx, &claim.Phase, changed...)
		f.startChild(claim.Phase)
		return nil
	})
}

// startChild runs an attempt on its claimant's machine. It outlives a continue-as-new, and reports back by signal.
func (f *goalFlow) startChild(first models.Phase) {
	ctx := workflow.WithChildOptions(f.life, workflow.ChildWorkflowOptions{
		WorkflowID:            first.Run.WorkflowID(),
		TaskQueue:             models.TaskQueue(first.Run.Place.Machine),
		WorkflowTaskTimeout:   TaskTimeout,
		WorkflowIDReusePolicy: enumspb.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE,
		ParentClosePolicy:     enumspb.PARENT_CLOSE_POLICY_ABANDON,
		StaticSummary:         childSummary(first.Run.Item.ID, first.Run.Objective),
	})
	started := workflow.ExecuteChildWorkflow(ctx, Outermost(first.Run), first).GetChildWorkflowExecution()
	f.starting++
	f.spawn(f.life, func(ctx workflow.Context) {
		if err := started.Get(ctx, nil); err != nil {
			workflow.GetLogger(ctx).Error("An item's workflow did not start; its lease will free it", "error", err)
		}
		f.starting--
	})
}

func (f *goalFlow) stopChild(workflowID string) {
	f.spawn(f.life, func(ctx workflow.Context) {
		if workflow.Await(ctx, func() bool { return f.starting == 0 }) == nil {
			// It fails only if the child has ended by itself.
			_ = workflow.RequestCancelExternalWorkflow(ctx, workflowID, "").Get(ctx, nil)
		}
	})
}

// Outermost names the workflow type that a single or phased run starts as.
func Outermost(run models.Run) string {
	if run.HasParent() {
		return "Run"
	}
	return "Phase"
}
