package models

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const (
	maxCheckIDs     = 64
	maxNameBytes    = 128
	maxOutcomeBytes = 8 << 10
)

// Command is an event or a gate for one phase, whether it came as an update or as a signal.
type Command struct {
	Call
	Trigger              Trigger  `json:"trigger"`
	WorkItemID           string   `json:"work_item_id,omitempty"`
	CheckIDs             []string `json:"check_ids,omitempty"`
	Succeeded            *bool    `json:"succeeded,omitempty"`
	Outcome              string   `json:"outcome,omitempty"`
	Notes                string   `json:"notes,omitempty"`
	Reason               string   `json:"reason,omitempty"`
	ExpectedVersion      *int     `json:"expected_version,omitempty"`
	ExpectedPlanRevision *int     `json:"expected_plan_revision,omitempty"`
	ExpectedEvidence     string   `json:"expected_evidence,omitempty"`

	Origin
	// Host is the caller's, which may not be the one that planned the run.
	Host Host `json:"host,omitempty"`
	// Patience is how long a gate waits for its checks before it answers that they are running.
	Patience time.Duration `json:"patience,omitempty"`
}

func (c Command) sealed(common Common, runID, phaseID string) (Command, error) {
	switch {
	case len(c.Notes) > MaxNotesBytes:
		return c, TooLong("notes", len(c.Notes), MaxNotesBytes)
	case max(len(c.Outcome), len(c.Reason)) > maxOutcomeBytes:
		return c, TooLong("reported_outcome or reason", max(len(c.Outcome), len(c.Reason)), maxOutcomeBytes)
	case len(c.CheckIDs) > maxCheckIDs || slices.ContainsFunc(c.CheckIDs, func(id string) bool { return len(id) > maxNameBytes }):
		return c, Refuse(LimitExceeded, "check_ids holds at most %d IDs of %d bytes", maxCheckIDs, maxNameBytes).
			Try("Send only work_item.exit_gate.")
	}
	c.CheckIDs = slices.Clone(c.CheckIDs)
	for i, id := range c.CheckIDs {
		c.CheckIDs[i] = strings.TrimSpace(id)
	}
	c.Call = NewCall("events", common, ShortHash(24, runID, phaseID, string(JSON(c))))
	return c, nil
}

// Receipt is the remembered answer to an accepted command.
type Receipt struct {
	Call
	Version int         `json:"version"`
	Status  PhaseStatus `json:"status"`
	// Failures is set for a gate that failed.
	Failures       []string `json:"failures,omitempty"`
	EvidenceDigest string   `json:"evidence_digest,omitempty"`
}

// Admit decides, without changing anything, whether a command may be applied.
// It returns the earlier receipt when the command is a repeat.
func (p *Phase) Admit(cmd Command) (*Receipt, error) {
	for i := range p.Receipts {
		if repeat, err := cmd.Repeats(p.Receipts[i].Call); repeat || err != nil {
			return &p.Receipts[i], err
		}
	}
	if p.Checking != nil {
		if _, err := cmd.Repeats(p.Checking.Call); err != nil {
			return nil, err
		}
	}
	if p.repeatsPassedGate(cmd) {
		return &p.Receipts[len(p.Receipts)-1], nil
	}
	return nil, cmp.Or(p.checkExpectations(cmd), p.checkTransition(cmd))
}

func (p *Phase) repeatsPassedGate(cmd Command) bool {
	return cmd.Trigger == Gate && p.Status == Completed && !cmd.DeniesSuccess() &&
		(cmd.ExpectedVersion == nil || *cmd.ExpectedVersion == p.Version-1)
}

func (p *Phase) checkExpectations(cmd Command) error {
	switch {
	case cmd.WorkItemID != "" && cmd.WorkItemID != p.WorkItemID():
		return Refuse(InvalidArguments, "phase %s belongs to work item %s, not %s", p.ID(), p.WorkItemID(), Clip(cmd.WorkItemID, 80)).
			Try("Leave observation.work_item_id out.")
	case cmd.ExpectedVersion != nil && *cmd.ExpectedVersion != p.Version:
		return Refuse(StateConflict, "phase %s is at state_version %d, not %d", p.ID(), p.Version, *cmd.ExpectedVersion).
			Try("%s, then repeat with expected_state_version %d.", NextCall(p.Run.ID), p.Version)
	case p.Run.Item == nil && cmd.ExpectedPlanRevision != nil && *cmd.ExpectedPlanRevision != 1:
		return WrongPlanRevision(1, *cmd.ExpectedPlanRevision)
	case cmd.ExpectedEvidence != "" && cmd.ExpectedEvidence != evidenceDigest(union(p.CheckIDs, cmd.CheckIDs)):
		return Refuse(StateConflict, "expected_evidence_digest does not match the submitted check_ids").
			Try("Repeat with expected_evidence_digest %q.", evidenceDigest(union(p.CheckIDs, cmd.CheckIDs)))
	}
	return nil
}

