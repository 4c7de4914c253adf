package workflows

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/signalbox-mcp/signalbox/models"
)

// Proposed is the answer to a proposal of support.
type Proposed struct {
	Proposal models.Proposal `json:"proposal"`
	Replayed bool            `json:"replayed,omitempty"`
}

func (f *phaseFlow) propose(ctx workflow.Context, proposal models.Proposal) (answer Proposed, err error) {
	err = f.exclusively(ctx, func() error {
		earlier, err := f.phase.AdmitProposal(proposal)
		switch {
		case err != nil:
		case earlier != nil:
			answer = Proposed{Proposal: *earlier, Replayed: true}
		default:
			answer.Proposal = f.phase.Propose(proposal, workflow.Now(ctx))
			f.settle(ctx)
		}
		return err
	})
	return answer, err
}

// markAsked notes that the user is being asked about a proposal, so that the agent's word can no longer approve it.
func (f *phaseFlow) markAsked(ctx workflow.Context, proposalID string) (struct{}, error) {
	return struct{}{}, f.exclusively(ctx, func() error {
		if pending := f.phase.Consent.Pending(); pending != nil && pending.ID == proposalID {
			pending.Direct = true
			f.settle(ctx)
		}
		return nil
	})
}

func (f *phaseFlow) revised(planRevision int) (string, error) {
	if f.phase.Consent.Outdate(planRevision) {
		f.settle(f.life)
	}
	return "", nil
}

// ruling makes the handler of the consent or the approval signal.
func (f *phaseFlow) ruling(admit func(models.Ruling) (bool, error), decide func(models.Ruling, time.Time)) func(models.Ruling) (string, error) {
	return func(ruling models.Ruling) (string, error) {
		ruling.Via = cmp.Or(ruling.Via, models.ViaSignal)
		decided, err := admit(ruling)
		if err == nil && !decided {
			decide(ruling, workflow.Now(f.life))
			f.settle(f.life)
		}
		return ruling.Key, err
	}
}

// awaitDecision returns as soon as no person is awaited, or after patience.
func (f *phaseFlow) awaitDecision(ctx workflow.Context, patience time.Duration) (struct{}, error) {
	return struct{}{}, f.linger(ctx, patience, func() bool { return !f.phase.AwaitsPerson() })
}
