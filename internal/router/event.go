package router

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/signalbox-mcp/signalbox/models"
)

// EventResult is the answer of record_work_event.
type EventResult struct {
	PhaseID     string             `json:"phase_id,omitempty"`
	PhaseStatus models.PhaseStatus `json:"status,omitempty"`
	EventIDs    []string           `json:"event_ids,omitempty"`
	Outcome
}

// Event records an observation on a phase, or cancels the run.
func (s *Service) Event(ctx context.Context, caller Caller, args models.EventArgs) (EventResult, error) {
	key, phaseID := newKey(), args.PhaseID
	return do(ctx, s, caller, 0, func(c *call) (EventResult, error) {
		run, err := c.workOn(args.RunID, args.Common, args.GoalBindingID, EventTool)
		// A person may always end our own record of a run; that changes no native Goal.
		if caller.Person && args.Observation.Transition == models.Cancel {
			run, err = c.run(args.RunID, args.Common)
		}
		if err != nil {
			return EventResult{}, err
		}
		cmd, err := args.Command()
		if err != nil {
			return EventResult{}, err
		}
		cmd.Key, cmd.Origin, cmd.Host = cmp.Or(cmd.Key, key), caller.origin(args.Common), caller.Host
		if cmd.Trigger == models.Cancel {
			return c.cancel(run, cmd)
		}
		if phaseID == "" {
			if phaseID, err = c.impliedPhase(run, args); err != nil {
				return EventResult{}, err
			}
		}
		refund, err := c.spendReceipt(run, phaseID, args.ActivationReceiptRef, cmd)
		if err != nil {
			return EventResult{}, err
		}
		reply, outcome, err := c.command(run, phaseID, args.Claimant, cmd)
		if is[*models.Refusal](err) {
			err = errors.Join(err, refund())
		}
		if cmd.Trigger != models.Resume && !reply.Receipt.Status.Ended() {
			outcome.WorkItem = nil
		}
		return eventResult(run.ID, phaseID, reply, outcome), err
	})
}

func eventResult(runID, phaseID string, reply models.Reply, outcome Outcome) EventResult {
	eventID := fmt.Sprintf("%s#%d", models.PhaseWorkflowID(runID, phaseID), reply.Receipt.Version)
	return EventResult{PhaseID: phaseID, PhaseStatus: reply.Receipt.Status, EventIDs: []string{eventID}, Outcome: outcome}
}

// impliedPhase is the phase that an event without a phase_id means.
func (c *call) impliedPhase(run models.Run, args models.EventArgs) (string, error) {
	itemID := args.Observation.WorkItemID
	if !isGoal(run) && itemID != "" {
		return itemID, nil
	}
	var attempt *models.Attempt
	if isGoal(run) {
		var err error
		if attempt, err = c.activeAttempt(run, itemID, args.Claimant); err != nil {
			return "", err
		}
	}
	phase, err := c.current(run.ID, attempt)
	// Sent twice, either would also end whatever came next.
	if trigger := args.Observation.Transition; err == nil && (trigger == models.Skip || (trigger == models.Fail && isGoal(run) && itemID == "")) {
		err = models.Refuse(models.InvalidArguments, "%s needs phase_id", trigger).Try(`Repeat the call with "phase_id": %q.`, phase.ID())
	}
	if err != nil {
		return "", err
	}
	return phase.ID(), nil
}

// cancel ends a whole run, whichever phase it stands in.
func (c *call) cancel(run models.Run, cmd models.Command) (EventResult, error) {
	if err := c.mayCancel(run); err != nil {
		return EventResult{}, err
	}
	if isGoal(run) {
		return c.cancelGoal(run, cmd.Reason)
	}
	cmd.WorkItemID = ""
	for {
		phase, err := c.current(run.ID, nil)
		if err != nil {
			return EventResult{}, err
		}
		if _, err := phase.Admit(cmd); phase.RunStatus == models.RunCancelled && !models.Refused(err, models.IdempotencyConflict) {
			reply := phase.Reply(models.Receipt{Version: phase.Version, Status: phase.Status}, true)
			return eventResult(run.ID, phase.ID(), reply, outcomeOf(run, reply)), nil
		}
		reply, outcome, err := c.command(run, phase.ID(), "", cmd)
		// Refused while the run goes on, the phase has ended just now; cancel the next.
		if !models.Refused(err, models.TransitionNotAllowed) || phase.Status.Ended() {
			return eventResult(run.ID, phase.ID(), reply, outcome), err
		}
	}
}