// WrongPlanRevision refuses a call that expected another plan.
func WrongPlanRevision(actual, expected int) *Refusal {
	return Refuse(StateConflict, "the plan is at revision %d, not %d", actual, expected).
		Try("Read it with get_router_status, then repeat with expected_plan_revision %d.", actual)
}

func (p *Phase) checkTransition(cmd Command) error {
	if _, ok := Transition(p.Status, cmd.Trigger); !ok {
		refusal := Refuse(TransitionNotAllowed, "%s is not possible while phase %s is %s", cmd.Trigger, p.ID(), p.standing())
		// Pointed at the gate, an agent that meant to pause would pass unfinished work.
		if _, onceStarted := Transition(Active, cmd.Trigger); onceStarted && p.Status == Ready {
			return refusal.Try("%s, then repeat this call.", p.eventCall(Start))
		}
		return refusal.Try("%s", p.WayForward())
	}
	if p.Checking != nil && (cmd.Trigger == Pause || cmd.Trigger == Skip) {
		return Refuse(TransitionNotAllowed, "the checks of phase %s are running", p.ID()).Try("%s", p.WayForward())
	}
	if cmd.Trigger == Skip && len(p.Owed) > SkillsPerPhase*(p.PhasesLeft()-1) {
		return Refuse(TransitionNotAllowed, "the user asked for all of their skills, and skipping would leave no phase for %s", strings.Join(p.Owed, ", ")).
			Try("%s", p.WayForward())
	}
	return nil
}

func (p *Phase) standing() string {
	if p.RunStatus == RunCancelled || p.RunStatus == RunAbandoned {
		return string(p.RunStatus)
	}
	return string(p.Status)
}

// ApplyEvent applies an admitted command other than a gate.
func (p *Phase) ApplyEvent(cmd Command, now time.Time) Receipt {
	p.absorb(cmd, now)
	p.move(cmd.Trigger)
	if cmd.Trigger != Submit {
		p.Reason = cmd.Reason
	}
	switch cmd.Trigger {
	case Resume:
		p.RerouteCause = OnResume
	case Skip:
		p.end(RunRunning)
	case Fail:
		p.end(RunFailed)
	case Cancel:
		p.end(RunCancelled)
	}
	return p.accept(Receipt{Call: cmd.Call})
}

// absorb keeps what any command reports.
func (p *Phase) absorb(cmd Command, now time.Time) {
	p.CheckIDs = union(p.CheckIDs, cmd.CheckIDs)
	if len(p.CheckIDs) > maxCheckIDs {
		p.CheckIDs = union(cmd.CheckIDs, nil)
	}
	// An outcome describes one report. A gate that gives none keeps only that of its submit.
	if cmd.Outcome != "" || p.Status != Verifying {
		p.Outcome = cmd.Outcome
	}
	p.addNotes(cmd.Notes)
	p.Origin = cmp.Or(cmd.Origin, p.Origin)
	p.Site.Host = cmp.Or(cmd.Host, p.Site.Host)
	p.UpdatedAt = now
}

// addNotes keeps earlier notes too, dropping the oldest text past the limit.
func (p *Phase) addNotes(notes string) {
	notes = strings.TrimSpace(notes)
	switch {
	case notes == "" || strings.HasSuffix(p.Notes, "\n"+notes):
	case strings.Contains(notes, p.Notes):
		p.Notes = notes
	default:
		all := p.Notes + "\n" + notes
		p.Notes = strings.ToValidUTF8(all[max(0, len(all)-MaxNotesBytes):], "")
	}
}

func (p *Phase) accept(receipt Receipt) Receipt {
	p.Version++
	receipt.Version, receipt.Status = p.Version, p.Status
	if p.Status == Rerouting {
		receipt.Status = Active
	}
	p.Receipts = appendKeeping(p.Receipts, receipt, keptReceipts)
	return receipt
}
