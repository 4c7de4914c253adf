package memory

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	shownPatterns      = 10
	shownRevisions     = 5
	intendedUnverified = "intended-unverified"
)

// Status explains what memory does in a workspace and what it has learned.
type Status struct {
	Mode          Mode     `json:"effective_mode"`
	Ceiling       Mode     `json:"personal_ceiling"`
	WorkspaceMode Mode     `json:"workspace_requested_mode,omitempty"`
	Reasons       []Reason `json:"reason_codes,omitempty"`
	// Problem says what is wrong with a policy, the database or a profile.
	Problem      string `json:"problem,omitempty"`
	PolicyDigest string `json:"policy_digest,omitempty"`
	StoreExists  bool   `json:"memory_store_exists"`

	Observations int64 `json:"observation_count"`
	// Eligible counts the runs that speak for their route.
	Eligible      int    `json:"eligible_workflow_count"`
	SummaryDigest string `json:"history_summary_digest"`
	// Activation and SkillConsistency are constant: a planned skill is no proof that it ran, and no host gives receipts.
	Activation       string `json:"activation_status"`
	SkillConsistency string `json:"actual_skill_consistency"`

	Proposed      int        `json:"proposed_candidate_count"`
	PatternCount  int        `json:"pattern_count,omitempty"`
	Patterns      []Pattern  `json:"patterns,omitempty"`
	PastRetention int64      `json:"deleted_past_retention,omitempty"`
	LastPass      time.Time  `json:"last_promotion_pass,omitzero"`
	Revisions     []Revision `json:"recent_revisions,omitempty"`
}

// Revision is a profile's revision without its content.
type Revision struct {
	ID     string             `json:"revision_id"`
	Source models.RouteSource `json:"route_source"`
	Cause  profile.Cause      `json:"cause"`
	At     time.Time          `json:"at"`
}

// Status writes nothing. What cannot be read becomes its Problem.
func (m *Memory) Status(ctx context.Context, workspaceRoot string) (Status, error) {
	s := m.session(workspaceRoot)
	status := Status{
		Mode: s.Mode, Ceiling: s.personal.Mode, WorkspaceMode: s.requested, Reasons: s.reasons, Problem: s.problem,
		StoreExists: s.storeExists(), SummaryDigest: history{}.digest(), Activation: intendedUnverified, SkillConsistency: "unavailable",
	}
	if s.Mode != Disabled {
		status.PolicyDigest = models.DigestOf(s.policy)
	}
	err := errors.Join(s.useIfAny(ctx, func() error { return s.describeStore(&status) }), s.describeRevisions(&status))
	if refusal, ok := errors.AsType[*models.Refusal](err); ok {
		status.Reasons, status.Problem = append(status.Reasons, StoreUnreadable), refusal.Message+". "+refusal.Fallback
		return status, nil
	}
	return status, err
}

func (s *session) describeStore(status *Status) error {
	h, err := s.history()
	status.Observations, status.SummaryDigest = h.Observations, h.digest()
	if err != nil || s.Mode == Disabled {
		return err
	}
	var tallies []tally
	if err := s.db.Find(&tallies).Error; err != nil {
		return err
	}
	for _, t := range tallies {
		if t.Name == passesRun {
			status.LastPass = time.Unix(t.LastAt, 0).UTC()
		} else if s.ShowRetention {
			status.PastRetention = t.Count
		}
	}
	v, err := s.mined()
	if err != nil {
		return err
	}
	status.Eligible = len(keep(v.samples, (*sample).proves))
	if s.Analytics != off {
		status.PatternCount = len(v.habits)
	}
	if s.Analytics == detailed {
		for _, h := range v.habits[:min(len(v.habits), shownPatterns)] {
			status.Patterns = append(status.Patterns, s.patternOf(h))
		}
	}
	err = v.judgeAll()
	status.Proposed = len(keep(v.candidates, func(c *Candidate) bool { return c.Status == Proposed }))
	return err
}

func (s *session) describeRevisions(status *Status) error {
	revisions, err := profile.Revisions(s.dir, s.root)
	for _, r := range slices.Backward(revisions) {
		if len(status.Revisions) < shownRevisions && r.ProposalDigest != "" {
			status.Revisions = append(status.Revisions, Revision{r.ID, r.Source, r.Cause, r.At})
		}
	}
	return err
}

// history changes whenever an observation or a remark is added or deleted.
type history struct {
	Observations, Feedback, LastObservation, LastFeedback int64
}

func (h history) digest() string { return models.DigestOf(h) }

func (s *session) history() (h history, err error) {
	err = s.db.Raw(`SELECT (SELECT count(*) FROM observations) AS observations, (SELECT count(*) FROM feedbacks) AS feedback,
		(SELECT coalesce(max(seq), 0) FROM observations) AS last_observation, (SELECT coalesce(max(seq), 0) FROM feedbacks) AS last_feedback`).Scan(&h).Error
	return h, err
}
