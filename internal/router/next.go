package router

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
	"github.com/signalbox-mcp/signalbox/workflows"
)

// WorkStatus says what there is to do.
type WorkStatus string

// The statuses of get_next_work, and that of a plan with nothing special to say.
const (
	Ready                 WorkStatus = "ready"
	InProgress            WorkStatus = "in-progress"
	AwaitingConsent       WorkStatus = "awaiting-consent"
	AwaitingApproval      WorkStatus = "awaiting-approval"
	DecompositionRequired WorkStatus = "decomposition-required"
	Blocked               WorkStatus = "blocked"
	NoReadyWork           WorkStatus = "no-ready-work"
	Planned               WorkStatus = "planned-local-control"
)

const (
	maxWaitSeconds     = 600
	shownObjectiveSize = 2000
	shownRuns          = 20
)

// NextArgs are the arguments of get_next_work.
type NextArgs struct {
	models.Common
	RunID         string  `json:"workflow_run_id,omitempty" doc:""`
	Claimant      string  `json:"claimant,omitempty" doc:"Goals: your unique name, to claim an item"`
	WaitSeconds   float64 `json:"wait_seconds,omitempty" doc:"Wait this long for a person's decision or a ready item"`
	WorkspaceRoot string  `json:"workspace_root,omitempty" doc:""`
	GoalBindingID string  `json:"goal_binding_id,omitempty"`
}

// NextResult is the answer of get_next_work: all that an agent with an empty context needs.
type NextResult struct {
	Status          WorkStatus       `json:"status"`
	RunID           string           `json:"workflow_run_id,omitempty"`
	RunStatus       models.RunStatus `json:"run_status,omitempty"`
	Objective       string           `json:"objective,omitempty"`
	Cursor          string           `json:"cursor,omitempty"`
	Phases          []string         `json:"phases,omitempty"`
	WorkItem        *models.WorkItem `json:"work_item,omitempty"`
	LastGateFailure *models.Verdict  `json:"last_gate_failure,omitempty"`
	// Reason is why the phase was paused, or why the run ended early.
	Reason string `json:"reason,omitempty"`
	Wait   *Wait  `json:"wait,omitempty"`
	*GoalStanding
	// LostWorkItemID is the caller's item that went to another when its lease ran out.
	LostWorkItemID  string       `json:"lost_work_item_id,omitempty"`
	OtherWindow     bool         `json:"other_window,omitempty"`
	Runs            []RunSummary `json:"runs,omitempty"`
	NextCall        string       `json:"next_call,omitempty"`
	Notice          string       `json:"notice,omitempty"`
	AuthorityMode   string       `json:"authority_mode"`
	HostGoalMutated bool         `json:"host_goal_mutated"`
}

// Next tells what to work on. If a phase awaits approval and the user can be asked, it asks.
func (s *Service) Next(ctx context.Context, caller Caller, args NextArgs) (NextResult, error) {
	if args.WaitSeconds < 0 || args.WaitSeconds > maxWaitSeconds {
		return NextResult{}, models.Refuse(models.InvalidArguments, "wait_seconds is %v", args.WaitSeconds).Try("Use 0 to %d.", maxWaitSeconds)
	}
	patience := time.Duration(args.WaitSeconds * float64(time.Second))
	next := func(deadline time.Time) (NextResult, error) {
		return do(ctx, s, caller, patience, func(c *call) (NextResult, error) { return c.next(args, deadline) })
	}
	if caller.Ask != nil {
		result, err := next(time.Time{})
		if err != nil || (result.Status != AwaitingApproval && patience == 0) {
			return result, err
		}
		if result.Status == AwaitingApproval {
			if err := s.askApproval(ctx, caller, result); err != nil {
				return result, err
			}
		}
	}
	return next(time.Now().Add(patience))
}

func (c *call) next(args NextArgs, deadline time.Time) (NextResult, error) {
	if args.RunID == "" && (args.GoalBindingID == "" || c.inVerifiedCodex()) {
		runID, open, err := c.resumable(args.Common, args.WorkspaceRoot)
		if err != nil || runID == "" {
			return c.noRun(open), err
		}
		args.RunID = runID
	}
	run, err := c.workOn(args.RunID, args.Common, args.GoalBindingID, NextTool)
	if err != nil {
		return heldResult(run, err)
	}
	result, phase, err := c.standing(run, args, deadline)
	if err != nil || phase == nil || !phase.AwaitsPerson() || !time.Now().Before(deadline) {
		return result, err
	}
	if _, err := onPhase(c, run, phase.ID(),
		func(workflowID string) (struct{}, error) {
			return update[struct{}](c, workflowID, workflows.WaitUpdate, time.Until(deadline))
		},
		func(*models.Phase) (struct{}, error) { return struct{}{}, nil },
	); err != nil {
		return result, err
	}
	return c.next(args, deadline)
}

