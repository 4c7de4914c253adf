package router

import (
	"errors"
	"sync"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/checks"
	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
)

// PhaseStatus is a phase as status shows it. One that has not been entered has no route.
type PhaseStatus struct {
	PhaseID      string             `json:"phase_id"`
	WorkflowID   string             `json:"workflow_id,omitempty"`
	Stage        models.Stage       `json:"stage"`
	Status       models.PhaseStatus `json:"status"`
	StateVersion int                `json:"state_version,omitempty"`
	Objective    string             `json:"objective,omitempty"`
	ExitGate     string             `json:"exit_gate"`

	RouteSource         models.RouteSource `json:"route_source,omitempty"`
	RouteRevision       int                `json:"route_revision,omitempty"`
	PlannedSkillIDs     []string           `json:"planned_skill_ids,omitempty"`
	UnavailableSkillIDs []string           `json:"unavailable_skill_ids,omitempty"`
	ActualSkillIDs      []string           `json:"actual_skill_ids,omitempty"`
	ActivationStatus    string             `json:"activation_status,omitempty"`

	Evidence    *Evidence        `json:"evidence,omitempty"`
	FailedGates int              `json:"failed_gates,omitempty"`
	Approval    *models.Approval `json:"approval,omitempty"`
	Consents    []ConsentStatus  `json:"consents,omitempty"`
	Notes       string           `json:"notes,omitempty"`
	Reason      string           `json:"reason,omitempty"`

	// The rest is only in a whole status.
	Routes         []models.Route         `json:"routes,omitempty"`
	RefusedSignals []models.RefusedSignal `json:"refused_signals,omitempty"`
	EnteredAt      time.Time              `json:"entered_at,omitzero"`
	UpdatedAt      time.Time              `json:"updated_at,omitzero"`
}

// Evidence is a phase's latest gate.
type Evidence struct {
	models.Verdict
	// Unchecked marks a pass that rests on the agent's word alone.
	Unchecked bool `json:"unchecked,omitempty"`
	// TreeChanged says that the code is no longer what the checks ran on.
	TreeChanged bool `json:"tree_changed,omitempty"`
}

// ConsentStatus is a proposal of support and what became of it.
type ConsentStatus struct {
	ProposalID      string                `json:"proposal_id"`
	Status          models.ProposalStatus `json:"status"`
	SupportSkillIDs []string              `json:"support_skill_ids"`
	DecidedVia      string                `json:"decided_via,omitempty"`
}

// describePhases adds the phases of a run, or of one attempt at a goal's item.
func (c *call) describePhases(runID string, attempt *models.Attempt, args StatusArgs, offset int, status *Status) error {
	entered, err := c.store.Phases(c.ctx, runID, attempt)
	if err != nil {
		return err
	}
	if len(entered) == 0 {
		return unknownRun(runID)
	}
	last := &entered[len(entered)-1]
	here := last.Run.Place.Machine == c.machine
	if here && c.client != nil && !last.Status.Ended() {
		if *last, err = c.refresh(*last); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	tree := sync.OnceValue(func() string {
		if !here {
			return ""
		}
		return checks.Tree(c.ctx, last.Site.Workspace)
	})

	phases := make([]PhaseStatus, len(last.Run.Phases))
	for i, spec := range last.Run.Phases {
		phases[i] = PhaseStatus{PhaseID: last.Run.PhaseID(i), Stage: spec.Stage, Status: models.Pending, Objective: spec.Objective, ExitGate: spec.ExitGate}
		if i < entered[0].Index {
			phases[i].Status, phases[i].Reason = models.Completed, "done in an earlier attempt"
		}
	}
	for i := range entered {
		phases[entered[i].Index].fill(c, &entered[i], args.Whole, tree)
	}
	for i := range phases {
		if !args.Whole {
			phases[i].Objective = models.Line(phases[i].Objective, 160)
		}
	}
	status.Phases, status.Cursor = page(phases, offset, args.Whole)
	if here {
		status.Notice = checks.Notice(c.dir, last.Site)
	}
	return nil
}

func (s *PhaseStatus) fill(c *call, phase *models.Phase, whole bool, tree func() string) {
	route := phase.Route()
	s.WorkflowID, s.Status, s.StateVersion = phase.WorkflowID(), phase.Status, phase.Version
	s.RouteSource, s.RouteRevision, s.PlannedSkillIDs = route.Source, route.Revision, route.SkillIDs()
	s.UnavailableSkillIDs = phase.WorkItem().UnavailableSkillIDs
	s.ActualSkillIDs, s.ActivationStatus = c.activation(phase)
	s.FailedGates, s.Approval = phase.FailedGates, phase.Approval
	s.Notes, s.Reason = models.Clip(phase.Notes, 400), models.Clip(phase.Reason, 400)
	for _, proposal := range phase.Consent.Proposals {
		s.Consents = append(s.Consents, ConsentStatus{proposal.ID, proposal.Status, proposal.SupportSkillIDs, proposal.DecidedVia})
	}
	if verdict := phase.Verdict; verdict != nil {
		s.Evidence = &Evidence{
			Verdict:     *briefVerdict(verdict),
			Unchecked:   verdict.Passed && verdict.EvidenceClass == models.ReportedEvidence,
			TreeChanged: verdict.Tree != "" && tree() != "" && tree() != verdict.Tree,
		}
	}
	if whole {
		s.Notes, s.Reason, s.Routes, s.RefusedSignals = phase.Notes, phase.Reason, phase.Routes, phase.Refused
		s.EnteredAt, s.UpdatedAt = phase.EnteredAt, phase.UpdatedAt
	}
}
