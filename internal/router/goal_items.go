package router

import (
	"errors"
	"path/filepath"
	"time"

	"github.com/signalbox-mcp/signalbox/activities"
	"github.com/signalbox-mcp/signalbox/internal/checks"
	"github.com/signalbox-mcp/signalbox/internal/routing"
	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
)

// How much of its dependencies an item carries into its own workflow.
const (
	shownDependencies = 32
	notedDependencies = 256
	inheritedBytes    = 64 << 10
)

// endedMeanwhile says that a lapsed item was finished after all, and the goal has yet to hear of it.
type endedMeanwhile struct{ report *models.ItemReport }

func (*endedMeanwhile) Error() string { return "the work item has just ended" }

// prepare classifies and routes an offered item on this machine, which has its checkout and skills. It changes nothing.
func (c *call) prepare(goal models.Run, offer models.Offer, origin models.Origin) (models.Phase, error) {
	spec, err := store.Text[models.ItemSpec](c.ctx, c.store, goal.ID, offer.Spec)
	if errors.Is(err, store.ErrNotFound) {
		err = models.Refuse(models.StateConflict, "the text of work item %s was lost with the operational database", offer.Attempt.ID).
			Try(`Send the same work_items again: plan_work {"workflow_run_id": %q, "work_items": […]}`, goal.ID)
	}
	if err != nil {
		return models.Phase{}, err
	}
	home, root, err := c.itemRoot(goal, spec)
	if err != nil {
		return models.Phase{}, err
	}
	attempt := offer.Attempt
	attempt.DependsOn = spec.DependsOn[:min(len(spec.DependsOn), shownDependencies)]

	var phase models.Phase
	if offer.Lapsed {
		phase, err = c.store.LatestPhase(c.ctx, goal.ID, &models.Attempt{ID: attempt.ID, Number: attempt.Number - 1})
		if err != nil {
			return phase, err
		}
		if report := phase.Report(); report != nil {
			return phase, &endedMeanwhile{report}
		}
		phase = phase.TakenOver(&attempt, c.place(home), c.caller.site(root), origin, time.Now().UTC())
	} else {
		if phase, err = c.firstPhase(goal, spec, offer.Owed, c.caller.site(root), origin); err != nil {
			return phase, err
		}
		phase.Run.Item, phase.Run.Place = &attempt, c.place(home)
	}
	entry, err := activities.EntryOf(c.dir, c.routing, &phase)
	phase.Enter(entry)
	return phase, err
}

// itemRoot is the goal's workspace on this machine, and the trusted folder in which an item is done.
func (c *call) itemRoot(goal models.Run, spec models.ItemSpec) (home, root string, err error) {
	if home, err = c.checkout(goal); err != nil || spec.WorkspaceRoot == "" {
		return home, home, err
	}
	if root = spec.WorkspaceRoot; !filepath.IsAbs(root) {
		root = filepath.Join(home, root)
	}
	root, err = c.Workspace(c.ctx, c.caller, root)
	return home, root, err
}

func (c *call) firstPhase(goal models.Run, spec models.ItemSpec, owed []string, site models.Site, origin models.Origin) (models.Phase, error) {
	classified, err := c.routing.Classify(routing.Request{
		Objective: spec.Objective, Site: site, Mode: spec.RequestedWorkMode, Phases: spec.Phases, Tags: goal.Traits.Tags, IsItem: true,
		// The item needs room only for the skills that it owes.
		Lock: models.Lock{Mode: goal.Lock.Mode, SkillIDs: owed},
	})
	if err != nil {
		return models.Phase{}, err
	}
	run := classified.Run
	run.ID, run.Lock, run.GoalBindingID, run.NoMemory, run.CreatedAt = goal.ID, goal.Lock, goal.GoalBindingID, goal.NoMemory, time.Now().UTC()
	if run.Approvals, err = checks.Approvals(c.dir, site, goal.Approvals); err != nil {
		return models.Phase{}, err
	}
	phase := models.FirstPhase(run, site, origin)
	phase.Owed = owed
	if len(spec.DependsOn) == 0 {
		return phase, nil
	}
	notes, err := c.store.NotesOf(c.ctx, goal.ID, spec.DependsOn[:min(len(spec.DependsOn), notedDependencies)])
	share := models.FairShare(notes, inheritedBytes)
	for _, note := range notes {
		phase.Inherited = append(phase.Inherited, models.Note{From: note.From, Text: models.Clip(note.Text, share)})
	}
	return phase, err
}
