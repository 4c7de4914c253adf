package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/signalbox-mcp/signalbox/internal/checks"
	"github.com/signalbox-mcp/signalbox/models"
)

// HeartbeatEvery is how often a long activity shows that it lives, and learns that it is no longer wanted.
const HeartbeatEvery = time.Second

// CheckTarget is the gate whose trusted checks are meant. The commands themselves never enter history.
type CheckTarget struct {
	RunID   string        `json:"run_id"`
	PhaseID string        `json:"phase_id"`
	Site    models.Site   `json:"site"`
	Target  checks.Target `json:"target"`
}

// CheckTargetOf names a phase's gate.
func CheckTargetOf(p *models.Phase) CheckTarget {
	return CheckTarget{RunID: p.Run.ID, PhaseID: p.ID(), Site: p.Site, Target: target(p)}
}

func target(p *models.Phase) checks.Target {
	spec := p.Spec()
	return checks.Target{PhaseID: spec.Name, Stage: spec.Stage, ExitGate: spec.ExitGate, Covers: spec.Covers}
}

// HasChecks reports whether the user has trusted a check for a gate.
func (a *Activities) HasChecks(_ context.Context, gate CheckTarget) (bool, error) {
	trusted, err := checks.Trusted(a.Dir, gate.Site, gate.Target)
	return len(trusted) > 0, Carry(err)
}

// RunChecks runs a gate's trusted checks in order, up to the first that fails.
func (a *Activities) RunChecks(ctx context.Context, gate CheckTarget) (models.Execution, error) {
	defer a.Hold()()
	defer keepAlive(ctx)()
	trusted, err := checks.Trusted(a.Dir, gate.Site, gate.Target)
	if err != nil {
		return models.Execution{}, Carry(err)
	}
	execution := models.Execution{Tree: checks.Tree(ctx, gate.Site.Workspace)}
	for _, check := range trusted {
		result := checks.Run(ctx, a.Dir, gate.Site, gate.RunID, gate.PhaseID, check)
		execution.Checks = append(execution.Checks, result)
		if !result.Passed {
			break
		}
	}
	// An interrupted check has shown nothing, so it is run again rather than failed.
	return execution, ctx.Err()
}

// Tree is the git tree of a workspace as it is now.
func (a *Activities) Tree(ctx context.Context, workspace string) (string, error) {
	return checks.Tree(ctx, workspace), nil
}

// keepAlive sends heartbeats until stop is called.
func keepAlive(ctx context.Context) (stop func()) {
	beating, stop := context.WithCancel(ctx)
	go func() {
		for ticks := time.Tick(HeartbeatEvery); ; {
			select {
			case <-ticks:
				activity.RecordHeartbeat(ctx)
			case <-beating.Done():
				return
			}
		}
	}()
	return stop
}
