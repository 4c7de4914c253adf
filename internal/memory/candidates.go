package memory

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
)

// CandidateStatus is where a candidate stands.
type CandidateStatus string

// The candidate statuses.
const (
	Proposed   CandidateStatus = "proposed"
	Suppressed CandidateStatus = "suppressed"
	Applied    CandidateStatus = "applied"
	Rejected   CandidateStatus = "rejected"
	Expired    CandidateStatus = "expired"
)

// CandidateStatuses lists every status, most urgent first.
var CandidateStatuses = []CandidateStatus{Proposed, Suppressed, Applied, Rejected, Expired}

const candidatePrefix = "candidate:"

// Candidate is a pattern that has met its thresholds.
type Candidate struct {
	ID     string          `json:"candidate_id"`
	Status CandidateStatus `json:"status"`
	Target Target          `json:"target_profile_class"`
	Pattern
	// Conflicts names the user's own rules that suppress it.
	Conflicts []string `json:"conflicts,omitempty"`

	habit *habit
	place profile.Place
	file  profile.File
	rule  profile.Rule
}

// Listing is the candidates of a workspace.
type Listing struct {
	Mode       Mode         `json:"effective_mode"`
	Reasons    []Reason     `json:"reason_codes,omitempty"`
	Candidates []*Candidate `json:"candidates,omitempty"`
}

// Candidates mines the evidence and lists the candidates with a status, or without one the proposed and suppressed.
func (m *Memory) Candidates(ctx context.Context, workspaceRoot string, status CandidateStatus) (Listing, error) {
	s := m.session(workspaceRoot)
	listing := Listing{Mode: s.Mode, Reasons: s.reasons}
	if status == "approved" || status == "auto-promoted" { // the predecessor's names
		status = Applied
	}
	if err := among("status", cmp.Or(status, Proposed), CandidateStatuses); err != nil || s.Mining == off || s.Mode == Disabled {
		return listing, err
	}
	err := s.surveyed(ctx, func(v *survey) error {
		listing.Candidates = keep(v.candidates, func(c *Candidate) bool {
			return c.Status == status || status == "" && (c.Status == Proposed || c.Status == Suppressed)
		})
		return v.saveVerdicts()
	})
	return listing, err
}

// surveyed runs work on a fresh survey, unless there is no database to survey.
func (s *session) surveyed(ctx context.Context, work func(*survey) error) error {
	return s.useIfAny(ctx, func() error {
		v, err := s.survey()
		if err != nil {
			return err
		}
		return work(v)
	})
}

func (v *survey) judgeAll() (err error) {
	v.candidates = nil
	if v.layers, err = profile.Load(v.dir, v.root); err != nil {
		return err
	}
	if err := v.loadVerdicts(); err != nil || v.Mining == off {
		return err
	}
	for _, h := range v.ready {
		c, err := v.judge(h)
		if err != nil {
			return err
		}
		if c.Confidence == High || v.Confidence == Medium {
			v.candidates = append(v.candidates, c)
		}
	}
	slices.SortStableFunc(v.candidates, func(a, b *Candidate) int {
		return cmp.Compare(slices.Index(CandidateStatuses, a.Status), slices.Index(CandidateStatuses, b.Status))
	})
	return nil
}

func (v *survey) candidate(id string) *Candidate {
	if i := slices.IndexFunc(v.candidates, func(c *Candidate) bool { return c.ID == id }); i >= 0 {
		return v.candidates[i]
	}
	return nil
}

func placeKey(place profile.Place) string { return models.ShortHash(16, place.Path) }

func candidateID(place profile.Place, ruleID string) string {
	return candidatePrefix + models.ShortHash(12, place.Path, ruleID)
}

