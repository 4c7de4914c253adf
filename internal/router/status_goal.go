package router

import (
	"errors"
	"slices"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
)

const shownMilestones = 16

// Milestone is the progress of the items under one name. Items without one share the empty name.
type Milestone struct {
	Name string `json:"milestone"`
	models.Progress
}

// ItemStatus is a goal's item as status shows it.
type ItemStatus struct {
	ID        string            `json:"id"`
	Title     string            `json:"objective"`
	Milestone string            `json:"milestone,omitempty"`
	DependsOn []string          `json:"depends_on,omitempty"`
	Status    models.ItemStatus `json:"status,omitempty"`
	Attempts  int               `json:"attempts,omitempty"`
	Claimant  string            `json:"claimant,omitempty"`
	// WorkflowID, PhaseID, PhaseWorkflowID and the lease are those of an active item.
	WorkflowID      string               `json:"workflow_id,omitempty"`
	PhaseID         string               `json:"phase_id,omitempty"`
	PhaseWorkflowID string               `json:"phase_workflow_id,omitempty"`
	LeaseUntil      time.Time            `json:"lease_until,omitzero"`
	Lapsed          bool                 `json:"lease_lapsed,omitempty"`
	Evidence        models.EvidenceClass `json:"evidence_class,omitempty"`
	Failure         string               `json:"failure,omitempty"`
}

func (c *call) describeGoal(run models.Run, args StatusArgs, offset int, status *Status) error {
	goal, plan, err := c.store.Goal(c.ctx, run.ID)
	if err != nil {
		return err
	}
	status.Reason, status.GoalStanding = models.Clip(goal.Reason, 400), standingOf(goal.Outlook(models.Holder{}))
	if args.PlanRevision != 0 {
		return c.describeRevision(goal, args, offset, status)
	}

	items := itemsOf(plan, args.Whole)
	for i, shown := range goal.Shown() {
		state, item := goal.Items[i].ItemState, &items[i]
		item.Status, item.Attempts, item.Claimant, item.Evidence, item.Failure = shown, state.Attempts, state.Holder.Claimant, state.Evidence, state.Failure
		item.WorkflowID, item.LeaseUntil, item.Lapsed = state.WorkflowID, state.LeaseUntil.Truncate(time.Second), state.Lapsed
		status.countMilestone(item.Milestone, state.Status)
	}
	if !args.Whole {
		status.Milestones = status.Milestones[:min(len(status.Milestones), shownMilestones)]
	}
	if args.WorkItemID != "" {
		at := slices.IndexFunc(items, func(item ItemStatus) bool { return item.ID == args.WorkItemID })
		if at < 0 {
			return models.Refuse(models.InvalidArguments, "goal %s has no work item %q", run.ID, models.Clip(args.WorkItemID, 80)).Try("Leave work_item_id out to list them.")
		}
		if status.Items = items[at : at+1]; items[at].Attempts > 0 {
			err = c.describePhases(run.ID, &models.Attempt{ID: args.WorkItemID, Number: items[at].Attempts}, args, offset, status)
		}
	} else {
		status.Items, status.Cursor = page(items, offset, args.Whole)
	}
	for i, item := range status.Items {
		if item.Status != models.ItemActive {
			continue
		}
		if phase, err := c.store.LatestPhase(c.ctx, run.ID, &models.Attempt{ID: item.ID, Number: item.Attempts}); err == nil {
			status.Items[i].PhaseID, status.Items[i].PhaseWorkflowID = phase.ID(), phase.WorkflowID()
		}
	}
	return err
}

func (s *Status) countMilestone(name string, status models.ItemStatus) {
	at := slices.IndexFunc(s.Milestones, func(m Milestone) bool { return m.Name == name })
	if at < 0 {
		at, s.Milestones = len(s.Milestones), append(s.Milestones, Milestone{Name: name})
	}
	s.Milestones[at].Count(status)
}

func itemsOf(plan models.Plan, whole bool) []ItemStatus {
	items := make([]ItemStatus, len(plan.Nodes))
	for i, node := range plan.Nodes {
		items[i] = ItemStatus{ID: node.ID, Title: plan.Headings[i].Title, Milestone: plan.Headings[i].Milestone}
		for need := range node.Needs.All() {
			if !whole && len(items[i].DependsOn) == shownDependencies {
				break
			}
			items[i].DependsOn = append(items[i].DependsOn, plan.Nodes[need].ID)
		}
	}
	return items
}

// describeRevision shows a plan as it was, with how it differed from the one before.
func (c *call) describeRevision(goal *models.Goal, args StatusArgs, offset int, status *Status) error {
	if args.PlanRevision < 1 || args.PlanRevision > len(goal.Revisions) {
		return models.Refuse(models.InvalidArguments, "goal %s has no plan revision %d", goal.Run.ID, args.PlanRevision).Try("Ask for 1 to %d.", len(goal.Revisions))
	}
	plan, err := c.store.Plan(c.ctx, goal.Run.ID, goal.Revisions[args.PlanRevision-1])
	if errors.Is(err, store.ErrNotFound) {
		err = models.Refuse(models.StateConflict, "plan revision %d was lost with the operational database", args.PlanRevision).Try("Leave plan_revision out.")
	}
	status.PlanRevision = args.PlanRevision
	if status.Items, status.Cursor = page(itemsOf(plan, args.Whole), offset, args.Whole); offset == 0 && (args.Whole || args.PlanRevision > 1) {
		status.Diff = &plan.Diff
	}
	return err
}
