package activities

import (
	"context"

	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
)

// GoalChange is what one step of a goal projects.
type GoalChange = store.GoalChange

// ProjectPhase writes a phase's state to the operational database.
func (a *Activities) ProjectPhase(ctx context.Context, p *models.Phase) error {
	return a.Store.SavePhase(ctx, p)
}

// RepairPhase is ProjectPhase for a projection that is missing or may be ahead of history.
func (a *Activities) RepairPhase(ctx context.Context, p *models.Phase) error {
	if !p.Status.Ended() {
		if err := a.Store.DropLaterPhases(ctx, p); err != nil {
			return err
		}
	}
	return a.Store.SavePhase(ctx, p)
}

// ProjectGoal writes a change of a goal to the operational database.
func (a *Activities) ProjectGoal(ctx context.Context, change GoalChange) error {
	return a.Store.SaveGoal(ctx, change)
}

// RepairGoal projects a whole goal, and restores its plan and texts as far as history has them.
func (a *Activities) RepairGoal(ctx context.Context, goal *models.Goal) error {
	texts, err := textsInHistory(goal)
	if err != nil {
		return err
	}
	if err := a.Store.PutTexts(ctx, goal.Run.ID, texts); err != nil {
		return err
	}
	return a.Store.SaveGoal(ctx, store.WholeGoal(goal))
}
