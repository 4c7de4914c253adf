package router

import (
	"errors"
	"fmt"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"

	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
	"github.com/signalbox-mcp/signalbox/workflows"
)

func checkClaimant(claimant string) error {
	if len(claimant) > 64 {
		return models.Refuse(models.LimitExceeded, "claimant is %d bytes and the limit is 64", len(claimant)).Try("Use a shorter name.")
	}
	return nil
}

// onGoal sends a request to a goal's workflow. Once the goal is over, ended answers from its last state.
func onGoal[T any](c *call, run models.Run, send func() (T, error), ended func(*models.Goal) (T, error)) (T, error) {
	var none T
	for {
		out, err := send()
		if !errors.Is(err, errNoWorkflow) {
			return out, err
		}
		fate, err := c.fate(run.ID)
		if err != nil {
			return none, err
		}
		goal, _, err := c.store.Goal(c.ctx, run.ID)
		switch {
		case errors.Is(err, store.ErrNotFound):
			return none, unknownRun(run.ID)
		case err != nil:
		case goal.Status != models.RunRunning:
			return ended(goal)
		case fate == enumspb.WORKFLOW_EXECUTION_STATUS_UNSPECIFIED:
			err = c.startGoal(goal) // its planner died before starting it
		case cutOff(fate):
			err = c.closeCutOffGoal(goal)
		case fate != enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING:
			err = fmt.Errorf("the workflow of goal %s is %s, but its projection is open", run.ID, fate)
		}
		if err != nil {
			return none, err
		}
	}
}

// closeCutOffGoal does what a terminated goal could not: its children would stay open for ever.
func (c *call) closeCutOffGoal(goal *models.Goal) error {
	_, children := goal.Cancel(cutOffReason, time.Now())
	for _, child := range children {
		if err := c.client.CancelWorkflow(c.ctx, child, ""); err != nil && !is[*serviceerror.NotFound](err) {
			return err
		}
	}
	return c.store.SaveGoal(c.ctx, store.WholeGoal(goal))
}

// outlook looks at a goal without renewing anything.
func (c *call) outlook(run models.Run) (models.Outlook, error) {
	return onGoal(c, run,
		func() (models.Outlook, error) {
			return query[models.Outlook](c, run.ID, workflows.OutlookQuery, c.holder(""))
		},
		func(ended *models.Goal) (models.Outlook, error) { return ended.Outlook(c.holder("")), nil })
}

func (c *call) visit(run models.Run, visit workflows.Visit) (workflows.Visited, error) {
	if err := checkClaimant(visit.Visitor.Claimant); err != nil {
		return workflows.Visited{}, err
	}
	if visit == (workflows.Visit{Visitor: c.holder("")}) {
		outlook, err := c.outlook(run)
		return workflows.Visited{Outlook: outlook}, err
	}
	deadline := time.Now().Add(visit.Patience)
	visited, err := onGoal(c, run,
		func() (workflows.Visited, error) {
			return update[workflows.Visited](c, run.ID, workflows.VisitUpdate, visit)
		},
		func(ended *models.Goal) (workflows.Visited, error) {
			visited, err := visit.Admit(ended)
			visited.Outlook = ended.Outlook(visit.Visitor)
			return visited, err
		})
	if err == nil && visited.Crowded {
		err = c.watchFromOutside(run, visited.Outlook, deadline)
	}
	return visited, err
}

// watchFromOutside waits for a goal that has no room for another waiting call. Its queries leave no history.
func (c *call) watchFromOutside(run models.Run, outlook models.Outlook, deadline time.Time) (err error) {
	for err == nil && outlook.Idle() && time.Now().Before(deadline) {
		if err = c.sleep(min(time.Second, time.Until(deadline))); err == nil {
			outlook, err = c.outlook(run)
		}
	}
	return err
}

// claim reports false if the goal has moved on since the offer was made.
func (c *call) claim(run models.Run, holder models.Holder, offer models.Offer, first models.Phase) (bool, error) {
	_, err := update[struct{}](c, run.ID, workflows.ClaimUpdate, models.Claim{Holder: holder, Spec: offer.Spec, Phase: first})
	if errors.Is(err, errNoWorkflow) || is[*models.Refusal](err) {
		return false, nil
	}
	return err == nil, err
}

func (c *call) cancelGoal(run models.Run, reason string) (EventResult, error) {
	result := EventResult{Outcome: outcomeOf(run, models.Reply{RunStatus: models.RunCancelled})}
	result.AuthorityMode = Local
	_, err := onGoal(c, run,
		func() (struct{}, error) { return update[struct{}](c, run.ID, workflows.CancelUpdate, reason) },
		func(ended *models.Goal) (struct{}, error) {
			if result.Replayed = ended.Status == models.RunCancelled; result.Replayed {
				return struct{}{}, nil
			}
			return struct{}{}, ended.CheckOpen()
		})
	return result, err
}
