package router

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
)

// Resume is Next from the projection alone, for hooks: it starts no daemon, claims nothing, and passes over
// dormant runs. The result has no RunID unless there is one run to go on with.
func (s *Service) Resume(ctx context.Context, caller Caller) (NextResult, error) {
	return peek(ctx, s, caller, func(c *call) (NextResult, error) {
		runID, open, err := c.resumable(models.Common{}, "")
		if err != nil || runID == "" {
			return c.noRun(slices.DeleteFunc(open, func(row models.RunRow) bool { return shownStatus(row) != models.RunRunning })), err
		}
		row, err := c.store.Listing(ctx, runID)
		if err != nil || shownStatus(row) != models.RunRunning {
			return c.noRun(nil), err
		}
		run, err := c.run(runID, models.Common{})
		if err != nil || !isGoal(run) {
			result, _, standingErr := c.standing(run, NextArgs{}, time.Time{})
			return result, cmp.Or(err, standingErr)
		}
		goal, _, err := c.store.Goal(ctx, runID)
		if err != nil {
			return NextResult{}, err
		}
		return NextResult{
			Status: InProgress, RunID: runID, RunStatus: goal.Status, Objective: models.Clip(run.Objective, shownObjectiveSize),
			GoalStanding: standingOf(goal.Outlook(c.holder(""))), NextCall: models.NextCall(runID), AuthorityMode: Local,
		}, nil
	})
}

// resumable picks this conversation's run, else the workspace's only live one. If there is no such run it lists the open ones.
func (c *call) resumable(common models.Common, workspaceRoot string) (string, []models.RunRow, error) {
	place, err := c.here(workspaceRoot)
	if err != nil {
		return "", nil, err
	}
	own, err := c.conversationsRuns(c.caller.origin(common).Conversation)
	if err != nil {
		return "", nil, err
	}
	own = slices.DeleteFunc(own, func(row models.RunRow) bool {
		elsewhere := row.Root != place.Root && (place.Repository == "" || row.Repository != place.Repository)
		return elsewhere && (workspaceRoot != "" || row.Machine != c.machine || c.checkTrusted(c.ctx, c.caller, row.Root) != nil)
	})
	if at := slices.IndexFunc(own, func(row models.RunRow) bool { return row.Status.Open() }); at >= 0 {
		return own[at].ID, nil, nil
	}

	open, err := c.store.Runs(c.ctx, store.Filter{Place: place, Open: true, Limit: shownRuns})
	// A teammate's single or phased run is tied to their checkout; only goals are shared.
	open = slices.DeleteFunc(open, func(row models.RunRow) bool {
		return row.Envelope != models.ManagedGoal && (row.Machine != c.machine || row.Root != place.Root)
	})
	live := slices.DeleteFunc(slices.Clone(open), func(row models.RunRow) bool { return shownStatus(row) != models.RunRunning })
	switch {
	case len(live) == 1:
		return live[0].ID, nil, err
	case len(open) == 0 && len(own) > 0:
		return own[0].ID, nil, err
	}
	return "", open, err
}

// conversationsRuns lists a conversation's runs, the one that it turned to last first.
func (c *call) conversationsRuns(conversation string) ([]models.RunRow, error) {
	if conversation == "" {
		return nil, nil
	}
	rows, err := c.store.RunsOf(c.ctx, conversation, shownRuns)
	if runID, ok := c.resumed.Get(conversation); ok && err == nil {
		if row, err := c.store.Listing(c.ctx, runID); err == nil {
			rows = slices.Insert(rows, 0, row)
		}
	}
	return rows, err
}

func (c *call) noRun(open []models.RunRow) NextResult {
	result := NextResult{Status: NoReadyWork, Runs: summaries(open), AuthorityMode: Local, NextCall: `plan_work {"objective": "…"}`}
	if len(open) > 0 {
		result.NextCall = `get_next_work {"workflow_run_id": "…"} with one of runs`
	}
	return result
}

// Runs lists the workspace's latest runs from the projection alone. It starts no daemon.
func (s *Service) Runs(ctx context.Context, caller Caller) ([]RunSummary, error) {
	status, err := peek(ctx, s, caller, func(c *call) (Status, error) { return c.listRuns(StatusArgs{}, 0) })
	return status.Runs, err
}
