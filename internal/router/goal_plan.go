package router

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/signalbox-mcp/signalbox/activities"
	"github.com/signalbox-mcp/signalbox/internal/checklist"
	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
	"github.com/signalbox-mcp/signalbox/workflows"
)

// planningPhase stands for the work of breaking a goal down. It ends with a graph, not with a gate.
const planningPhase = "decomposition-boundary"

// ItemsOf turns a checklist into work items.
func ItemsOf(list checklist.List) []models.ItemSpec {
	var items []models.ItemSpec
	for _, item := range list.Items {
		items = append(items, models.ItemSpec{
			ID: item.ID, Objective: item.Objective, DependsOn: item.DependsOn, WriteScopes: item.WriteScopes, Milestone: item.Milestone, Done: item.Done,
		})
	}
	return items
}

// impliedItems is the graph that a goal without work_items already holds: named phases in a chain, or its objective's list.
func impliedItems(run models.Run, args PlanArgs) ([]models.ItemSpec, error) {
	var items []models.ItemSpec
	if len(args.Phases) > 0 || run.Decision.Source == models.ByProfile {
		for i, phase := range run.Phases {
			item := models.ItemSpec{ID: phase.Name, Objective: run.Objective, Phases: []models.PhaseRequest{{PhaseID: phase.Name, Objective: phase.Objective}}}
			if i > 0 {
				item.DependsOn = []string{run.Phases[i-1].Name}
			}
			items = append(items, item)
		}
		return items, nil
	}
	list, err := checklist.Parse(run.Objective)
	if len(list.Items) < 2 {
		return nil, err
	}
	return ItemsOf(list), nil
}

func (c *call) createGoal(run models.Run, _ models.Site, args PlanArgs, created *bool) (PlanResult, error) {
	// An objective's list that makes no graph is left to the agent, like prose, with the reason.
	var unusable error
	items := args.WorkItems
	if len(items) == 0 {
		items, unusable = impliedItems(run, args)
	}
	run.Phases = nil
	origin := c.caller.origin(args.Common)
	goal := &models.Goal{GoalHead: models.GoalHead{
		Run: run, Status: models.RunRunning, Lease: c.cfg.Lease, Owed: run.Lock.Owed(), Origin: origin, UpdatedAt: run.CreatedAt,
	}}
	var texts map[string][]byte
	if len(items) > 0 {
		revised, stored, err := activities.Revise(goal, models.Plan{}, items)
		switch {
		case err == nil:
			goal.Adopt(revised.Nodes, models.Revision{Plan: revised.Plan, At: run.CreatedAt})
			goal.Backup, texts = revised.Backup, stored
		case len(args.WorkItems) > 0:
			return PlanResult{}, err
		default:
			unusable = err
		}
	}
	if err := c.checkItemRoots(run, args.WorkItems); err != nil {
		return PlanResult{}, err
	}

	fresh, err := c.store.CreateGoal(c.ctx, goal, texts)
	if err != nil {
		return PlanResult{}, err
	}
	outlook := goal.Outlook(c.holder(""))
	if fresh {
		*created = true
		err = c.launch(run, func() error { return c.startGoal(goal) })
	} else if run, err = c.sameRequest(run); err == nil {
		outlook, err = c.outlook(run)
	}
	if err != nil {
		return PlanResult{}, err
	}
	result := c.goalPlanned(run, origin, outlook, NextTool)
	if unusable != nil && result.Status == DecompositionRequired {
		result.Notice = "The objective's own list was not used: " + unusable.Error()
	}
	return result, nil
}

func (c *call) startGoal(goal *models.Goal) error {
	queue := models.TaskQueue(c.machine)
	if c.cfg.Database != "" {
		queue = models.TeamTaskQueue
	}
	return start(c, goal.Run.ID, "Goal", queue, goal.Run.Objective, goal)
}

func (c *call) checkItemRoots(run models.Run, items []models.ItemSpec) error {
	checked := map[string]bool{"": true}
	for _, item := range items {
		if !checked[item.WorkspaceRoot] {
			if _, _, err := c.itemRoot(run, item); err != nil {
				return err
			}
			checked[item.WorkspaceRoot] = true
		}
	}
	return nil
}

