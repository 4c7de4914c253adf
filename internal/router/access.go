package router

import (
	"errors"

	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
)

// run finds a run that the caller may reach.
func (c *call) run(runID string, common models.Common) (models.Run, error) {
	run, cached := c.runs.Get(runID)
	if !cached {
		var err error
		if run, err = c.store.Run(c.ctx, runID); errors.Is(err, store.ErrNotFound) {
			return run, unknownRun(runID)
		} else if err != nil {
			return run, err
		}
		c.runs.Add(runID, run)
	}
	if planned := run.Context.SessionID; planned != "" && common.Context != nil && common.Session() != planned {
		return run, otherContext(run)
	}
	if c.caller.Person && run.Place.Machine != c.machine {
		return run, nil
	}
	_, err := c.checkout(run)
	return run, err
}

// checkout is the trusted folder on this machine in which a run's work is done.
func (c *call) checkout(run models.Run) (string, error) {
	if run.Place.Machine == c.machine {
		err := c.checkTrusted(c.ctx, c.caller, run.Place.Workspace)
		if models.Refused(err, models.WorkspaceUntrusted) {
			err = models.Refuse(models.WorkspaceUntrusted, "run %s belongs to %s, which nothing here vouches for", run.ID, run.Place.Workspace).
				Try("Call from a window in that folder; get_next_work {} finds this workspace's own run.")
		}
		return run.Place.Workspace, err
	}
	here, err := c.here("")
	if err == nil && (here.Repository == "" || here.Repository != run.Place.Repository) {
		err = models.Refuse(models.WorkspaceUntrusted, "run %s belongs to another repository", run.ID).Try("Call again from a checkout of that repository.")
	}
	return here.Workspace, err
}

func unknownRun(runID string) error {
	return models.Refuse(models.CapabilityUnavailable, "there is no run %q", models.Clip(runID, 80)).Needs("router-owned-work-graph").
		Try("get_next_work {} finds this workspace's run; plan_work starts a new one.")
}

func otherContext(run models.Run) error {
	return models.Refuse(models.StateConflict, "run %s was planned under another context", run.ID).Try("Send the plan's context, or leave context out.")
}

// workOn is run for the work loop, which also holds a named context to the plan's, and fails closed under a native Goal.
func (c *call) workOn(runID string, common models.Common, goalBindingID string, tool Tool) (models.Run, error) {
	if goalBindingID != "" && runID == "" {
		return models.Run{}, needsVerifiedHost(tool)
	}
	if err := c.left.Check(runID); err != nil {
		return models.Run{}, err
	}
	run, err := c.run(runID, common)
	if err != nil {
		return run, err
	}
	// Agents that share a goal are different actors.
	if common.Context != nil && run.Context != (models.CallContext{}) && *common.Context != run.Context && !isGoal(run) {
		return run, otherContext(run)
	}
	if goalBindingID != "" && goalBindingID != run.GoalBindingID {
		return run, needsVerifiedHost(tool)
	}
	if run.GoalBindingID != "" {
		if err := c.admitNativeGoal(run, tool); err != nil {
			return run, err
		}
	}
	c.resumed.Add(c.caller.origin(common).Conversation, run.ID)
	return run, nil
}

func isGoal(run models.Run) bool { return run.Decision.Envelope == models.ManagedGoal }
