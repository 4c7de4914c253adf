package activities

import (
	"context"

	"go.temporal.io/sdk/activity"

	"github.com/signalbox-mcp/signalbox/internal/memory"
	"github.com/signalbox-mcp/signalbox/models"
)

// ObserveRun shows memory the run that ended with a phase. Trouble with memory is only logged: it must not touch the run.
func (a *Activities) ObserveRun(ctx context.Context, last *models.Phase) error {
	if a.Memory.Mode(last.Site.Workspace) == memory.Disabled {
		return nil
	}
	var err error
	entered := []models.Phase{*last}
	if last.Index > 0 {
		entered, err = a.Store.Phases(ctx, last.Run.ID, last.Run.Item)
	}
	if err == nil && len(entered) > 0 {
		err = a.Memory.Observe(ctx, memory.RunOf(entered))
	}
	if err != nil {
		a.Log.Warn("Memory did not observe a run", "run", last.Run.ID, "error", err)
	}
	return nil
}

// MineCandidates begins a promotion pass and returns the IDs of the open candidates.
func (a *Activities) MineCandidates(ctx context.Context, workspace string) ([]string, error) {
	return attended(ctx, a, func() ([]string, error) { return a.Memory.Mine(ctx, workspace) })
}

// CheckConflicts finds the candidates that the user's own rules suppress.
func (a *Activities) CheckConflicts(ctx context.Context, workspace string, candidateIDs []string) (models.ConflictCheck, error) {
	return attended(ctx, a, func() (models.ConflictCheck, error) { return a.Memory.CheckConflicts(ctx, workspace, candidateIDs) })
}

// BacktestCandidates returns the proposals of the candidates that pass their backtest.
func (a *Activities) BacktestCandidates(ctx context.Context, workspace string, candidateIDs []string) ([]models.OpenProposal, error) {
	return attended(ctx, a, func() ([]models.OpenProposal, error) { return a.Memory.Backtest(ctx, workspace, candidateIDs) })
}

// WriteManagedProfiles writes the candidates that need no review, and returns the revisions.
func (a *Activities) WriteManagedProfiles(ctx context.Context, workspace string, candidateIDs []string) ([]string, error) {
	info := activity.GetInfo(ctx)
	return attended(ctx, a, func() ([]string, error) {
		return a.Memory.WriteAutomatic(ctx, workspace, candidateIDs, info.WorkflowExecution.RunID+"/"+info.ActivityID)
	})
}

// ApplyReview carries out a decision on a proposal.
func (a *Activities) ApplyReview(ctx context.Context, workspace string, review models.ProfileReview) (models.ReviewOutcome, error) {
	return attended(ctx, a, func() (models.ReviewOutcome, error) { return a.Memory.Review(ctx, workspace, review) })
}

// attended keeps the daemon up and the activity alive during work.
func attended[T any](ctx context.Context, a *Activities, work func() (T, error)) (T, error) {
	defer a.Hold()()
	defer keepAlive(ctx)()
	result, err := work()
	return result, Carry(err)
}