// goalPlanned answers a plan or a steer with the goal's first offer.
func (c *call) goalPlanned(run models.Run, origin models.Origin, outlook models.Outlook, tool Tool) PlanResult {
	result := planned(run)
	result.GoalStanding, result.RunStatus = standingOf(outlook), outlook.Status
	if run.GoalBindingID != "" {
		if err := c.admitNativeGoal(run, tool); err != nil {
			result.Notice = notHandedOut(err)
			return result
		}
		result.AuthorityMode = VerifiedHost
	}
	switch {
	case outlook.Revision == 0:
		result.Status, result.WorkItem, result.NextCall = DecompositionRequired, c.planningItem(run), graphCall(run.ID)
		result.PlannedSkillIDs = nil
	case len(outlook.Offers) > 0:
		if phase, err := c.prepare(run, outlook.Offers[0], origin); err != nil {
			result.Notice = notHandedOut(err)
		} else {
			result.offer(&phase)
		}
	}
	return result
}

func notHandedOut(err error) string {
	if refusal, ok := errors.AsType[*models.Refusal](err); ok {
		return "The next item cannot be handed out: " + refusal.Message + ". " + refusal.Fallback
	}
	return "The next item could not be handed out; call get_next_work."
}

func graphCall(runID string) string {
	return fmt.Sprintf(`plan_work {"workflow_run_id": %q, "work_items": [{"id": "first", "objective": "…"}, {"id": "second", "objective": "…", "depends_on": ["first"]}]}`, runID)
}

// planningItem is handed out by a goal that has no graph yet, with the skills that fit planning it.
func (c *call) planningItem(run models.Run) *models.WorkItem {
	objective := "Plan: break this goal down into work items with dependencies, then send them with next_call."
	// With a phase after it, it is routed on its stage as well as on the goal's subject.
	run.Phases = []models.PhaseSpec{{Name: planningPhase, Stage: models.Design, Objective: objective}, {}}
	root, _ := c.checkout(run)
	phase := models.FirstPhase(run, c.caller.site(root), models.Origin{})
	route, _ := c.routing.Route(&phase) // planning needs no skill, so it goes on without one
	phase.Enter(models.Entry{Route: route})
	return phase.WorkItem()
}

// steer replaces a goal's graph.
func (c *call) steer(args PlanArgs, key string) (PlanResult, error) {
	run, err := c.run(args.RunID, args.Common)
	if err != nil {
		return PlanResult{}, err
	}
	if !isGoal(run) {
		return PlanResult{}, models.Refuse(models.TransitionNotAllowed, "run %s is %s, and only a managed goal can be steered", run.ID, run.Decision.Envelope).
			Try("Cancel it with record_work_event, and call plan_work with objective and work_items.")
	}
	if err := c.checkItemRoots(run, args.WorkItems); err != nil {
		return PlanResult{}, err
	}
	// The list may not fit a Temporal payload, so it travels through the store.
	list := models.JSON(args.WorkItems)
	steer := workflows.Steer{Call: models.NewCall("plans", args.Common, models.BlobKey(list)), ExpectedPlanRevision: args.ExpectedPlanRevision}
	steer.Key, steer.Stored = cmp.Or(steer.Key, key), "request-"+key
	if err := c.store.PutTexts(c.ctx, run.ID, map[string][]byte{steer.Stored: list}); err != nil {
		return PlanResult{}, err
	}
	steered, err := onGoal(c, run,
		func() (workflows.Steered, error) {
			return update[workflows.Steered](c, run.ID, workflows.SteerUpdate, steer)
		},
		func(ended *models.Goal) (workflows.Steered, error) {
			earlier, err := steer.Admit(&ended.GoalHead)
			if err != nil {
				return workflows.Steered{}, err
			}
			return workflows.Steered{Revision: *earlier, Replayed: true}, nil
		})
	if c.ctx.Err() == nil {
		err = errors.Join(err, c.store.DropText(c.ctx, run.ID, steer.Stored))
	}
	if err != nil {
		return PlanResult{}, err
	}

	var plan models.Plan
	if !steered.Unchanged {
		if plan, err = c.store.Plan(c.ctx, run.ID, steered.Revision); err != nil && !errors.Is(err, store.ErrNotFound) {
			return PlanResult{}, err
		}
	}
	outlook, err := c.outlook(run)
	if err != nil {
		return PlanResult{}, err
	}
	result := c.goalPlanned(run, c.caller.origin(args.Common), outlook, SteerTool)
	result.Diff, result.Replayed, result.PlanRevision = &plan.Diff, steered.Replayed, steered.Revision.Number
	if args.Objective != "" && args.Objective != run.Objective {
		result.Notice = cmp.Or(result.Notice, "Only the graph was replaced: a goal keeps the objective that it was planned with.")
	}
	return result, nil
}
