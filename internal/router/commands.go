package router

import (
	"cmp"
	"errors"

	"github.com/signalbox-mcp/signalbox/models"
	"github.com/signalbox-mcp/signalbox/workflows"
)

// Outcome is what events and gates both answer.
type Outcome struct {
	RunStatus    models.RunStatus `json:"run_status"`
	StateVersion int              `json:"resulting_state_version"`
	Replayed     bool             `json:"replayed"`
	// WorkItem is what to work on now, when that is news.
	WorkItem *models.WorkItem `json:"work_item,omitempty"`
	*GoalStanding
	NextCall                 string               `json:"next_call,omitempty"`
	Notice                   string               `json:"notice,omitempty"`
	AuthorityMode            string               `json:"authority_mode"`
	EvidenceClass            models.EvidenceClass `json:"evidence_class"`
	HostTransitionAuthorized bool                 `json:"host_transition_authorized"`
}

// command sends an event or a gate to its phase. In a goal it first claims the item or
// renews its lease, and when the item ends it settles it and finds the holder's next one.
func (c *call) command(run models.Run, phaseID, claimant string, cmd models.Command) (reply models.Reply, outcome Outcome, err error) {
	if cmd.Keyed {
		fresh, bindErr := c.store.BindKey(c.ctx, run.ID, cmd.Call)
		if bindErr != nil {
			return reply, outcome, bindErr
		}
		defer func() {
			if fresh && is[*models.Refusal](err) {
				err = errors.Join(err, c.store.FreeKey(c.ctx, cmd.Call))
			}
		}()
	}
	holder := models.Holder{Machine: run.Place.Machine}
	if isGoal(run) {
		if holder, err = c.takeUp(run, phaseID, claimant, cmd); err != nil {
			return reply, outcome, err
		}
	}
	if err := c.checkOwnMachine(run.ID, holder.Machine); err != nil {
		return reply, outcome, err
	}
	if reply, err = c.send(run, phaseID, cmd); err != nil {
		return reply, outcome, err
	}
	outcome = outcomeOf(run, reply)
	if reply.Report != nil {
		err = c.afterItem(run, cmp.Or(holder.Claimant, claimant), cmd.Origin, reply.Report, &outcome)
	}
	if item := outcome.WorkItem; item != nil && item.Status == models.AwaitingApproval {
		outcome.NextCall = approvalHint(item)
	}
	return reply, outcome, err
}

func outcomeOf(run models.Run, reply models.Reply) Outcome {
	return Outcome{
		RunStatus: reply.RunStatus, StateVersion: reply.Receipt.Version, Replayed: reply.Replayed, WorkItem: reply.Item,
		AuthorityMode: authority(run), EvidenceClass: models.ReportedEvidence,
	}
}

func (c *call) send(run models.Run, phaseID string, cmd models.Command) (models.Reply, error) {
	if len(phaseID) > maxPhaseIDBytes {
		_, err := c.entered(run, phaseID)
		return models.Reply{}, err
	}
	return onPhase(c, run, phaseID,
		func(workflowID string) (models.Reply, error) {
			return update[models.Reply](c, workflowID, workflows.CommandUpdate, cmd)
		},
		func(ended *models.Phase) (models.Reply, error) {
			earlier, err := ended.Admit(cmd)
			if err != nil {
				return models.Reply{}, err
			}
			return ended.Reply(*earlier, true), nil
		})
}

// maxPhaseIDBytes is longer than any phase ID that the router gives out, and shorter than Temporal's limit.
const maxPhaseIDBytes = 200
