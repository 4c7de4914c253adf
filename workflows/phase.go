package workflows

import (
	"cmp"
	"errors"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/signalbox-mcp/signalbox/models"
)

// The updates of a Phase.
const (
	CommandUpdate = "command"
	ProposeUpdate = "propose"
	AskUpdate     = "ask"
	WaitUpdate    = "wait"
)

// The signals of a Phase.
const (
	EventSignal    = "event"
	GateSignal     = "gate"
	ConsentSignal  = "consent"
	ApprovalSignal = "approval"
	RevisedSignal  = "revised"
)

const cancelledReason = "its workflow was cancelled"

type phaseFlow struct {
	*flow
	phase models.Phase
	// stopChecks ends the running checks, and watchers counts the calls that wait for them.
	stopChecks func()
	watchers   int
}

// Phase holds one entered phase until it ends, and returns its last state.
func Phase(ctx workflow.Context, phase models.Phase) (models.Phase, error) {
	if err := phase.CheckIntact(); err != nil {
		return phase, err
	}
	f := &phaseFlow{phase: phase, stopChecks: func() {}}
	f.flow = newFlow(ctx, f.phase.Refuse, func(ctx workflow.Context) error {
		return local(ctx, act.RepairPhase, f.snapshot()).Get(ctx, nil)
	})
	if phase.Checking != nil { // only when a lost workflow is started again from its projection
		f.startChecks()
	}
	if err := cmp.Or(f.listen(), f.run(ctx), f.leave()); err != nil {
		return f.phase, err
	}
	if !f.phase.Status.Ended() {
		return f.phase, workflow.NewContinueAsNewError(ctx, Phase, f.phase)
	}
	if f.phase.RunStatus != models.RunRunning {
		f.announceEnd()
	}
	return f.phase, f.leave()
}

func (f *phaseFlow) listen() error {
	workflow.SetCurrentDetails(f.life, phaseDetails(&f.phase))
	onSignal(f.flow, EventSignal, `The arguments of record_work_event, as in {"observation": {"transition": "pause"}}.`,
		func(args models.EventArgs) (string, error) {
			cmd, err := args.Command()
			return f.signalled(args.RunID, args.PhaseID, cmd, err)
		})
	onSignal(f.flow, GateSignal, `The arguments of evaluate_gate, as in {"check_ids": ["design-done"]}.`,
		func(args models.GateArgs) (string, error) {
			cmd, err := args.Command()
			return f.signalled(args.RunID, args.PhaseID, cmd, err)
		})
	onSignal(f.flow, ConsentSignal, `Decide a proposal: {"proposal_id": "…", "action": "approve"} or "reject".`,
		f.ruling(f.phase.AdmitConsent, f.phase.DecideConsent))
	onSignal(f.flow, ApprovalSignal, `Decide this phase: {"action": "approve"} or "reject".`,
		f.ruling(f.phase.AdmitApproval, f.phase.DecideApproval))
	onSignal(f.flow, RevisedSignal, "Sent with the goal's new plan revision.", f.revised)
	return errors.Join(
		workflow.SetQueryHandler(f.life, ExplainQuery, func() (models.Phase, error) { return f.phase, nil }),
		onUpdate(f.flow, CommandUpdate, func(cmd models.Command) error { return second(f.phase.Admit(cmd)) }, f.command),
		onUpdate(f.flow, ProposeUpdate, func(p models.Proposal) error { return second(f.phase.AdmitProposal(p)) }, f.propose),
		onUpdate(f.flow, AskUpdate, func(string) error { return nil }, f.markAsked),
		onUpdate(f.flow, WaitUpdate, func(time.Duration) error { return nil }, f.awaitDecision),
	)
}

func second[T any](_ T, err error) error { return err }

// run returns once the phase has ended or its history is long.
func (f *phaseFlow) run(ctx workflow.Context) error {
	done := func() bool {
		return !f.lock.IsLocked() && (f.phase.Status.Ended() || (f.historyIsLong() && f.phase.Checking == nil))
	}
	for !done() {
		var abandonAt time.Time
		if f.phase.Run.Item == nil && !f.phase.Run.HasParent() {
			abandonAt = f.phase.UpdatedAt.Add(models.AbandonAfter)
		}
		var err error
		switch {
		case ctx.Err() != nil:
			err = f.close(models.RunCancelled, cancelledReason)
		case !abandonAt.IsZero() && !workflow.Now(ctx).Before(abandonAt):
			err = f.close(models.RunAbandoned, "nothing happened for 30 days")
		default:
			err = f.wait(abandonAt, func() bool { return done() || ctx.Err() != nil })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *phaseFlow) close(status models.RunStatus, reason string) error {
	return f.exclusively(f.life, func() error {
		if !f.phase.Status.Ended() {
			f.stopChecks()
			f.phase.Close(status, reason, workflow.Now(f.life))
			f.settle(f.life)
		}
		return nil
	})
}

// snapshot is a copy for a local activity, which runs on another goroutine.
func (f *phaseFlow) snapshot() *models.Phase {
	snapshot := f.phase
	return &snapshot
}

// settle does what a change has made due: a new route, the next phase's entry, and the projection.
func (f *phaseFlow) settle(ctx workflow.Context) {
	if f.phase.RerouteCause != "" {
		var route models.Route
		if err := local(ctx, act.RoutePhase, f.snapshot()).Get(ctx, &route); err != nil {
			route.Notice = routingFailed
		}
		f.phase.Reroute(route)
	}
	if f.phase.RunGoesOn() {
		var entry models.Entry
		next := f.phase.Successor()
		if err := local(ctx, act.EnterPhase, &next).Get(ctx, &entry); err != nil {
			entry = models.Entry{Route: models.Route{Notice: routingFailed}, NeedsApproval: true}
		}
		f.phase.Next = &entry
	}
	f.project(local(ctx, act.ProjectPhase, f.snapshot()).Get(ctx, nil))
	workflow.SetCurrentDetails(ctx, phaseDetails(&f.phase))
}

const routingFailed = "Routing did not finish. Pause and resume the phase to route it again."

// announceEnd tells those who care that the run, or the attempt at a goal's item, is over.
func (f *phaseFlow) announceEnd() {
	if report := f.phase.Report(); report != nil {
		// By workflow ID, since the goal may have continued as new. A goal that is already over has no use for it.
		_ = workflow.SignalExternalWorkflow(f.life, f.phase.Run.ID, "", ReportSignal, report).Get(f.life, nil)
	}
	observeRun(f.life, &f.phase)
}