func (v *survey) judge(h *habit) (c *Candidate, err error) {
	c = &Candidate{Target: h.target, Pattern: v.patternOf(h), habit: h, rule: h.rule()}
	if c.place, err = v.place(h.target); err != nil {
		return nil, err
	}
	if c.file, err = c.place.Read(); err != nil {
		return nil, err
	}
	c.ID = candidateID(c.place, c.rule.ID)
	switch last := v.verdicts[c.ID]; {
	case v.inForce(c):
		c.Status = Applied
	case last.Status == Rejected && h.newest() <= last.Newest && last.Since > v.daysAgo(v.SuppressionDays):
		c.Status = Rejected
	case last.Status == Proposed && h.newest() <= last.Newest && last.Since <= v.daysAgo(v.CandidateDays):
		c.Status = Expired
	default:
		c.Status = Proposed
		if c.Conflicts = v.conflicts(c); len(c.Conflicts) > 0 {
			c.Status = Suppressed
		}
	}
	return c, nil
}

func (h *habit) newest() int64 { return h.supporters[len(h.supporters)-1].seq }

// loadVerdicts also takes a written rule that is gone or changed as rejected: someone undid it.
func (v *survey) loadVerdicts() error {
	var rows []verdict
	if err := v.db.Find(&rows).Error; err != nil {
		return err
	}
	files := map[string]profile.File{}
	for _, target := range keep(Targets, func(t Target) bool { return !t.local() || v.key != "" }) {
		place, err := v.place(target)
		if err == nil {
			files[placeKey(place)], err = place.Read()
		}
		if err != nil {
			return err
		}
	}
	v.verdicts = map[string]verdict{}
	for _, row := range rows {
		if file, here := files[row.Place]; here && row.Status == Applied && models.DigestOf(file.Profile.Rule(row.RuleID)) != row.RuleDigest {
			row = v.rejected(row)
		}
		v.verdicts[row.ID] = row
	}
	return nil
}

func (v *survey) rejected(row verdict) verdict {
	row.Status, row.Since, row.RejectedAt = Rejected, v.now.Unix(), v.now.Unix()
	if len(v.samples) > 0 {
		row.Newest = v.samples[len(v.samples)-1].seq
	}
	return row
}

// verdictOf is the candidate's verdict with a status that begins now.
func (v *survey) verdictOf(c *Candidate, status CandidateStatus) verdict {
	return verdict{
		ID: c.ID, Status: status, Since: v.now.Unix(), Place: placeKey(c.place), RuleID: c.rule.ID, Skill: c.habit.skill,
		RuleDigest: models.DigestOf(c.file.Profile.Rule(c.rule.ID)), Newest: c.habit.newest(), RejectedAt: v.verdicts[c.ID].RejectedAt,
	}
}

// saveVerdicts records what the survey found, which starts a new candidate's time for review.
func (v *survey) saveVerdicts() error {
	for _, c := range v.candidates {
		switch last, written := v.verdicts[c.ID], c.file.Profile.Rule(c.rule.ID) != nil; {
		case c.Status == Applied && written && last.Status != Applied,
			c.Status == Proposed && last.Status != Applied && (last.Status != Proposed || last.Newest < c.habit.newest()):
			v.verdicts[c.ID] = v.verdictOf(c, c.Status)
		}
	}
	return v.db.Transaction(func(tx *gorm.DB) error {
		if rows := slices.Collect(maps.Values(v.verdicts)); len(rows) > 0 {
			if err := tx.Clauses(clause.Insert{Modifier: "OR REPLACE"}).CreateInBatches(rows, 500).Error; err != nil {
				return err
			}
		}
		return cmp.Or(v.pruneDecisions(tx), v.prune(tx))
	})
}

// turnedDown reports whether the user lately rejected or undid a rule for one of the habit's skills.
func (v *survey) turnedDown(h *habit) bool {
	skills := slices.Collect(maps.Values(h.route))
	for _, row := range v.verdicts {
		if row.RejectedAt > v.daysAgo(v.SuppressionDays) && slices.Contains(skills, row.Skill) {
			return true
		}
	}
	return false
}
