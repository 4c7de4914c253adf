package router

import (
	"context"
	"slices"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
	"github.com/signalbox-mcp/signalbox/workflows"
)

// passPatience is how much longer than other calls a pass may take.
const passPatience = 10 * time.Minute

// PassResult is what a promotion pass did.
type PassResult struct {
	WorkflowID string `json:"workflow_id"`
	models.PassReport
	// Revisions are the automatic writes, each with its changes.
	Revisions []profile.Revision `json:"revisions,omitempty"`
}

// Promote runs a promotion pass. Nothing else does, apart from a signal sent by hand.
func (s *Service) Promote(ctx context.Context, caller Caller, args MemoryArgs) (PassResult, error) {
	root, err := s.memoryRoot(ctx, caller, args)
	if err == nil {
		err = s.memory().MayPropose(root)
	}
	if err != nil {
		return PassResult{}, err
	}
	request := models.PassRequest{RequestID: newKey()}
	return do(ctx, s, caller, passPatience, func(c *call) (PassResult, error) {
		answer, err := signalPromotion(c, root, workflows.PromoteSignal, request.RequestID, request)
		if err != nil {
			return PassResult{}, err
		}
		revisions, err := profile.Revisions(c.dir, root)
		written := slices.DeleteFunc(revisions, func(r profile.Revision) bool { return !slices.Contains(answer.Pass.Written, r.ID) })
		return PassResult{models.PromotionWorkflowID(c.machine, root), *answer.Pass, profile.WithoutTexts(written)}, err
	})
}

// signalPromotion signals a workspace's Promotion workflow, starting it if need be, and waits for the answer.
func signalPromotion[Payload any](c *call, root, signal, requestID string, payload Payload) (*models.Handled, error) {
	id := models.PromotionWorkflowID(c.machine, root)
	err := c.persist(func() error {
		_, err := c.client.SignalWithStartWorkflow(c.ctx, id, signal, payload, client.StartWorkflowOptions{
			TaskQueue: models.TaskQueue(c.machine), WorkflowTaskTimeout: workflows.TaskTimeout, StaticSummary: workflows.Summary("Memory of " + root),
		}, workflows.Promotion, models.Promotion{Workspace: root})
		return err
	})
	var answer *models.Handled
	for err == nil && answer == nil {
		answer, err = update[*models.Handled](c, id, workflows.AnswerUpdate, requestID)
	}
	if err == nil && answer.Refusal != nil {
		err = answer.Refusal
	}
	return answer, err
}
