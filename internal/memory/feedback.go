package memory

import (
	"context"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
)

const maxFreeTextBytes = 1000

// FeedbackType is the kind of a remark on a route.
type FeedbackType string

// The feedback types.
const (
	Accepted              FeedbackType = "accepted"
	Corrected             FeedbackType = "corrected"
	RouteRejected         FeedbackType = "rejected"
	SupportRejected       FeedbackType = "support-rejected"
	CapabilityUnavailable FeedbackType = "capability-unavailable"
	GateFailed            FeedbackType = "gate-failed"
	Completed             FeedbackType = "completed"
	Abandoned             FeedbackType = "abandoned"
	NoMemory              FeedbackType = "no-memory"
)

// Any other code is stored as "other", so that a code cannot carry text.
var (
	reasonCodes = []string{
		"user-accepted", "user-rejected", "user-correction", "support-rejected", "capability-unavailable", "gate-failed", "completed", "abandoned",
	}
	dimensions = []string{"work-mode", "phase-order", "primary-skill", "support-skill", "exit-gate", "matcher", "target"}
)

// Feedback is a remark on a run's route.
type Feedback struct {
	Type FeedbackType `json:"feedback_type" doc:"" enum:"accepted,corrected,rejected,support-rejected,capability-unavailable,gate-failed,completed,abandoned,no-memory" required:"true"`
	// PhaseID is empty for the whole run.
	PhaseID    string   `json:"phase_id" doc:"Default: the whole run"`
	SkillID    string   `json:"corrected_skill_id" doc:"With corrected: the skill that the user wanted"`
	ReasonCode string   `json:"reason_code" doc:"Such as user-correction"`
	Dimensions []string `json:"correction_dimensions" doc:"Such as primary-skill"`
	// FreeText is stored only if AllowFreeText and the policy both say so.
	FreeText      string `json:"free_text"`
	AllowFreeText bool   `json:"allow_free_text"`
}

// RecordFeedback stores a remark on a run, open or ended. installed says whether its corrected skill exists.
func (m *Memory) RecordFeedback(ctx context.Context, run Run, f Feedback, installed bool) (Receipt, error) {
	s := m.session(run.Workspace)
	if receipt, disabled := s.disabledReceipt(); disabled {
		return receipt, nil
	}
	row, err := f.row(run)
	switch {
	case err != nil:
		return Receipt{}, err
	case run.NoMemory:
		return notRecorded(RunKeptOut), nil
	case f.Type == NoMemory:
		if f.PhaseID != "" {
			run.GoalID = "" // only this item is meant
		}
		return Receipt{Status: Recorded, Reasons: []Reason{RunKeptOut}}, s.keepOut(ctx, run)
	case s.Feedback == off:
		return notRecorded(FeatureDisabled), nil
	}
	row.UnknownSkill = row.Skill != "" && !installed
	if s.AllowReasonCodes && f.ReasonCode != "" {
		row.Reason = standard(reasonCodes, f.ReasonCode)
	}
	if f.AllowFreeText && s.AllowFreeText && s.FreeText == optIn {
		row.Text = f.FreeText
	}
	receipt, err := s.record(ctx, run, func(tx *gorm.DB) error { return s.save(tx, row) })
	if row.Text != f.FreeText {
		receipt.Reasons = append(receipt.Reasons, TextNotStored)
	}
	if row.UnknownSkill {
		receipt.Reasons = append(receipt.Reasons, SkillUnknown)
	}
	return receipt, err
}

func (f Feedback) row(run Run) (feedback, error) {
	row := feedback{ObservationID: observationID(run.ID), Type: f.Type, Dimensions: standard(dimensions, f.Dimensions...)}
	if len(f.FreeText) > maxFreeTextBytes {
		return row, models.Refuse(models.LimitExceeded, "free_text is longer than %d bytes", maxFreeTextBytes).Try("Shorten it or leave it out.")
	}
	var phaseIDs []string
	for _, phase := range run.Phases[:min(len(run.Phases), models.MaxPhases)] {
		phaseIDs = append(phaseIDs, phase.ID)
	}
	row.Phase = 1 + slices.IndexFunc(run.Phases, func(p Phase) bool { return p.ID == f.PhaseID })
	if f.PhaseID != "" && row.Phase == 0 {
		return row, among("phase_id", f.PhaseID, phaseIDs)
	}
	if len(run.Phases) == 1 {
		row.Phase = 0
	}
	if f.SkillID == "" {
		return row, nil
	}
	row.Skill = models.SkillPrefix + strings.TrimPrefix(f.SkillID, models.SkillPrefix)
	switch {
	case f.Type != Corrected:
		return row, models.Refuse(models.InvalidArguments, "corrected_skill_id does not go with feedback_type %s", f.Type).Try("Send feedback_type: corrected.")
	case !profile.IsSkillID(row.Skill):
		return row, models.Refuse(models.InvalidArguments, "corrected_skill_id %q is not a skill ID", models.Line(f.SkillID, 60)).Try("Send it as skill:NAME.")
	case f.PhaseID == "" && len(run.Phases) > 1:
		return row, models.Refuse(models.InvalidArguments, "corrected_skill_id needs the phase that it is for").Try("Add phase_id, one of %v.", phaseIDs)
	}
	return row, nil
}

func standard(known []string, codes ...string) string {
	var kept []string
	for _, code := range codes {
		if code = strings.ReplaceAll(strings.ToLower(code), "_", "-"); !slices.Contains(known, code) {
			code = "other"
		}
		if !slices.Contains(kept, code) {
			kept = append(kept, code)
		}
	}
	return strings.Join(kept, " ")
}

// save replaces an earlier remark of the same type on the same phase, and makes this one the latest.
func (s *session) save(tx *gorm.DB, row feedback) error {
	row.At, row.ExpiresAt = s.now.Unix(), s.now.AddDate(0, 0, s.RetentionDays).Unix()
	return tx.Clauses(clause.Insert{Modifier: "OR REPLACE"}).Create(&row).Error
}
