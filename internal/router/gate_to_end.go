package router

import (
	"cmp"
	"context"

	"github.com/signalbox-mcp/signalbox/models"
)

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
