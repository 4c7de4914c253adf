package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/signalbox-mcp/signalbox/activities"
	"github.com/signalbox-mcp/signalbox/models"
)

// Steer replaces a goal's graph.
type Steer struct {
	models.Call
	activities.NewItems
	ExpectedPlanRevision *int `json:"expected_plan_revision,omitempty"`
}

// Steered is the answer to a Steer. Its diff is that of the stored plan.
type Steered struct {
	Revision models.Revision `json:"revision"`
	// Unchanged is set when the items were those of the current plan.
	Unchanged bool `json:"unchanged,omitempty"`
	Replayed  bool `json:"replayed,omitempty"`
}

// Admit decides, without changing anything, whether the goal may be steered.
// It returns the revision that an earlier try of the same call made.
func (s Steer) Admit(goal *models.GoalHead) (*models.Revision, error) {
	for i := range goal.Revisions {
		if repeat, err := s.Repeats(goal.Revisions[i].Call); repeat || err != nil {
			return &goal.Revisions[i], err
		}
	}
	switch revision := goal.Revision().Number; {
	case s.ExpectedPlanRevision != nil && *s.ExpectedPlanRevision != revision:
		return nil, models.WrongPlanRevision(revision, *s.ExpectedPlanRevision)
	case revision >= models.MaxRevisions:
		return nil, models.Refuse(models.LimitExceeded, "a goal has at most %d plan revisions", models.MaxRevisions).
			Try("Plan the remaining work as a new goal.")
	}
	return nil, goal.CheckOpen()
}

func (f *goalFlow) steer(ctx workflow.Context, s Steer) (steered Steered, err error) {
	err = f.exclusively(ctx, func() error {
		steered, err = f.revise(ctx, s)
		return err
	})
	return steered, err
}

// revise is the one handler behind the steer update and signal. The caller holds the lock.
func (f *goalFlow) revise(ctx workflow.Context, s Steer) (Steered, error) {
	earlier, err := s.Admit(&f.goal.GoalHead)
	if err != nil {
		return Steered{}, err
	}
	if earlier != nil {
		return Steered{Revision: *earlier, Replayed: true}, nil
	}
	var revised activities.Revised
	snapshot := *f.goal
	if err := local(ctx, act.RevisePlan, &snapshot, s.NewItems).Get(ctx, &revised); err != nil {
		return Steered{}, activities.Unpack(err)
	}
	if revised.Plan == "" {
		return Steered{Revision: f.goal.Revision(), Unchanged: true}, nil
	}
	f.goal.Adopt(revised.Nodes, models.Revision{Call: s.Call, Plan: revised.Plan, At: workflow.Now(ctx)})
	f.goal.Backup = revised.Backup
	f.changes++
	f.describe()
	f.project(f.repair(ctx))
	for _, phase := range revised.Consenting {
		// It fails only if the phase has ended, and its proposal with it.
		_ = workflow.SignalExternalWorkflow(ctx, phase, "", RevisedSignal, f.goal.Revision().Number).Get(ctx, nil)
	}
	return Steered{Revision: f.goal.Revision()}, nil
}
