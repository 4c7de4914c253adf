package memory

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"github.com/signalbox-mcp/signalbox/models"
)

// Risk is how much harm a run could have done.
type Risk string

// R3 is the highest risk, which memory never learns from.
const R3 Risk = "r3"

// Risks lists the risk classes, lowest first.
var Risks = []Risk{"r0", "r1", "r2", R3}

// SideEffect is what a run did outside the workspace.
type SideEffect string

// The side-effect outcomes.
const (
	NoSideEffect      SideEffect = "none"
	KnownSuccess      SideEffect = "known-success"
	KnownFailure      SideEffect = "known-failure"
	UnknownSideEffect SideEffect = "unknown"
)

// OneShot is the user's wish for one run.
type OneShot string

// The wishes. RememberOnce counts as accepting the route.
const (
	RememberOnce OneShot = "remember-once"
	KeepOut      OneShot = "no-memory"
)

// Assessment is what only the agent knows about an ended run. Every part is optional.
type Assessment struct {
	Risk       Risk       `json:"risk_class" doc:"r0 read-only, r1 local edits, r2 external, r3 destructive or production" enum:"r0,r1,r2,r3"`
	SideEffect SideEffect `json:"side_effect_outcome" doc:"Outside the workspace" enum:"none,known-success,known-failure,unknown"`
	Target     Target     `json:"target_profile_class" doc:"Only if the user says" enum:"managed-personal,managed-workspace-local,user-personal,workspace-file"`
	OneShot    OneShot    `json:"one_shot" doc:"Only if the user says" enum:"none,remember-once,no-memory"`
}

// ReceiptStatus says whether something was stored.
type ReceiptStatus string

// The receipt statuses.
const (
	Recorded       ReceiptStatus = "recorded"
	NotRecorded    ReceiptStatus = "not-recorded"
	MemoryDisabled ReceiptStatus = "memory-disabled"
)

// Receipt answers an assessment or feedback.
type Receipt struct {
	Status        ReceiptStatus `json:"status"`
	Reasons       []Reason      `json:"reason_codes,omitempty"`
	ObservationID string        `json:"observation_id,omitempty"`
	// CandidateID and Pattern are given when the policy mines or analyses on completion.
	CandidateID string   `json:"candidate_id,omitempty"`
	Pattern     *Pattern `json:"pattern,omitempty"`
}

func notRecorded(reason Reason) Receipt {
	return Receipt{Status: NotRecorded, Reasons: []Reason{reason}}
}

// DisabledReceipt is the answer to any assessment or feedback in a workspace where memory is off.
func (m *Memory) DisabledReceipt(workspaceRoot string) (Receipt, bool) {
	return m.session(workspaceRoot).disabledReceipt()
}

func (s *session) disabledReceipt() (Receipt, bool) {
	return Receipt{Status: MemoryDisabled, Reasons: s.reasons}, s.Mode == Disabled
}

// CompletionPrompt asks the agent for a completed run's assessment. It is empty unless the policy wants one.
func (m *Memory) CompletionPrompt(workspaceRoot string) string {
	const call = "call remember_workflow with this run's risk_class and side_effect_outcome."
	switch e := effectivePolicy(m.dir, workspaceRoot); {
	case e.Mode == Disabled || e.Remember == off || !e.ShowPrompt:
		return ""
	case e.Remember == prompt:
		return "Ask the user whether to remember this workflow. If not, send one_shot: no-memory when you " + call
	}
	return "Memory is on: " + call
}

// Remember adds an assessment to a run's observation.
func (m *Memory) Remember(ctx context.Context, run Run, a Assessment) (Receipt, error) {
	s := m.session(run.Workspace)
	if receipt, disabled := s.disabledReceipt(); disabled {
		return receipt, nil
	}
	switch {
	case run.NoMemory:
		return notRecorded(RunKeptOut), nil
	case a.OneShot == KeepOut:
		return notRecorded(RunKeptOut), s.keepOut(ctx, run)
	case slices.Contains(s.ExcludedRisks, a.Risk):
		return notRecorded(RiskExcluded), s.keepOut(ctx, run)
	case s.Remember == off:
		return notRecorded(FeatureDisabled), nil
	case run.EndedAt.IsZero():
		return notRecorded(RunOpen), nil
	}
	receipt, err := s.record(ctx, run, func(tx *gorm.DB) error { return s.assess(tx, run, a) })
	if err != nil || receipt.Status != Recorded || (s.Mining != onCompletion && s.AnalyticsRun != onCompletion) {
		return receipt, err
	}
	return receipt, s.use(ctx, func() error { return s.reportOnCompletion(&receipt) })
}

// record does work on a run that has not been kept out, after observing it if it has ended.
func (s *session) record(ctx context.Context, run Run, work func(*gorm.DB) error) (Receipt, error) {
	if !run.EndedAt.IsZero() && run.EndedAt.Unix() <= s.daysAgo(s.RetentionDays) {
		return notRecorded(RunTooOld), nil
	}
	receipt := notRecorded(RunKeptOut)
	err := s.change(ctx, func(tx *gorm.DB) error {
		if out, err := keptOut(tx, observationID(run.ID), observationID(run.GoalID)); out || err != nil {
			return err
		}
		if !run.EndedAt.IsZero() {
			if err := admit(tx, s.arrivalOf(run)); err != nil {
				return err
			}
		}
		receipt = Receipt{Status: Recorded, ObservationID: observationID(run.ID)}
		return work(tx)
	})
	return receipt, err
}

func (s *session) assess(tx *gorm.DB, run Run, a Assessment) error {
	if s.target().local() && !s.personal.target().local() && !a.Target.local() {
		a.Target = "" // the workspace keeps its rules to itself
	}
	// A second report can raise the risk and never lower it.
	err := tx.Exec(`UPDATE observations SET risk = max(risk, ?), side_effect = coalesce(nullif(?, ''), side_effect),
		target = coalesce(nullif(?, ''), target) WHERE id = ?`, a.Risk, a.SideEffect, a.Target, observationID(run.ID)).Error
	if err != nil || a.OneShot != RememberOnce {
		return err
	}
	return s.save(tx, feedback{ObservationID: observationID(run.ID), Type: Accepted})
}

// reportOnCompletion adds what the run now counts towards. Only the agent's call leads here, never a timer.
func (s *session) reportOnCompletion(receipt *Receipt) error {
	v, err := s.survey()
	if models.Refused(err, models.ProfileInvalid) {
		return nil // the run is recorded, and routing reports the profile
	} else if err != nil {
		return err
	}
	i := slices.IndexFunc(v.habits, func(h *habit) bool {
		return slices.ContainsFunc(h.supporters, func(run *sample) bool { return run.id == receipt.ObservationID })
	})
	if i >= 0 && s.AnalyticsRun == onCompletion && s.Analytics == detailed {
		receipt.Pattern = new(s.patternOf(v.habits[i]))
	}
	if s.Mining != onCompletion {
		return nil
	}
	for _, c := range v.candidates {
		if i >= 0 && c.habit == v.habits[i] && c.Status == Proposed && s.ShowCandidate {
			receipt.CandidateID = c.ID
		}
	}
	return v.saveVerdicts()
}
