package router

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/checks"
	"github.com/signalbox-mcp/signalbox/models"
	"github.com/signalbox-mcp/signalbox/workflows"
)

// GatePatience is how long a gate waits for its checks before it answers that they are running.
const GatePatience = 45 * time.Second

// Outcome is what events and gates both answer.
type Outcome struct {
	RunStatus    models.RunStatus `json:"run_status"`
	StateVersion int              `json:"resulting_state_version"`
	Replayed     bool             `json:"replayed"`
	// WorkItem is what to work on now, when that is news.
	WorkItem *models.WorkItem `json:"work_item,omitempty"`
	*GoalStanding
	NextCall                 string               `json:"next_call,omitempty"`
	Notice                   string               `json:"notice,omitempty"`
	AuthorityMode            string               `json:"authority_mode"`
	EvidenceClass            models.EvidenceClass `json:"evidence_class"`
	HostTransitionAuthorized bool                 `json:"host_transition_authorized"`
}

// EventResult is the answer of record_work_event.
type EventResult struct {
	PhaseID     string             `json:"phase_id,omitempty"`
	PhaseStatus models.PhaseStatus `json:"status,omitempty"`
	EventIDs    []string           `json:"event_ids,omitempty"`
	Outcome
}

// GateResult is the answer of evaluate_gate.
type GateResult struct {
	Status   string   `json:"status"`
	Passed   bool     `json:"passed"`
	Failures []string `json:"failures,omitempty"`
	models.Execution
	EvidenceDigest string `json:"evidence_digest,omitempty"`
	Outcome
}

// The statuses of a GateResult.
const (
	GateEvaluated = "evaluated-local"
	GateRunning   = "running"
)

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

// Gate evaluates a phase's exit gate and, after a pass, hands out what comes next.
func (s *Service) Gate(ctx context.Context, caller Caller, args models.GateArgs) (GateResult, error) {
	key, deadline := newKey(), time.Now().Add(GatePatience)
	return do(ctx, s, caller, GatePatience, func(c *call) (GateResult, error) {
		run, err := c.workOn(args.RunID, args.Common, args.GoalBindingID, GateTool)
		if err != nil {
			return GateResult{}, err
		}
		cmd, err := args.Command()
		if err != nil {
			return GateResult{}, err
		}
		cmd.Key, cmd.Origin, cmd.Host = cmp.Or(cmd.Key, key), caller.origin(args.Common), caller.Host
		if err := c.requireExecutedEvidence(run, args.PhaseID); err != nil {
			return GateResult{}, err
		}
		cmd.Patience = max(time.Until(deadline), time.Second)
		reply, outcome, err := c.command(run, args.PhaseID, args.Claimant, cmd)
		if err != nil {
			return GateResult{}, err
		}
		result := gateResult(reply, outcome)
		if args.ExpectedEvidenceDigest != "" {
			result.EvidenceDigest = reply.Receipt.EvidenceDigest
		}
		if result.RunStatus == models.RunCompleted {
			result.NextCall = c.rememberHint(run)
		}
		if root, err := c.checkout(run); err == nil {
			result.Notice = cmp.Or(result.Notice, checks.Notice(c.dir, root))
		}
		return result, nil
	})
}

func gateResult(reply models.Reply, outcome Outcome) GateResult {
	result := GateResult{Status: GateEvaluated, Failures: reply.Receipt.Failures, Outcome: outcome}
	if reply.Verdict != nil {
		result.EvidenceClass, result.Execution = reply.Verdict.EvidenceClass, reply.Verdict.Brief()
	}
	switch {
	case reply.Running:
		result.Status, result.EvidenceClass = GateRunning, models.ExecutedEvidence
		result.NextCall = "The checks are still running. Repeat this call to wait for them."
	case len(result.Failures) > 0:
		result.NextCall = "Mend what failed, then call evaluate_gate again with work_item.exit_gate in check_ids."
	default:
		result.Passed = true
	}
	return result
}

// command sends an event or a gate to its phase. In a goal it first claims the item or
// renews its lease, and when the item ends it settles it and finds the holder's next one.
func (c *call) command(run models.Run, phaseID, claimant string, cmd models.Command) (reply models.Reply, outcome Outcome, err error) {
	if cmd.Keyed {
		fresh, bindErr := c.store.BindKey(c.ctx, run.ID, cmd.Call)
		if bindErr != nil {
			return reply, outcome, bindErr
		}
		defer func() {
			if fresh && is[*models.Refusal](err) {
				err = errors.Join(err, c.store.FreeKey(c.ctx, cmd.Call))
			}
		}()
	}
	holder := models.Holder{Machine: run.Place.Machine}
	if isGoal(run) {
		if holder, err = c.takeUp(run, phaseID, claimant, cmd); err != nil {
			return reply, outcome, err
		}
	}
	if err := c.checkOwnMachine(run.ID, holder.Machine); err != nil {
		return reply, outcome, err
	}
	if reply, err = c.send(run, phaseID, cmd); err != nil {
		return reply, outcome, err
	}
	outcome = outcomeOf(run, reply)
	if reply.Report != nil {
		err = c.afterItem(run, cmp.Or(holder.Claimant, claimant), cmd.Origin, reply.Report, &outcome)
	}
	if item := outcome.WorkItem; item != nil && item.Status == models.AwaitingApproval {
		outcome.NextCall = approvalHint(item)
	}
	return reply, outcome, err
}

func outcomeOf(run models.Run, reply models.Reply) Outcome {
	return Outcome{
		RunStatus: reply.RunStatus, StateVersion: reply.Receipt.Version, Replayed: reply.Replayed, WorkItem: reply.Item,
		AuthorityMode: authority(run), EvidenceClass: models.ReportedEvidence,
	}
}

func (c *call) send(run models.Run, phaseID string, cmd models.Command) (models.Reply, error) {
	if len(phaseID) > maxPhaseIDBytes {
		_, err := c.entered(run, phaseID)
		return models.Reply{}, err
	}
	return onPhase(c, run, phaseID,
		func(workflowID string) (models.Reply, error) {
			return update[models.Reply](c, workflowID, workflows.CommandUpdate, cmd)
		},
		func(ended *models.Phase) (models.Reply, error) {
			earlier, err := ended.Admit(cmd)
			if err != nil {
				return models.Reply{}, err
			}
			return ended.Reply(*earlier, true), nil
		})
}

// maxPhaseIDBytes is longer than any phase ID that the router gives out, and shorter than Temporal's limit.
const maxPhaseIDBytes = 200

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