// standing is where a run stands, with the caller's phase if it has one under way.
func (c *call) standing(run models.Run, args NextArgs, deadline time.Time) (NextResult, *models.Phase, error) {
	row, err := c.store.Listing(c.ctx, run.ID)
	if errors.Is(err, store.ErrNotFound) {
		err = unknownRun(run.ID)
	}
	if err != nil {
		return NextResult{}, nil, err
	}
	result := NextResult{Status: NoReadyWork, RunID: run.ID, Objective: models.Clip(run.Objective, shownObjectiveSize), AuthorityMode: authority(run)}
	if len(run.Objective) > shownObjectiveSize {
		result.Cursor = models.TextCursor("", 0)
	}
	if isGoal(run) {
		phase, err := c.goalStanding(run, args, deadline, &result)
		if args.Claimant == "" {
			result.RunStatus = result.RunStatus.At(time.Now(), time.UnixMilli(row.UpdatedMs))
		}
		return result, phase, err
	}

	phase, err := c.current(run.ID, nil)
	if err != nil {
		return result, nil, err
	}
	result.RunStatus = phase.RunStatus.At(time.Now(), phase.UpdatedAt)
	result.show(&phase)
	switch {
	case phase.Status.Ended():
		return result, nil, nil
	case run.Place.Machine != c.machine:
		result.OtherWindow, result.NextCall, result.Notice = true, "", "This run is being worked on from another machine."
		return result, nil, nil
	case phase.Window != c.caller.Window && result.RunStatus == models.RunRunning && windowIsOpen(phase.Window):
		result.OtherWindow, result.Notice = true, "Another window is working on this run; ask the user before you continue it."
	}
	return result, &phase, nil
}

// show describes the phase that the caller stands in.
func (r *NextResult) show(phase *models.Phase) {
	r.Reason = models.Clip(phase.Reason, 500)
	if phase.Run.HasParent() {
		for i := range phase.Run.Phases {
			r.Phases = append(r.Phases, phase.Run.PhaseID(i))
		}
	}
	if phase.Status.Ended() {
		return
	}
	r.WorkItem, r.Wait, r.Status = phase.WorkItem(), waitOf(phase), InProgress
	if verdict := phase.Verdict; verdict != nil && !verdict.Passed {
		r.LastGateFailure = briefVerdict(verdict)
	}
	switch {
	case phase.Status == models.AwaitingApproval:
		r.Status, r.NextCall = AwaitingApproval, phase.WayForward()
	case phase.Consent.Pending() != nil:
		r.Status, r.NextCall = AwaitingConsent, consentHint(*phase.Consent.Pending())
	case phase.Status == models.Ready:
		r.Status = Ready
	case phase.Status == models.Paused || phase.Checking != nil:
		r.NextCall = phase.WayForward()
	}
}

func briefVerdict(verdict *models.Verdict) *models.Verdict {
	brief := *verdict
	brief.Outcome, brief.Execution, brief.Unseen = models.Clip(brief.Outcome, 500), brief.Brief(), false
	return &brief
}

func (c *call) goalStanding(run models.Run, args NextArgs, deadline time.Time, result *NextResult) (*models.Phase, error) {
	origin := c.caller.origin(args.Common)
	visit := workflows.Visit{Visitor: c.holder(args.Claimant)}
	phase, outlook, err := c.goalWork(run, origin, visit)
	for err == nil && phase == nil && outlook.Idle() && outlook.Revision > 0 && time.Now().Before(deadline) {
		result.LostWorkItemID, visit.Patience = cmp.Or(outlook.Lost, result.LostWorkItemID), time.Until(deadline)
		phase, outlook, err = c.goalWork(run, origin, visit)
	}
	if err != nil {
		return nil, err
	}
	result.RunStatus, result.GoalStanding, result.Notice = outlook.Status, standingOf(outlook), c.claimsNotice(outlook)
	if result.LostWorkItemID = cmp.Or(outlook.Lost, result.LostWorkItemID); result.LostWorkItemID != "" {
		result.Notice = fmt.Sprintf("Your lease ran out and work item %s went to another claimant; stop working on it.", result.LostWorkItemID)
	}
	switch {
	case outlook.Status != models.RunRunning:
	case outlook.Revision == 0:
		result.Status, result.WorkItem, result.NextCall = DecompositionRequired, c.planningItem(run), graphCall(run.ID)
	case phase == nil:
		result.NextCall = idleHint(run.ID, args.Claimant, outlook)
		if outlook.Candidate != nil {
			result.Status = Blocked
		}
	case phase.Status == models.AwaitingApproval && !slices.ContainsFunc(outlook.Held, c.mayResume) && args.Claimant == "":
		// A person can only approve what is waiting, and nothing waits until it is claimed.
		offer := outlook.Offers[slices.IndexFunc(outlook.Offers, func(o models.Offer) bool { return o.Attempt.ID == phase.Run.Item.ID })]
		if _, err := c.claim(run, visit.Visitor, offer, *phase); err != nil {
			return nil, err
		}
		return c.goalStanding(run, args, deadline, result)
	default:
		result.show(phase)
	}
	return phase, nil
}
