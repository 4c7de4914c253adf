package router

import (
	"context"
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/memory"
	"github.com/signalbox-mcp/signalbox/models"
)

// rememberHint asks for remember_workflow at the end of a run that memory observes. It is empty otherwise.
func (c *call) rememberHint(run models.Run) string {
	root, err := c.checkout(run)
	if err != nil || run.NoMemory {
		return ""
	}
	return c.memory().CompletionPrompt(root)
}

// RunMemoryArgs name the run that memory is told about. Its own workspace decides the policy.
type RunMemoryArgs struct {
	MemoryArgs
	RunID string `json:"workflow_run_id" doc:"" required:"true"`
}

// RememberArgs are the arguments of remember_workflow.
type RememberArgs struct {
	RunMemoryArgs
	memory.Assessment
}

// FeedbackArgs are the arguments of record_route_feedback.
type FeedbackArgs struct {
	RunMemoryArgs
	memory.Feedback
	// The predecessor's callers send these. The run ID says all that they would.
	ObservationID  string `json:"observation_id"`
	OriginalRoute  string `json:"original_route_digest"`
	CorrectedRoute string `json:"corrected_route_digest"`
}

// MemoryReceipt says whether memory stored what it was told.
type MemoryReceipt struct {
	memory.Receipt
	localResult
}

// Remember adds the agent's assessment to an ended run, or to each ended item of a goal.
func (s *Service) Remember(ctx context.Context, caller Caller, args RememberArgs) (MemoryReceipt, error) {
	return s.tell(ctx, caller, args.RunMemoryArgs, "", args.OneShot == memory.KeepOut, func(_ *call, run memory.Run, _ models.Site) (memory.Receipt, error) {
		return s.memory().Remember(ctx, run, args.Assessment)
	})
}

// RecordFeedback stores the user's reaction to a route.
func (s *Service) RecordFeedback(ctx context.Context, caller Caller, args FeedbackArgs) (MemoryReceipt, error) {
	return s.tell(ctx, caller, args.RunMemoryArgs, args.PhaseID, args.Type == memory.NoMemory, func(c *call, run memory.Run, site models.Site) (memory.Receipt, error) {
		feedback := args.Feedback
		if feedback.SkillID == "" {
			return s.memory().RecordFeedback(ctx, run, feedback, false)
		}
		if run.GoalID != "" && feedback.PhaseID == "" {
			return memory.Receipt{}, models.Refuse(models.InvalidArguments, "in a goal, corrected_skill_id needs the phase that it is for").
				Try("Add the phase_id of the work_item.")
		}
		catalog, err := c.routing.Catalog(site)
		if err != nil {
			return memory.Receipt{}, err
		}
		skill, installed := catalog.Find(feedback.SkillID)
		if installed {
			feedback.SkillID = skill.ID
		}
		return s.memory().RecordFeedback(ctx, run, feedback, installed)
	})
}

// tell calls record for a run. For a goal it does so for each
// attempt at an item, or only for that of phaseID. What keeps a goal out is recorded even before its first item.
func (s *Service) tell(ctx context.Context, caller Caller, args RunMemoryArgs, phaseID string, keepsOut bool,
	record func(*call, memory.Run, models.Site) (memory.Receipt, error),
) (MemoryReceipt, error) {
	if receipt, off := s.memory().DisabledReceipt(""); off {
		return MemoryReceipt{receipt, local}, nil
	}
	return do(ctx, s, caller, 0, func(c *call) (MemoryReceipt, error) {
		result := MemoryReceipt{memory.Receipt{Status: memory.NotRecorded, Reasons: []memory.Reason{memory.RunOpen}}, local}
		run, err := c.run(args.RunID, args.Common)
		if err != nil {
			return result, err
		}
		if err := c.checkOwnMachine(run.ID, run.Place.Machine); err != nil && !isGoal(run) {
			return result, err
		}
		attempts, err := c.attemptsToTell(run, phaseID)
		if err != nil {
			return result, err
		}
		if len(attempts) == 0 && keepsOut {
			root, _ := c.checkout(run) // without one, the personal policy decides
			result.Receipt, err = record(c, memory.Run{ID: run.ID, Workspace: root}, models.Site{})
			return result, err
		}
		for _, attempt := range attempts {
			entered, err := c.store.Phases(c.ctx, run.ID, attempt)
			if err != nil {
				return result, err
			}
			if len(entered) == 0 || entered[0].Run.Place.Machine != c.machine {
				continue
			}
			receipt, err := record(c, memory.RunOf(entered), entered[0].Site)
			if err != nil {
				return result, err
			}
			if result.Status != memory.Recorded {
				result.Receipt = receipt
			}
		}
		return result, nil
	})
}

// attemptsToTell is the one nil attempt of a run that is no goal.
func (c *call) attemptsToTell(run models.Run, phaseID string) ([]*models.Attempt, error) {
	if !isGoal(run) {
		return []*models.Attempt{nil}, nil
	}
	if phaseID != "" {
		phase, err := c.entered(run, phaseID)
		return []*models.Attempt{phase.Run.Item}, err
	}
	rows, err := c.store.PhaseIndex(c.ctx, run.ID)
	var attempts []*models.Attempt
	for _, row := range slices.Backward(rows) {
		if attempt, _ := models.AttemptOf(row.PhaseID); row.Position == 0 {
			attempts = append(attempts, &attempt)
		}
	}
	return attempts, err
}
