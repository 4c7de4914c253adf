package router

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/models"
	"github.com/signalbox-mcp/signalbox/workflows"
)

// Wait is a decision that a person has yet to make.
type Wait struct {
	// Kind is "approval" or "consent".
	Kind string `json:"kind"`
	// ID is what signalbox approve and reject take.
	ID              string   `json:"id"`
	ProposalID      string   `json:"proposal_id,omitempty"`
	RunID           string   `json:"workflow_run_id"`
	PhaseID         string   `json:"phase_id"`
	Objective       string   `json:"objective,omitempty"`
	SupportSkillIDs []string `json:"support_skill_ids,omitempty"`
	Purpose         string   `json:"purpose,omitempty"`
	ContextTokens   int      `json:"context_tokens,omitempty"`
}

func waitOf(phase *models.Phase) *Wait {
	if !phase.AwaitsPerson() {
		return nil
	}
	wait := &Wait{Kind: "approval", ID: phase.WorkflowID(), RunID: phase.Run.ID, PhaseID: phase.ID(), Objective: models.Line(phase.Objective(), 200)}
	if p := phase.Consent.Pending(); p != nil {
		wait.Kind, wait.ID, wait.ProposalID = "consent", p.ID, p.ID
		wait.SupportSkillIDs, wait.Purpose, wait.ContextTokens = p.SupportSkillIDs, models.Clip(p.Purpose, 300), p.ContextTokens
	}
	return wait
}

func approvalHint(item *models.WorkItem) string {
	return fmt.Sprintf("Phase %s needs a person's approval before you start it. Call %s", item.PhaseID, models.NextCall(item.RunID))
}

// Waits lists the decisions that are open on this machine, oldest first.
func (s *Service) Waits(ctx context.Context) ([]Wait, error) {
	return peek(ctx, s, Caller{Person: true}, func(c *call) ([]Wait, error) { return c.waits("") })
}

// waits lists a run's open decisions, or with no ID those of all this machine's runs.
func (c *call) waits(runID string) ([]Wait, error) {
	phases, err := c.store.Waiting(c.ctx, runID)
	var waits []Wait
	for i := range phases {
		if runID != "" || phases[i].Run.Place.Machine == c.machine {
			waits = append(waits, *waitOf(&phases[i]))
		}
	}
	return waits, err
}

// Decided is the outcome of a person's decision.
type Decided struct {
	ID         string `json:"id"`
	Status     string `json:"status"`
	DecidedVia string `json:"decided_via"`
	Replayed   bool   `json:"replayed"`
}

// Decide records a person's decision. id is that of a Wait, or of a run with one wait.
// via says how the person was reached, and must never come from a tool's arguments.
func (s *Service) Decide(ctx context.Context, caller Caller, id, action, via string) (Decided, error) {
	ruling := models.Ruling{Call: models.Call{Key: newKey()}, Action: action, Via: via}
	return do(ctx, s, caller, 0, func(c *call) (Decided, error) {
		if !strings.Contains(id, "/") {
			only, err := c.onlyWait(id)
			if err != nil {
				return Decided{}, err
			}
			id = only.ID
		}
		workflowID, isProposal := models.ProposalPhase(id)
		if isProposal {
			ruling.ProposalID = id
		}
		phase, replayed, err := c.rule(cmp.Or(workflowID, id), ruling, ConsentArgs{ProposalID: ruling.ProposalID})
		if err != nil {
			return Decided{}, err
		}
		decided := Decided{ID: id, Status: string(models.ProposalRejected), Replayed: replayed}
		if action == models.Approve {
			decided.Status = string(models.ProposalApproved)
		}
		if isProposal {
			decided.DecidedVia = phase.Consent.Find(id).DecidedVia
		} else {
			decided.DecidedVia = phase.Approval.DecidedVia
		}
		return decided, nil
	})
}

func (c *call) onlyWait(runID string) (Wait, error) {
	if _, err := c.run(runID, models.Common{}); err != nil {
		return Wait{}, err
	}
	waits, err := c.waits(runID)
	if err != nil {
		return Wait{}, err
	}
	if len(waits) != 1 {
		return Wait{}, models.Refuse(models.InvalidArguments, "run %s has %d decisions waiting", runID, len(waits)).
			Try("See their IDs with: signalbox status %s", runID)
	}
	return waits[0], nil
}

// phaseAt is the present state of the phase with that workflow ID.
func (c *call) phaseAt(workflowID string, common models.Common) (models.Run, models.Phase, error) {
	runID, phaseID := models.SplitPhaseWorkflowID(workflowID)
	run, err := c.run(runID, common)
	if err != nil {
		return run, models.Phase{}, err
	}
	phase, err := c.entered(run, phaseID)
	if err == nil {
		err = c.checkOwnMachine(runID, phase.Run.Place.Machine)
	}
	if err == nil && !phase.Status.Ended() {
		phase, err = c.refresh(phase)
	}
	return run, phase, err
}

// rule sends a decision to a phase as a signal, and returns the phase once that has been handled.
// A decision on a proposal is first held to what the caller believes of it.
func (c *call) rule(workflowID string, ruling models.Ruling, believed ConsentArgs) (models.Phase, bool, error) {
	signal, admit := workflows.ApprovalSignal, (*models.Phase).AdmitApproval
	if ruling.ProposalID != "" {
		signal, admit = workflows.ConsentSignal, (*models.Phase).AdmitConsent
	}
	sent := false
	for retry := (backoff{}); ; {
		run, phase, err := c.phaseAt(workflowID, believed.Common)
		if err != nil {
			return phase, false, err
		}
		// A signal has no reply, so the same test before and after it tells whether it took effect.
		decided, err := admit(&phase, ruling)
		if err != nil || (decided && phase.RerouteCause == "") {
			return phase, !sent, err
		}
		if sent || decided {
			if err := retry.pause(c); err != nil {
				return phase, false, err
			}
			continue
		}
		if ruling.ProposalID != "" {
			if err := c.checkFresh(run, &phase, believed); err != nil {
				return phase, false, err
			}
		}
		if _, err := onPhase(c, run, phase.ID(),
			func(workflowID string) (struct{}, error) {
				return struct{}{}, c.persist(func() error { return c.client.SignalWorkflow(c.ctx, workflowID, "", signal, ruling) })
			},
			func(*models.Phase) (struct{}, error) { return struct{}{}, nil },
		); err != nil {
			return phase, false, err
		}
		sent = true
	}
}

// askApproval asks the user about the phase that a result awaits. Only an explicit answer
// decides: a host may wave prompts away by itself, and a rejection ends the run.
func (s *Service) askApproval(ctx context.Context, caller Caller, result NextResult) error {
	wait := result.Wait
	answer, err := caller.Ask(ctx, Question{Subject: wait.ID, Text: fmt.Sprintf(
		"Phase %q needs your approval before the agent may start it. Rejecting it fails the run.\nThe phase, as the agent gave it: %s", wait.PhaseID, wait.Objective)})
	if err != nil || !slices.Contains([]Answer{Approved, Rejected}, answer) {
		return err
	}
	_, err = s.Decide(ctx, caller, wait.ID, answer.action(), models.ViaElicitation)
	if models.Refused(err, models.TransitionNotAllowed) {
		return nil // decided elsewhere meanwhile
	}
	return err
}

func (a Answer) action() string {
	if a == Approved {
		return models.Approve
	}
	return models.Reject
}
