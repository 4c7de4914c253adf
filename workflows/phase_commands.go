package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/signalbox-mcp/signalbox/activities"
	"github.com/signalbox-mcp/signalbox/models"
)

// command handles an event or a gate that came as an update.
func (f *phaseFlow) command(ctx workflow.Context, cmd models.Command) (reply models.Reply, err error) {
	err = f.exclusively(ctx, func() error {
		reply, err = f.apply(ctx, cmd)
		return err
	})
	if err != nil || !reply.Running {
		return reply, err
	}

	// The lock is free while checks run, so that a cancel or a second caller gets through.
	version := f.phase.Version
	f.watchers++
	err = f.linger(ctx, cmd.Patience, func() bool { return f.phase.Version > version })
	f.watchers--
	switch gate := f.phase.LastGate(); {
	case err != nil || f.phase.Version == version || f.lock.IsLocked():
		return reply, err
	case gate.Version > version:
		return f.phase.Reply(gate, false), nil
	default:
		return reply, second(f.phase.Admit(models.Command{Trigger: models.Gate}))
	}
}

// signalled handles an event or a gate that came as a signal.
func (f *phaseFlow) signalled(runID, phaseID string, cmd models.Command, err error) (string, error) {
	if (runID != "" && runID != f.phase.Run.ID) || (phaseID != "" && phaseID != f.phase.ID()) {
		return "", models.Refuse(models.InvalidArguments, "the payload names another run or phase than %s", f.phase.WorkflowID()).
			Try("Send the signal to that phase's workflow.")
	}
	if err == nil {
		_, err = f.apply(f.life, cmd)
	}
	return cmd.Key, err
}

// apply is the one handler behind updates and signals. The caller holds the lock.
func (f *phaseFlow) apply(ctx workflow.Context, cmd models.Command) (models.Reply, error) {
	earlier, err := f.phase.Admit(cmd)
	if err != nil {
		return models.Reply{}, err
	}
	if earlier != nil {
		return f.phase.Reply(*earlier, true), nil
	}
	hasChecks := false
	if cmd.Trigger == models.Gate || cmd.Trigger == models.Skip {
		if err := local(ctx, act.HasChecks, activities.CheckTargetOf(&f.phase)).Get(ctx, &hasChecks); err != nil {
			return models.Reply{}, activities.Unpack(err)
		}
	}
	if cmd.Trigger == models.Gate {
		return f.gate(ctx, cmd, hasChecks)
	}
	if hasChecks {
		return models.Reply{}, models.Refuse(models.TransitionNotAllowed, "phase %s has a check that the user trusts, so it cannot be skipped", f.phase.ID()).
			Try("%s", f.phase.WayForward())
	}
	f.stopChecks()
	receipt := f.phase.ApplyEvent(cmd, workflow.Now(ctx))
	f.settle(ctx)
	return f.phase.Reply(receipt, false), nil
}

func (f *phaseFlow) gate(ctx workflow.Context, cmd models.Command, hasChecks bool) (models.Reply, error) {
	running := models.Reply{Running: true, RunStatus: models.RunRunning, Receipt: models.Receipt{Version: f.phase.Version}}
	if f.phase.Checking != nil && !cmd.DeniesSuccess() {
		f.phase.JoinGate(cmd, workflow.Now(ctx))
		return running, nil
	}
	if cmd.Patience > 0 && !cmd.DeniesSuccess() && f.hasUnseenFailure(ctx) {
		return f.phase.Reply(f.phase.LastGate(), false), nil
	}
	f.stopChecks()
	if f.phase.OpenGate(cmd, hasChecks, workflow.Now(ctx)) {
		f.startChecks()
		f.settle(ctx)
		return running, nil
	}
	receipt := f.phase.CloseGate(models.Execution{}, workflow.Now(ctx))
	f.settle(ctx)
	return f.phase.Reply(receipt, false), nil
}

// hasUnseenFailure reports, once, that checks failed between two calls and the code has not changed since.
// The caller is then owed that result rather than a new execution, which it might never outwait.
func (f *phaseFlow) hasUnseenFailure(ctx workflow.Context) bool {
	if f.phase.Verdict == nil || !f.phase.Verdict.Unseen {
		return false
	}
	seen := *f.phase.Verdict
	seen.Unseen = false
	f.phase.Verdict = &seen
	var tree string
	err := local(ctx, act.Tree, f.phase.Site.Workspace).Get(ctx, &tree)
	return err == nil && tree == seen.Tree && f.phase.LastGate().Version == f.phase.Version
}

func (f *phaseFlow) startChecks() {
	var checking workflow.Context
	checking, f.stopChecks = workflow.WithCancel(f.life)
	checking = workflow.WithActivityOptions(checking, workflow.ActivityOptions{
		// Each check has its own time-out; this only has to be longer than all of them.
		StartToCloseTimeout: 10 * 24 * time.Hour,
		HeartbeatTimeout:    15 * activities.HeartbeatEvery,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 100 * time.Millisecond, MaximumAttempts: 5},
		Summary:             "Trusted checks",
	})
	target := activities.CheckTargetOf(&f.phase)
	f.spawn(checking, func(ctx workflow.Context) {
		var execution models.Execution
		if err := workflow.ExecuteActivity(ctx, act.RunChecks, target).Get(ctx, &execution); err != nil {
			cause := models.Clip(activities.Unpack(err).Error(), 300)
			execution = models.Execution{Checks: []models.CheckResult{{ID: "all", ExitStatus: -1, Cause: cause}}}
		}
		// The only error is that the checks were stopped, and whoever stopped them has changed the phase.
		_ = f.exclusively(ctx, func() error {
			if ctx.Err() == nil {
				f.phase.CloseGate(execution, workflow.Now(ctx))
				f.phase.Verdict.Unseen = !f.phase.Verdict.Passed && f.watchers == 0
				f.settle(ctx)
			}
			return nil
		})
	})
}
