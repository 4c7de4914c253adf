package router

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/signalbox-mcp/signalbox/activities"
	"github.com/signalbox-mcp/signalbox/internal/checks"
	"github.com/signalbox-mcp/signalbox/internal/host/codex"
	"github.com/signalbox-mcp/signalbox/internal/host/ledger"
	"github.com/signalbox-mcp/signalbox/models"
)

// Tool is a call of the work loop, as far as native Goals are concerned.
type Tool int

// The calls that need a verified host under a native Goal. SteerTool is a plan_work that has replaced the graph.
const (
	NextTool Tool = iota
	EventTool
	GateTool
	SteerTool
)

var hostCapabilities = [...][]string{
	NextTool:  {"verified-host-scheduler"},
	EventTool: {"verified-event-store", "activation-receipt-verifier"},
	GateTool:  {"verified-evidence-store", "gate-authority"},
	SteerTool: {"verified-host-scheduler"},
}

func lacks(tool Tool, format string, args ...any) *models.Refusal {
	return models.Refuse(models.CapabilityUnavailable, format, args...).Needs(hostCapabilities[tool]...)
}

func needsVerifiedHost(tool Tool) error {
	return lacks(tool, "work under a native Goal needs a verified host").
		Try("Have the user run signalbox install codex and trust its hooks, or call plan_work without goal_binding_id.")
}

// goalHold is a native Goal that lets no work go on. get_next_work answers with it; other calls are refused.
type goalHold struct {
	*models.Refusal
	status    WorkStatus
	objective string
}

func (h goalHold) Unwrap() error { return h.Refusal }

// heldResult turns a goalHold into what get_next_work answers, and passes other errors on.
func heldResult(run models.Run, err error) (NextResult, error) {
	hold, held := errors.AsType[goalHold](err)
	if !held {
		return NextResult{}, err
	}
	return NextResult{
		Status: hold.status, RunID: run.ID, Objective: models.Clip(hold.objective, 2*shownObjectiveSize),
		Reason: hold.Message, NextCall: hold.Fallback, AuthorityMode: VerifiedHost,
	}, nil
}

func (c *call) inVerifiedCodex() bool {
	record, err := c.verifiedRecord(c.caller)
	return err == nil && record.Host == models.Codex
}

// admitNativeGoal decides, from the Goal as Codex has it now, whether a tool may act on a run that is bound to it.
func (c *call) admitNativeGoal(run models.Run, tool Tool) error {
	if !c.inVerifiedCodex() {
		return needsVerifiedHost(tool)
	}
	bound, err := c.ledger().Binding(run.ID)
	row, listErr := c.store.Listing(c.ctx, run.ID)
	if err := errors.Join(err, listErr); err != nil {
		return err
	}
	thread := c.caller.Conversation
	if cmp.Or(bound.Thread, row.Conversation, thread) != thread {
		return lacks(tool, "run %s is bound to the Goal of another conversation", run.ID).Try("Resume that Codex thread, or plan the work anew in this one.")
	}
	goal, err := codex.ReadGoal(c.ctx, c.caller.site(run.Place.Workspace), thread)
	if err != nil {
		return lacks(tool, "the native Goal cannot be read: %v", err).Try("Repeat the call once codex app-server works, or call plan_work without goal_binding_id.")
	}
	if goal == nil {
		return lacks(tool, "this Codex thread has no Goal").Try("Have the user set one with /goal, or call plan_work without goal_binding_id.")
	}
	now := ledger.Binding{Thread: thread, ObjectiveDigest: models.Digest([]byte(goal.Objective))}
	if bound != now && (bound.Thread == "" || tool == SteerTool) {
		if err := c.ledger().Bind(run.ID, now); err != nil {
			return err
		}
		bound = now
	}
	// Once our own run is over, the Goal has nothing left to hold.
	if !row.Status.Open() {
		return nil
	}
	return holdOf(run, goal, bound != now)
}

func holdOf(run models.Run, goal *codex.Goal, edited bool) error {
	hold := func(status WorkStatus, state, step string) error {
		return goalHold{models.Refuse(models.TransitionNotAllowed, "the native Goal %s", state).Try("%s", step), status, goal.Objective}
	}
	switch {
	case goal.Status == codex.Complete:
		return hold(NoReadyWork, "is complete", "Tell the user what is left of this run; they can close it with: signalbox cancel "+run.ID)
	case goal.Status != codex.Active:
		return hold(Blocked, "is "+models.Line(goal.Status, 40), "Stop until the user resumes the Goal, then call "+models.NextCall(run.ID))
	case edited:
		return hold(DecompositionRequired, "has been edited since the run was planned",
			fmt.Sprintf(`plan_work {"workflow_run_id": %q, "work_items": […]} with the whole graph for the Goal's new objective`, run.ID))
	}
	return nil
}

// requireExecutedEvidence keeps a gate under a native Goal from passing on the agent's word.
func (c *call) requireExecutedEvidence(run models.Run, phaseID string) error {
	if run.GoalBindingID == "" {
		return nil
	}
	phase, err := c.phaseOrOffer(run, phaseID)
	if err != nil {
		return err
	}
	gate := activities.CheckTargetOf(&phase)
	trusted, err := checks.Trusted(c.dir, gate.Site, gate.Target)
	if err == nil && len(trusted) == 0 {
		err = lacks(GateTool, "a gate under a native Goal needs executed evidence, and no trusted check covers phase %s", phase.ID()).
			Try("Have the user name its stage, %s, under a check's gates in %s and run signalbox trust.", phase.Spec().Stage, checks.FileName)
	}
	return err
}

// authority names who stands behind a result about a run that the caller has been admitted to.
func authority(run models.Run) string {
	if run.GoalBindingID != "" {
		return VerifiedHost
	}
	return Local
}

// mayCancel keeps an agent from ending a run under a native Goal, since no receipt could vouch for that.
func (c *call) mayCancel(run models.Run) error {
	if run.GoalBindingID == "" || c.caller.Person {
		return nil
	}
	return lacks(EventTool, "only a person can cancel a run under a native Goal").Try("Ask the user to run: signalbox cancel %s", run.ID)
}
