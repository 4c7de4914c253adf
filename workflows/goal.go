package workflows

import (
	"cmp"
	"errors"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/signalbox-mcp/signalbox/activities"
	"github.com/signalbox-mcp/signalbox/models"
)

// The updates, signals and queries of a Goal.
const (
	VisitUpdate  = "visit"
	ClaimUpdate  = "claim"
	SteerUpdate  = "steer"
	CancelUpdate = "cancel"
	SteerSignal  = "steer"
	ReportSignal = "item-ended"
	OutlookQuery = "outlook"
)

type goalFlow struct {
	*flow
	goal *models.Goal
	// changes counts up, so that waiters look at the graph only when it may differ.
	changes int
	// leased is set when a lease has begun that no timer covers.
	leased bool
	// starting counts the children that have been asked for and have not yet started.
	starting int
	// waiting counts the visits that wait for an item.
	waiting int
}

// Goal schedules a managed goal's items, each attempt as a child, until all are complete or it is cancelled.
func Goal(ctx workflow.Context, goal *models.Goal) (models.RunStatus, error) {
	f := &goalFlow{goal: goal}
	f.flow = newFlow(ctx, goal.Refuse, func(ctx workflow.Context) error {
		return local(ctx, act.RepairGoal, goal).Get(ctx, nil)
	})
	if err := cmp.Or(f.listen(), f.run(ctx), f.leave()); err != nil {
		return goal.Status, err
	}
	if goal.Status == models.RunRunning {
		return goal.Status, workflow.NewContinueAsNewError(ctx, Goal, goal)
	}
	return goal.Status, nil
}

func (f *goalFlow) listen() error {
	f.describe()
	onSignal(f.flow, SteerSignal, `Replace the graph: {"work_items": [{"id": "…", "objective": "…"}]}.`,
		func(payload struct {
			Items []models.ItemSpec `json:"work_items"`
		},
		) (string, error) {
			return "", second(f.revise(f.life, Steer{NewItems: activities.NewItems{Items: payload.Items}}))
		})
	onSignal(f.flow, ReportSignal, "Sent by an item's last phase.", func(report models.ItemReport) (string, error) {
		if item := f.goal.Settle(report, workflow.Now(f.life)); item != nil {
			f.record(f.life, nil, item)
		}
		return "", nil
	})
	return errors.Join(
		workflow.SetQueryHandler(f.life, ExplainQuery, func() (*models.Goal, error) { return f.goal, nil }),
		workflow.SetQueryHandler(f.life, OutlookQuery, func(visitor models.Holder) (models.Outlook, error) { return f.goal.Outlook(visitor), nil }),
		onUpdate(f.flow, VisitUpdate, func(v Visit) error { return second(v.Admit(f.goal)) }, f.visit),
		onUpdate(f.flow, ClaimUpdate, f.goal.AdmitClaim, f.claim),
		onUpdate(f.flow, SteerUpdate, func(s Steer) error { return second(s.Admit(&f.goal.GoalHead)) }, f.steer),
		onUpdate(f.flow, CancelUpdate, func(string) error { return f.goal.CheckOpen() }, f.cancel),
	)
}

// run frees items as their leases end, and returns once the goal is over or its history is long.
func (f *goalFlow) run(ctx workflow.Context) error {
	done := func() bool { return !f.lock.IsLocked() && (f.goal.Status != models.RunRunning || f.historyIsLong()) }
	for !done() {
		if ctx.Err() != nil {
			_, _ = f.cancel(f.life, cancelledReason) // refused only if the goal has ended meanwhile
			continue
		}
		// Leases are all of one length, so none that begins later can end before the next.
		var next time.Time
		err := f.exclusively(f.life, func() error {
			var lapsed []*models.Item
			if lapsed, next = f.goal.Lapse(workflow.Now(ctx)); len(lapsed) > 0 {
				f.record(f.life, nil, lapsed...)
			}
			f.leased = false
			return nil
		})
		if err := cmp.Or(err, f.wait(next, func() bool { return done() || ctx.Err() != nil || (f.leased && next.IsZero()) })); err != nil {
			return err
		}
	}
	return nil
}

// record projects the goal's head with the items that changed and a claimed attempt's first phase.
func (f *goalFlow) record(ctx workflow.Context, first *models.Phase, changed ...*models.Item) {
	f.changes++
	f.describe()
	change := activities.GoalChange{Head: f.goal.GoalHead, First: first, Items: map[string]models.ItemState{}}
	for _, item := range changed {
		change.Items[item.ID] = item.ItemState
	}
	// Only a whole repair makes up for a change that was missed.
	if err := local(ctx, act.ProjectGoal, change).Get(ctx, nil); err != nil {
		f.project(err)
	}
}

func (f *goalFlow) describe() {
	workflow.SetCurrentDetails(f.life, goalDetails(f.goal.Outlook(models.Holder{})))
}

func (f *goalFlow) cancel(ctx workflow.Context, reason string) (struct{}, error) {
	return struct{}{}, f.exclusively(ctx, func() error {
		if err := f.goal.CheckOpen(); err != nil {
			return err
		}
		released, children := f.goal.Cancel(reason, workflow.Now(ctx))
		for _, child := range children {
			f.stopChild(child)
		}
		f.record(ctx, nil, released...)
		return nil
	})
}
