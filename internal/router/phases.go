package router

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	enumspb "go.temporal.io/api/enums/v1"

	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
	"github.com/signalbox-mcp/signalbox/workflows"
)

const (
	// startGrace is how long a phase's workflow may take to appear before the router looks into why.
	startGrace = time.Second
	// lookEvery spaces the reads of the projection meanwhile, which on a busy machine delay that very workflow.
	lookEvery = 200 * time.Millisecond
)

func (c *call) startRun(first *models.Phase) error {
	run := first.Run
	return start(c, run.WorkflowID(), workflows.Outermost(run), models.TaskQueue(c.machine), run.Objective, first)
}

// current is the phase that a run, or an attempt at a goal's item, stands in, as history has it.
func (c *call) current(runID string, attempt *models.Attempt) (models.Phase, error) {
	phase, err := c.store.LatestPhase(c.ctx, runID, attempt)
	for err == nil && c.client != nil && phase.Run.Place.Machine == c.machine && !phase.Status.Ended() {
		if phase, err = c.refresh(phase); err != nil || !phase.RunGoesOn() || phase.Next == nil {
			break
		}
		phase = phase.Successor()
	}
	return phase, err
}

// refresh replaces a projected phase by its workflow's own state. One that has not started yet stays as it is.
func (c *call) refresh(phase models.Phase) (models.Phase, error) {
	live, err := query[models.Phase](c, phase.WorkflowID(), workflows.ExplainQuery)
	if !errors.Is(err, errNoWorkflow) {
		return live, err
	}
	fate, err := c.fate(phase.WorkflowID())
	switch {
	case err != nil:
		return phase, err
	case fate == enumspb.WORKFLOW_EXECUTION_STATUS_COMPLETED:
		return c.store.Phase(c.ctx, phase.Run.ID, phase.ID())
	case cutOff(fate):
		return phase, c.closeCutOff(&phase)
	}
	return phase, nil
}

func (c *call) closeCutOff(phase *models.Phase) error {
	phase.Close(models.RunCancelled, cutOffReason, time.Now())
	return c.store.SavePhase(c.ctx, phase)
}

// onPhase sends a request to a phase's workflow, waiting for it if the call came
// early. Once the phase has ended, ended answers from its last state.
func onPhase[T any](c *call, run models.Run, phaseID string, send func(workflowID string) (T, error), ended func(*models.Phase) (T, error)) (T, error) {
	var none T
	for retry, lookAt := (backoff{}), time.Duration(0); ; {
		out, err := send(models.PhaseWorkflowID(run.ID, phaseID))
		if !errors.Is(err, errNoWorkflow) {
			return out, err
		}
		if retry.waited >= lookAt {
			lookAt = retry.waited + lookEvery
			phase, err := c.entered(run, phaseID)
			if err == nil && !phase.Status.Ended() && retry.waited > startGrace {
				err = c.revive(&phase)
			}
			if err != nil {
				return none, err
			}
			if phase.Status.Ended() {
				return ended(&phase)
			}
		}
		if err := retry.pause(c); err != nil {
			return none, err
		}
	}
}

// revive deals with an open phase that has no workflow: its planner died before starting it, or it was ended from outside.
func (c *call) revive(phase *models.Phase) error {
	fate, err := c.fate(phase.Run.WorkflowID())
	switch {
	case err != nil || fate == enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING:
		return err
	case fate == enumspb.WORKFLOW_EXECUTION_STATUS_UNSPECIFIED:
		return c.startRun(phase)
	case fate == enumspb.WORKFLOW_EXECUTION_STATUS_COMPLETED:
		if *phase, err = c.store.Phase(c.ctx, phase.Run.ID, phase.ID()); err == nil && !phase.Status.Ended() {
			err = fmt.Errorf("the workflow of %s has completed, but its projection is %s", phase.WorkflowID(), phase.Status)
		}
		return err
	}
	return c.closeCutOff(phase)
}

// entered is a phase's projection, or the refusal for one that has not been entered.
func (c *call) entered(run models.Run, phaseID string) (models.Phase, error) {
	phase, err := c.store.Phase(c.ctx, run.ID, phaseID)
	if !errors.Is(err, store.ErrNotFound) {
		return phase, err
	}
	var attempt *models.Attempt
	if named, inGoal := models.AttemptOf(phaseID); inGoal && isGoal(run) {
		attempt = &named
	}
	current, err := c.current(run.ID, attempt)
	switch {
	case errors.Is(err, store.ErrNotFound):
		if _, err := c.store.Listing(c.ctx, run.ID); errors.Is(err, store.ErrNotFound) {
			return phase, unknownRun(run.ID)
		}
		return phase, models.Refuse(models.InvalidArguments, "run %s has no phase %q under way", run.ID, models.Clip(phaseID, 140)).Try("%s", models.NextCall(run.ID))
	case err != nil || current.ID() == phaseID:
		return current, err
	}
	return phase, notCurrent(&current, phaseID)
}

// notCurrent refuses a phase ID that is not that of the phase to work on.
func notCurrent(current *models.Phase, phaseID string) error {
	var ids []string
	for i := range current.Run.Phases {
		ids = append(ids, current.Run.PhaseID(i))
	}
	refusal := models.Refuse(models.InvalidArguments, "there is no phase %q; the phases are %s", models.Clip(phaseID, 140), strings.Join(ids, ", "))
	if slices.Contains(ids, phaseID) {
		refusal = models.Refuse(models.TransitionNotAllowed, "phase %s has not been entered: phase %s is %s", phaseID, current.ID(), current.Status)
	}
	return refusal.Try("%s", current.WayForward())
}

// checkOwnMachine refuses work on a phase whose checkout, skills and checks are on a teammate's machine.
func (c *call) checkOwnMachine(runID, machine string) error {
	if machine == "" || machine == c.machine {
		return nil
	}
	return models.Refuse(models.StateConflict, "this work is being done on another machine").Try("%s", models.NextCall(runID))
}
