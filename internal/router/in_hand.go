package router

import (
	"errors"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/host/ledger"
	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
)

func placeOf(phase *models.Phase) ledger.Place {
	return ledger.Place{RunID: phase.Run.ID, PhaseID: phase.ID()}
}

func (f *firing) phaseInHand() (*models.Phase, error) {
	return peek(f.ctx, f.Service, f.caller, func(c *call) (*models.Phase, error) { return c.phaseInHand(f.record, f.Agent) })
}

// phaseInHand is the phase that a hook saw the agent being handed, else one that its conversation was the last to touch.
func (c *call) phaseInHand(record ledger.Conversation, agent string) (*models.Phase, error) {
	if place, ok := record.Assigned(agent); ok {
		if phase, err := c.livePhase(place); phase != nil || err != nil {
			return phase, err
		}
	}
	rows, err := c.store.RunsOf(c.ctx, c.caller.Conversation, shownRuns)
	if err != nil {
		return nil, err
	}
	return c.livePhaseAmong(rows, func(phase *models.Phase) bool { return phase.Conversation == c.caller.Conversation })
}

func (c *call) livePhaseAmong(runs []models.RunRow, wanted func(*models.Phase) bool) (*models.Phase, error) {
	for _, run := range runs {
		if shownStatus(run) != models.RunRunning {
			continue
		}
		rows, err := c.store.PhaseIndex(c.ctx, run.ID)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if !row.Status.InHand() {
				continue
			}
			if phase, err := c.livePhase(ledger.Place{RunID: run.ID, PhaseID: row.PhaseID}); err != nil || (phase != nil && wanted(phase)) {
				return phase, err
			}
		}
	}
	return nil, nil
}

// livePhase is nil for a phase that is not there to be worked on: ended, waiting, dormant, forgotten or elsewhere.
func (c *call) livePhase(place ledger.Place) (*models.Phase, error) {
	var phase models.Phase
	run, err := c.run(place.RunID, models.Common{})
	if err == nil {
		phase, err = c.phaseOrOffer(run, place.PhaseID)
	}
	if is[*models.Refusal](err) || errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if err != nil || !phase.Status.InHand() || phase.RunStatus.At(time.Now(), phase.UpdatedAt) != models.RunRunning {
		return nil, err
	}
	return &phase, nil
}
