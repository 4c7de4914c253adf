package router

import (
	"cmp"
	"context"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/checks"
	"github.com/signalbox-mcp/signalbox/models"
)

// GatePatience is how long a gate waits for its checks before it answers that they are running.
const GatePatience = 45 * time.Second

// GateResult is the answer of evaluate_gate.
type GateResult struct {
	Status   string   `json:"status"`
	Passed   bool     `json:"passed"`
	Failures []string `json:"failures,omitempty"`
	models.Execution
	EvidenceDigest string `json:"evidence_digest,omitempty"`
	Outcome
}

// The statuses of a GateResult.
const (
	GateEvaluated = "evaluated-local"
	GateRunning   = "running"
)

// Gate evaluates a phase's exit gate and, after a pass, hands out what comes next.
func (s *Service) Gate(ctx context.Context, caller Caller, args models.GateArgs) (GateResult, error) {
	key, deadline := newKey(), time.Now().Add(GatePatience)
	return do(ctx, s, caller, GatePatience, func(c *call) (GateResult, error) {
		run, err := c.workOn(args.RunID, args.Common, args.GoalBindingID, GateTool)
		if err != nil {
			return GateResult{}, err
		}
		cmd, err := args.Command()
		if err != nil {
			return GateResult{}, err
		}
		cmd.Key, cmd.Origin, cmd.Host = cmp.Or(cmd.Key, key), caller.origin(args.Common), caller.Host
		if err := c.requireExecutedEvidence(run, args.PhaseID); err != nil {
			return GateResult{}, err
		}
		cmd.Patience = max(time.Until(deadline), time.Second)
		reply, outcome, err := c.command(run, args.PhaseID, args.Claimant, cmd)
		if err != nil {
			return GateResult{}, err
		}
		result := gateResult(reply, outcome)
		if args.ExpectedEvidenceDigest != "" {
			result.EvidenceDigest = reply.Receipt.EvidenceDigest
		}
		if result.RunStatus == models.RunCompleted {
			result.NextCall = c.rememberHint(run)
		}
		if root, err := c.checkout(run); err == nil {
			result.Notice = cmp.Or(result.Notice, checks.Notice(c.dir, c.caller.site(root)))
		}
		return result, nil
	})
}

func gateResult(reply models.Reply, outcome Outcome) GateResult {
	result := GateResult{Status: GateEvaluated, Failures: reply.Receipt.Failures, Outcome: outcome}
	if reply.Verdict != nil {
		result.EvidenceClass, result.Execution = reply.Verdict.EvidenceClass, reply.Verdict.Brief()
	}
	switch {
	case reply.Running:
		result.Status, result.EvidenceClass = GateRunning, models.ExecutedEvidence
		result.NextCall = "The checks are still running. Repeat this call to wait for them."
	case len(result.Failures) > 0:
		result.NextCall = "Mend what failed, then call evaluate_gate again with work_item.exit_gate in check_ids."
	default:
		result.Passed = true
	}
	return result
}

// GateToEnd is Gate for a person: it finds the run, the phase and its exit gate where
// they are left out, and waits for the checks however long they take.
func (s *Service) GateToEnd(ctx context.Context, caller Caller, args models.GateArgs) (GateResult, error) {
	if args.PhaseID == "" {
		next, err := s.Next(ctx, caller, NextArgs{RunID: args.RunID, Claimant: args.Claimant})
		switch {
		case err != nil:
			return GateResult{}, err
		case len(next.Runs) > 0:
			return GateResult{}, models.Refuse(models.InvalidArguments, "this workspace has no single live run").Try("Name one of those in: signalbox status")
		case next.WorkItem == nil:
			return GateResult{}, models.Refuse(models.TransitionNotAllowed, "there is no phase to gate").Try("%s", cmp.Or(next.Notice, "See where things stand with: signalbox status"))
		}
		args.RunID, args.PhaseID = next.RunID, next.WorkItem.PhaseID
	}
	if len(args.CheckIDs) == 0 {
		// A phase that cannot be found is for the gate itself to refuse.
		args.CheckIDs, _ = do(ctx, s, caller, 0, func(c *call) ([]string, error) {
			run, err := c.run(args.RunID, args.Common)
			if err != nil {
				return nil, err
			}
			phase, err := c.phaseOrOffer(run, args.PhaseID)
			if err != nil {
				return nil, err
			}
			return []string{phase.Spec().ExitGate}, nil
		})
	}
	for {
		if result, err := s.Gate(ctx, caller, args); err != nil || result.Status != GateRunning {
			return result, err
		}
	}
}
