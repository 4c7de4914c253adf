package memory

import (
	"cmp"
	"context"
	"slices"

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
	if h.inPhased && len(v.conflicts(c)) > 0 {
		h.inPhased = false // the user's own rule may speak only for phased requests
		return v.judge(h)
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
