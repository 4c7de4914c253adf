package router

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
	"github.com/signalbox-mcp/signalbox/workflows"
)

// StatusArgs are the arguments of get_router_status.
type StatusArgs struct {
	models.Common
	RunID         string `json:"workflow_run_id,omitempty" doc:"Omit to list the workspace's runs"`
	WorkItemID    string `json:"work_item_id,omitempty" doc:"Goals: one item's phases"`
	PlanRevision  int    `json:"plan_revision,omitempty" doc:"Goals: an earlier plan"`
	Cursor        string `json:"cursor,omitempty" doc:"From a result that was cut"`
	WorkspaceRoot string `json:"workspace_root,omitempty" doc:""`
	Claimant      string `json:"claimant,omitempty"`
	GoalBindingID string `json:"goal_binding_id,omitempty"`
	// Whole turns paging off, and Everywhere lists the runs of all workspaces. Both are for people.
	Whole      bool `json:"-"`
	Everywhere bool `json:"-"`
}

// RunSummary is a run in a list.
type RunSummary struct {
	RunID     string           `json:"workflow_run_id"`
	Envelope  models.Envelope  `json:"routing_envelope"`
	RunStatus models.RunStatus `json:"run_status"`
	Objective string           `json:"objective"`
	// PhaseID is the current phase of an open run that is no goal.
	PhaseID   string    `json:"phase_id,omitempty"`
	Workspace string    `json:"workspace_root,omitempty"`
	UpdatedAt time.Time `json:"updated_at"`
}

// Status is the answer of get_router_status. All but Runs is for one run.
type Status struct {
	Runs       []RunSummary     `json:"runs,omitempty"`
	WorkflowID string           `json:"workflow_id,omitempty"`
	Objective  string           `json:"objective,omitempty"`
	Decision   *models.Decision `json:"decision,omitempty"`
	Reason     string           `json:"reason,omitempty"`
	Waits      []Wait           `json:"waits,omitempty"`
	Phases     []PhaseStatus    `json:"phases,omitempty"`
	*GoalStanding
	Milestones []Milestone  `json:"milestones,omitempty"`
	Items      []ItemStatus `json:"work_items,omitempty"`
	Diff       *models.Diff `json:"diff,omitempty"`
	// Text is a page of what a text cursor addresses.
	Text          string `json:"text,omitempty"`
	Cursor        string `json:"cursor,omitempty"`
	Notice        string `json:"notice,omitempty"`
	AuthorityMode string `json:"authority_mode"`
}

// Status lists a workspace's runs, or describes one.
func (s *Service) Status(ctx context.Context, caller Caller, args StatusArgs) (Status, error) {
	return do(ctx, s, caller, 0, func(c *call) (Status, error) {
		status, err := c.status(args)
		if err == nil && args.Claimant != "" && status.GoalStanding != nil {
			run, _ := c.run(args.RunID, args.Common)
			_, err = c.visit(run, workflows.Visit{Visitor: c.holder(args.Claimant)})
		}
		return status, err
	})
}

func (c *call) status(args StatusArgs) (Status, error) {
	at, err := parseCursor(args.Cursor)
	if err != nil {
		return Status{}, err
	}
	if args.RunID == "" && at.kind == textCursor {
		if args.RunID, _, err = c.resumable(args.Common, args.WorkspaceRoot); err != nil {
			return Status{}, err
		}
	}
	if args.RunID == "" {
		return c.listRuns(args, at.offset)
	}
	run, err := c.run(args.RunID, args.Common)
	if err != nil {
		return Status{}, err
	}
	if at.kind == textCursor {
		return c.text(run, at)
	}

	status := Status{WorkflowID: run.WorkflowID(), Objective: run.Objective, Decision: &run.Decision, AuthorityMode: Local}
	if !args.Whole {
		status.Objective = models.Clip(run.Objective, 600)
	}
	if isGoal(run) {
		err = c.describeGoal(run, args, at.offset, &status)
	} else {
		err = c.describePhases(run.ID, nil, args, at.offset, &status)
	}
	if err != nil {
		return Status{}, err
	}
	row, err := c.store.Listing(c.ctx, run.ID)
	if errors.Is(err, store.ErrNotFound) {
		return Status{}, unknownRun(run.ID)
	} else if err != nil {
		return Status{}, err
	}
	status.Runs = summaries([]models.RunRow{row})
	if status.Waits, err = c.waits(run.ID); !args.Whole {
		status.Waits = status.Waits[:min(len(status.Waits), 4)]
	}
	return status, err
}

// listRuns lists the open runs and then the closed ones, each latest first.
func (c *call) listRuns(args StatusArgs, offset int) (Status, error) {
	var filter store.Filter
	var err error
	if !args.Everywhere || !c.caller.Person {
		if filter.Place, err = c.here(args.WorkspaceRoot); err != nil {
			return Status{}, err
		}
	}
	size := shownRuns
	if args.Whole {
		size *= 5
	}
	filter.Open, filter.Limit = true, offset+size+1
	rows, err := c.store.Runs(c.ctx, filter)
	if err == nil && len(rows) < filter.Limit {
		var closed []models.RunRow
		filter.Open, filter.Limit = false, filter.Limit-len(rows)
		closed, err = c.store.Runs(c.ctx, filter)
		rows = append(rows, closed...)
	}
	if err != nil {
		return Status{}, err
	}
	status := Status{AuthorityMode: Local}
	if rows = rows[min(offset, len(rows)):]; len(rows) > size {
		rows, status.Cursor = rows[:size], listCursorAt(offset+size)
	}
	if args.GoalBindingID != "" {
		rows = slices.DeleteFunc(rows, func(row models.RunRow) bool {
			run, err := c.store.Run(c.ctx, row.ID)
			return err != nil || run.GoalBindingID != args.GoalBindingID
		})
	}
	status.Runs = summaries(rows)
	for i, row := range rows {
		if args.Everywhere {
			status.Runs[i].Workspace = row.Root
		}
		if row.Status.Open() && row.Envelope != models.ManagedGoal {
			if phase, err := c.store.LatestPhase(c.ctx, row.ID, nil); err == nil {
				status.Runs[i].PhaseID = phase.ID()
			}
		}
	}
	return status, nil
}

func shownStatus(row models.RunRow) models.RunStatus {
	return row.Status.At(time.Now(), time.UnixMilli(row.UpdatedMs))
}

func summaries(rows []models.RunRow) []RunSummary {
	var runs []RunSummary
	for _, row := range rows {
		runs = append(runs, RunSummary{
			RunID: row.ID, Envelope: row.Envelope, RunStatus: shownStatus(row), Objective: row.Title,
			UpdatedAt: time.UnixMilli(row.UpdatedMs).UTC().Truncate(time.Second),
		})
	}
	return runs
}
