package activities

import (
	"context"

	"github.com/signalbox-mcp/signalbox/internal/evaluation"
)

// MakeAttempt makes one attempt of an evaluation run, unless it has already finished.
func (a *Activities) MakeAttempt(ctx context.Context, runID string, number int) error {
	defer a.Hold()()
	defer keepAlive(ctx)()
	store, err := evaluation.Open(a.Dir)
	if err != nil {
		return err
	}
	defer store.Close()
	run, err := store.Run(runID)
	if err != nil {
		return Carry(err)
	}
	return store.Attempt(ctx, a.Routing, run, number)
}
