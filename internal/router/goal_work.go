package router

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/models"
	"github.com/signalbox-mcp/signalbox/workflows"
)

// GoalStanding is where a goal stands as a whole.
type GoalStanding struct {
	PlanRevision int                     `json:"plan_revision"`
	Progress     models.Progress         `json:"progress"`
	Candidate    *models.StatusCandidate `json:"goal_status_candidate,omitempty"`
}

func standingOf(outlook models.Outlook) *GoalStanding {
	return &GoalStanding{PlanRevision: outlook.Revision, Progress: outlook.Progress, Candidate: outlook.Candidate}
}

func (c *call) holder(claimant string) models.Holder {
	return models.Holder{Claimant: claimant, Machine: c.machine, Window: c.caller.Window}
}

// goalWork finds the phase that a visitor should work on: that of its own item, else that of the
// best ready one, which a named visitor claims. There is none if the goal has nothing for it.
func (c *call) goalWork(run models.Run, origin models.Origin, visit workflows.Visit) (*models.Phase, models.Outlook, error) {
	visit.Claiming = visit.Visitor.Claimant != ""
	for {
		visited, err := c.visit(run, visit)
		outlook := visited.Outlook
		if err != nil {
			return nil, outlook, err
		}
		if at := slices.IndexFunc(outlook.Held, c.mayResume); at >= 0 {
			phase, err := c.current(run.ID, &outlook.Held[at].Attempt)
			if err != nil {
				return nil, outlook, err
			}
			if visit.Report = phase.Report(); visit.Report == nil {
				return &phase, outlook, nil
			}
			continue // the item has ended, and its report is still on its way
		}

		var unfit error
		raced := false
		for _, offer := range outlook.Offers {
			phase, err := c.prepare(run, offer, origin)
			if ended, ok := errors.AsType[*endedMeanwhile](err); ok {
				visit.Report, raced = ended.report, true
				break
			} else if err != nil {
				unfit = cmp.Or(unfit, err)
				continue
			}
			if !visit.Claiming {
				return &phase, outlook, nil
			}
			if won, err := c.claim(run, visit.Visitor, offer, phase); err != nil {
				return nil, outlook, err
			} else if won {
				if !offer.Lapsed {
					outlook.Progress.Active++
				}
				return &phase, outlook, nil
			}
			raced = true
		}
		if !raced {
			return nil, outlook, unfit
		}
	}
}

// mayResume reports whether a held item is the caller's: by name, or taken up without one where the caller may have been.
func (c *call) mayResume(held models.Holding) bool {
	return held.Holder.Claimant != "" || c.mayHaveBeenIn(held.Holder.Window)
}

func (c *call) mayHaveBeenIn(window string) bool {
	return window == c.caller.Window || !windowIsOpen(window)
}

// claimsNotice reminds an agent with an empty context of the names that it may have claimed under.
// It cannot simply be given the item: the subagents of one window all look alike.
func (c *call) claimsNotice(outlook models.Outlook) string {
	var claims []string
	for _, held := range outlook.Named {
		if c.mayHaveBeenIn(held.Holder.Window) {
			claims = append(claims, fmt.Sprintf("%s by %q", held.Attempt.ID, held.Holder.Claimant))
		}
	}
	if len(claims) == 0 {
		return ""
	}
	return "Claimed: " + models.Clip(strings.Join(claims, ", "), 1000) + ". If one of these claimants is you, ask again with that claimant to resume."
}

// takeUp readies a goal's item for a command: it renews the lease, or claims an item that was only offered.
func (c *call) takeUp(run models.Run, phaseID, claimant string, cmd models.Command) (models.Holder, error) {
	attempt, ok := models.AttemptOf(phaseID)
	switch {
	case phaseID == planningPhase:
		return models.Holder{}, models.Refuse(models.TransitionNotAllowed, "the planning item has no gate: it ends when the graph is sent").Try("%s", graphCall(run.ID))
	case !ok || len(phaseID) > maxPhaseIDBytes:
		return models.Holder{}, models.Refuse(models.InvalidArguments, "%q is not a phase_id of goal %s", models.Clip(phaseID, 140), run.ID).
			Try("Use work_item.phase_id from %s", models.NextCall(run.ID))
	}
	visit := workflows.Visit{Visitor: c.holder(claimant), Attempt: &attempt, ExpectedPlanRevision: cmd.ExpectedPlanRevision}
	for {
		visited, err := c.visit(run, visit)
		if err != nil || visited.Unclaimed == nil {
			return visited.Holder, err
		}
		phase, err := c.prepare(run, *visited.Unclaimed, cmd.Origin)
		if ended, ok := errors.AsType[*endedMeanwhile](err); ok {
			visit.Report = ended.report
			continue
		} else if err != nil {
			return models.Holder{}, err
		}
		// A command that would be refused must claim nothing.
		if phase.ID() != phaseID {
			return models.Holder{}, notCurrent(&phase, phaseID)
		}
		if _, err := phase.Admit(cmd); err != nil {
			return models.Holder{}, err
		}
		if won, err := c.claim(run, visit.Visitor, *visited.Unclaimed, phase); won || err != nil {
			return visit.Visitor, err
		}
	}
}

// afterItem settles an item that has just ended, and adds the holder's next one to the outcome.
func (c *call) afterItem(run models.Run, claimant string, origin models.Origin, report *models.ItemReport, outcome *Outcome) error {
	next, outlook, err := c.goalWork(run, origin, workflows.Visit{Visitor: c.holder(claimant), Report: report})
	if err != nil && !is[*models.Refusal](err) {
		return err
	}
	outcome.RunStatus, outcome.GoalStanding = cmp.Or(outlook.Status, models.RunRunning), standingOf(outlook)
	switch {
	case err != nil:
		outcome.Notice = notHandedOut(err)
	case next != nil:
		outcome.WorkItem = next.WorkItem()
	case outlook.Status == models.RunRunning:
		outcome.NextCall = idleHint(run.ID, claimant, outlook)
	}
	return nil
}

func idleHint(runID, claimant string, outlook models.Outlook) string {
	if outlook.Candidate != nil {
		return fmt.Sprintf(`plan_work {"workflow_run_id": %q, "work_items": […]} with the whole graph; a failed item in it is retried.`, runID)
	}
	name := ""
	if claimant != "" {
		name = fmt.Sprintf(`"claimant": %q, `, claimant)
	}
	return fmt.Sprintf(`get_next_work {"workflow_run_id": %q, %s"wait_seconds": 45}`, runID, name)
}

// activeAttempt is the attempt that an event means when it names an item or a claimant in place of a phase.
func (c *call) activeAttempt(run models.Run, itemID, claimant string) (*models.Attempt, error) {
	goal, _, err := c.store.Goal(c.ctx, run.ID)
	if err != nil {
		return nil, err
	}
	for _, item := range goal.Items {
		if item.Status == models.ItemActive && (item.ID == itemID || (itemID == "" && claimant != "" && item.Holder.Claimant == claimant)) {
			return &models.Attempt{ID: item.ID, Number: item.Attempts}, nil
		}
	}
	return nil, models.Refuse(models.InvalidArguments, "the event names no phase and no active work item of goal %s", run.ID).
		Try("Pass work_item.phase_id from %s", models.NextCall(run.ID))
}
