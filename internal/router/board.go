package router

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/memory"
	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
)

// RunOutline is a run in a list, with how far it has come.
type RunOutline struct {
	RunSummary
	WorkflowID string
	// Phases is set for a single or phased run, and Progress for a goal.
	Phases   []PhaseOutline
	Progress models.Progress
}

// PhaseOutline is where one planned phase stands.
type PhaseOutline struct {
	Name   string
	Status models.PhaseStatus
}

// Overview lists a page of the runs of the checkout at root, or with no root of all, from the projection. It is for a person.
func (s *Service) Overview(ctx context.Context, root, cursor string) (Status, error) {
	return peek(ctx, s, Caller{StartDir: root, Person: true}, func(c *call) (Status, error) {
		return c.status(StatusArgs{Cursor: cursor, Whole: true, Everywhere: root == ""})
	})
}

// Outline adds to a listed run how far it has come. With an error it still holds the summary.
func (s *Service) Outline(ctx context.Context, summary RunSummary) (RunOutline, error) {
	return peek(ctx, s, Caller{Person: true}, func(c *call) (RunOutline, error) { return c.outline(summary) })
}

func (c *call) outline(summary RunSummary) (RunOutline, error) {
	outline := RunOutline{RunSummary: summary, WorkflowID: summary.RunID}
	if summary.Envelope == models.ManagedGoal {
		goal, _, err := c.store.Goal(c.ctx, summary.RunID)
		if err == nil {
			outline.Progress = goal.Outlook(models.Holder{}).Progress
		}
		return outline, err
	}
	run, err := c.store.Run(c.ctx, summary.RunID)
	if err != nil {
		return outline, err
	}
	entered, err := c.store.PhaseIndex(c.ctx, run.ID)
	outline.WorkflowID = run.WorkflowID()
	for position, spec := range run.Phases {
		phase := PhaseOutline{Name: spec.Name, Status: models.Pending}
		if at := slices.IndexFunc(entered, func(row models.PhaseRow) bool { return row.Position == position }); at >= 0 {
			phase.Status = entered[at].Status
		}
		outline.Phases = append(outline.Phases, phase)
	}
	return outline, err
}

// Record is all that a person is shown of one run.
type Record struct {
	Status
	Run models.Run
	// Item is the goal's item that was asked for. Phases and Notice are then those of its latest attempt.
	Item *models.ItemSpec
}

// Record describes a run in whole, and with an itemID one item of a goal besides. It is for a person.
func (s *Service) Record(ctx context.Context, runID, itemID string) (Record, error) {
	return do(ctx, s, Caller{Person: true}, 0, func(c *call) (record Record, err error) {
		if record.Run, err = c.run(runID, models.Common{}); err != nil {
			return record, err
		}
		if record.Status, err = c.status(StatusArgs{RunID: runID, Whole: true}); err == nil && itemID != "" && isGoal(record.Run) {
			err = c.recordItem(&record, itemID)
		}
		return record, err
	})
}

func (c *call) recordItem(record *Record, itemID string) error {
	goal, _, err := c.store.Goal(c.ctx, record.Run.ID)
	if err != nil {
		return err
	}
	item := goal.Item(itemID)
	if item == nil {
		return nil // steered away while its page was open
	}
	spec, err := store.Text[models.ItemSpec](c.ctx, c.store, record.Run.ID, item.Spec)
	if errors.Is(err, store.ErrNotFound) {
		spec, err = models.ItemSpec{ID: itemID}, nil // the text was lost with the operational database
	}
	if record.Item = &spec; err != nil || item.Attempts == 0 {
		return err
	}
	return c.describePhases(record.Run.ID, &models.Attempt{ID: itemID, Number: item.Attempts}, StatusArgs{Whole: true}, 0, &record.Status)
}

// PlacedWait is an open decision with the run and the checkout that it is about.
type PlacedWait struct {
	Wait
	RunTitle, Root string
}

// PlacedWaits is Waits for someone who has not got the runs before them.
func (s *Service) PlacedWaits(ctx context.Context) ([]PlacedWait, error) {
	return peek(ctx, s, Caller{Person: true}, func(c *call) ([]PlacedWait, error) {
		waits, err := c.waits("")
		var placed []PlacedWait
		for _, wait := range waits {
			row, err := c.store.Listing(ctx, wait.RunID)
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				return nil, err
			}
			placed = append(placed, PlacedWait{wait, row.Title, row.Root})
		}
		return placed, err
	})
}

// Roots lists this machine's checkouts that have runs, the latest used first.
func (s *Service) Roots(ctx context.Context, limit int) ([]string, error) {
	return peek(ctx, s, Caller{Person: true}, func(c *call) ([]string, error) { return c.store.Roots(ctx, c.machine, limit) })
}

// LastEvent is when any run last changed.
func (s *Service) LastEvent(ctx context.Context) (time.Time, error) {
	return peek(ctx, s, Caller{Person: true}, func(c *call) (time.Time, error) { return c.store.LastEvent(ctx) })
}

// PlacedProposal is a change that memory proposes, with the checkout from which it is to be decided.
type PlacedProposal struct {
	memory.Proposal
	Root string
}

// PlacedProposals is Proposals for some checkouts and for none. A change of a personal profile, which all of them offer, is listed once.
// It lists what it can also when it returns an error.
func (s *Service) PlacedProposals(ctx context.Context, roots []string) (placed []PlacedProposal, trouble error) {
	listed := map[string]bool{}
	for _, root := range append(slices.Clip(roots), "") {
		proposals, err := s.Proposals(ctx, Caller{Person: true}, MemoryArgs{WorkspaceRoot: root})
		if !models.Refused(err, models.InvalidArguments) { // the checkout is gone
			trouble = cmp.Or(trouble, err)
		}
		for _, p := range proposals {
			if subject := p.CandidateID + p.SourceRevisionID; !listed[subject] {
				placed, listed[subject] = append(placed, PlacedProposal{p, root}), true
			}
		}
	}
	return placed, trouble
}
