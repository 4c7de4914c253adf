package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/signalbox-mcp/signalbox/activities"
	"github.com/signalbox-mcp/signalbox/models"
)

// The messages of a Promotion.
const (
	PromoteSignal = "promote"
	ReviewSignal  = "review"
	// AnswerUpdate waits for a signal to be handled and gives its answer, or none after a while.
	AnswerUpdate = "answer"
)

const answerPatience = 20 * time.Second

type promotionFlow struct {
	*flow
	state models.Promotion
}

// Promotion turns a workspace's memory into profile rules. It runs a pass for each
// promote signal and never by itself, and holds proposals until they are reviewed or expire.
func Promotion(ctx workflow.Context, state models.Promotion) error {
	f := &promotionFlow{state: state}
	f.flow = newFlow(ctx, f.state.Refuse, func(workflow.Context) error { return nil })
	if err := cmp.Or(f.listen(), f.run(ctx), f.leave(), ctx.Err()); err != nil {
		return err
	}
	return workflow.NewContinueAsNewError(ctx, Promotion, f.state)
}

func (f *promotionFlow) listen() error {
	onSignal(f.flow, PromoteSignal, "Run a promotion pass: {}.", func(request models.PassRequest) (string, error) {
		return f.once(request.RequestID, "", func(answer *models.Handled) (err error) {
			answer.Pass, err = f.pass()
			return err
		})
	})
	onSignal(f.flow, ReviewSignal, `Decide a proposal: {"proposal_id": "…", "expected_proposal_digest": "…", "action": "approve"} or "reject".`,
		func(review models.ProfileReview) (string, error) {
			return f.once(review.RequestID, review.Subject(), func(answer *models.Handled) error { return f.review(review, answer) })
		})
	return errors.Join(
		workflow.SetQueryHandler(f.life, ExplainQuery, func() (models.Promotion, error) { return f.state, nil }),
		onUpdate(f.flow, AnswerUpdate, func(string) error { return nil }, f.awaitAnswer),
	)
}

// run returns once the workflow is cancelled or its history is long.
func (f *promotionFlow) run(ctx workflow.Context) error {
	done := func() bool { return ctx.Err() != nil || f.historyIsLong() }
	for !done() {
		nextExpiry := f.state.Expire(workflow.Now(f.life))
		workflow.SetCurrentDetails(f.life, fmt.Sprintf(
			"%d proposals wait for the `review` signal; the explain query lists them. The `promote` signal runs a pass.", len(f.state.Waiting)))
		if err := f.wait(nextExpiry, done); err != nil {
			return err
		}
	}
	return nil
}

// once handles a request unless it has been, and keeps the answer. A signal sent by hand has no ID and is always new.
func (f *promotionFlow) once(requestID, subject string, handle func(*models.Handled) error) (string, error) {
	if earlier := f.state.Answer(requestID); earlier != nil && earlier.Refusal == nil {
		if earlier.Review != nil {
			earlier.Review.Replayed = true
		}
		return requestID, nil
	}
	f.state.Signals++
	byHand := fmt.Sprint(workflow.GetInfo(f.life).FirstRunID, "/", f.state.Signals)
	answer := models.Handled{RequestID: cmp.Or(requestID, byHand), Subject: subject, At: workflow.Now(f.life)}
	err := handle(&answer)
	if refusal, refused := errors.AsType[*models.Refusal](activities.Unpack(err)); refused {
		answer.Refusal = refusal
	} else if err != nil {
		workflow.GetLogger(f.life).Error("A step of memory failed", "request", answer.RequestID, "error", err)
		answer.Refusal = models.Refuse(models.InternalError, "memory could not finish this step").Try("Repeat the call. The daemon's log has the details.")
		answer.Refusal.CorrelationID = answer.RequestID
	}
	f.state.Record(answer)
	return requestID, err
}

func (f *promotionFlow) awaitAnswer(ctx workflow.Context, requestID string) (*models.Handled, error) {
	err := f.linger(ctx, answerPatience, func() bool { return !f.signals.HasPending() && f.state.Answer(requestID) != nil })
	return f.state.Answer(requestID), err
}

// step runs one of memory's activities on the workspace.
func (f *promotionFlow) step(result, activity any, args ...any) error {
	ctx := workflow.WithActivityOptions(f.life, workflow.ActivityOptions{
		StartToCloseTimeout: 10 * time.Minute, HeartbeatTimeout: 4 * activities.HeartbeatEvery,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 100 * time.Millisecond, MaximumAttempts: 4},
	})
	return workflow.ExecuteActivity(ctx, activity, append([]any{f.state.Workspace}, args...)...).Get(ctx, result)
}

func (f *promotionFlow) pass() (*models.PassReport, error) {
	var candidates, automatic []string
	var conflicts models.ConflictCheck
	if err := f.step(&candidates, act.MineCandidates); err != nil {
		return nil, err
	}
	if len(candidates) > 0 {
		if err := f.step(&conflicts, act.CheckConflicts, candidates); err != nil {
			return nil, err
		}
	}
	if err := f.backtest(conflicts.Clear); err != nil {
		return nil, err
	}
	report := &models.PassReport{Candidates: len(candidates), Suppressed: conflicts.Suppressed}
	for _, proposal := range f.state.Waiting {
		if proposal.Automatic {
			automatic = append(automatic, proposal.CandidateID)
		}
	}
	if len(automatic) > 0 {
		if err := f.step(&report.Written, act.WriteManagedProfiles, automatic); err != nil {
			return nil, err
		}
		f.refresh()
	}
	report.Waiting = len(f.state.Waiting)
	return report, nil
}

// backtest makes those of the candidates that pass it the waiting proposals.
func (f *promotionFlow) backtest(candidateIDs []string) error {
	var proposals []models.OpenProposal
	if len(candidateIDs) > 0 {
		if err := f.step(&proposals, act.BacktestCandidates, candidateIDs); err != nil {
			return err
		}
	}
	f.state.Await(proposals, workflow.Now(f.life))
	return nil
}

// refresh follows a decision or a write, which closes one proposal and changes the profile that the others are bound to.
func (f *promotionFlow) refresh() {
	if err := f.backtest(f.state.WaitingIDs()); err != nil {
		workflow.GetLogger(f.life).Warn("The waiting proposals are out of date until the next pass", "error", err)
	}
}

func (f *promotionFlow) review(review models.ProfileReview, answer *models.Handled) error {
	// The ID lets a retry of the activity recognise its own write.
	review.RequestID = answer.RequestID
	if err := f.step(&answer.Review, act.ApplyReview, review); err != nil {
		return err
	}
	if answer.Review.Status == models.ReviewBlocked {
		refusal := models.Refuse(models.StateConflict, "the review was blocked: %s", answer.Review.Reason).
			Try("Take the proposal's ID and digest from the explain query, or run signalbox memory review.")
		f.state.Refuse(models.RefusedSignal{Signal: ReviewSignal, CallID: answer.RequestID, Refusal: *refusal})
	}
	f.refresh()
	return nil
}
