package evaluation

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/models"
)

// unavailable stands in for a figure that was not measured, which is never zero.
const unavailable = "unavailable"

// Status is how far a run has come.
type Status string

// The statuses. An invalid run has ended, with at least one invalid attempt.
const (
	Running   Status = "running"
	Completed Status = "completed"
	Invalid   Status = "invalid"
)

// EvidenceClass says whose answers were scored.
type EvidenceClass string

// The evidence classes.
const (
	RouterEvidence  EvidenceClass = "builtin-router-no-model"
	AdapterEvidence EvidenceClass = "adapter-reported"
)

// Meaning says in a sentence what such evidence shows.
func (e EvidenceClass) Meaning() string {
	if e == RouterEvidence {
		return "These are the built-in router's answers. No model took part, so they say nothing about a model's behaviour."
	}
	return "These answers are as the adapter reported them."
}

// Rate is a share of the attempts in which something was measured.
type Rate struct{ Right, Measured int }

// Add counts one measurement.
func (r *Rate) Add(right bool) {
	r.Measured++
	if right {
		r.Right++
	}
}

// Share is between 0 and 1, or NaN if nothing was measured.
func (r Rate) Share() float64 { return float64(r.Right) / float64(r.Measured) }

func (r Rate) String() string {
	if r.Measured == 0 {
		return unavailable
	}
	return fmt.Sprintf("%.1f%% (%d/%d)", 100*r.Share(), r.Right, r.Measured)
}

// MarshalJSON implements json.Marshaler.
func (r Rate) MarshalJSON() ([]byte, error) {
	if r.Measured == 0 {
		return models.JSON(unavailable), nil
	}
	return fmt.Appendf(nil, `{"rate":%v,"right":%d,"measured":%d}`, round(r.Share()), r.Right, r.Measured), nil
}

func round(x float64) float64 { return math.Round(x*1e4) / 1e4 }

// Attempt is a finished attempt and its score.
type Attempt struct {
	CaseID string `json:"case_id"`
	Outcome
	Score
}

// Results is a run's finished attempts, scored.
type Results struct {
	Summary
	Attempts []Attempt `json:"attempts,omitempty"`
}

// Summary is what a run showed.
type Summary struct {
	RunID         string          `json:"evaluation_run_id"`
	Status        Status          `json:"status"`
	EvidenceClass EvidenceClass   `json:"evidence_class"`
	Suite         SealedSuite     `json:"suite"`
	Repeats       int             `json:"repeats"`
	Progress      Progress        `json:"progress"`
	Metrics       map[Metric]Rate `json:"metrics"`
	// The findings are sorted, the most frequent first.
	HardViolations []Finding `json:"hard_violations,omitempty"`
	Invalid        []Finding `json:"invalid_attempts,omitempty"`
	Unreported     []Finding `json:"unreported,omitempty"`
	UnknownSkills  []Finding `json:"unknown_skills,omitempty"`
	Confusions     []Finding `json:"confusions,omitempty"`
}

// Progress counts a run's attempts.
type Progress struct {
	Total    int `json:"total"`
	Finished int `json:"finished"`
	Invalid  int `json:"invalid"`
}

// Finding is something that happened in one attempt or more.
type Finding struct {
	What     string   `json:"what"`
	Attempts int      `json:"attempts"`
	CaseIDs  []string `json:"case_ids,omitempty"`
	// Detail is that of the first such attempt.
	Detail string `json:"detail,omitempty"`
}

// Results scores what a run has finished so far.
func (s *Store) Results(runID string) (Results, error) {
	run, err := s.Run(runID)
	if err != nil {
		return Results{}, err
	}
	suite, err := s.findSuite(run.Suite)
	if err != nil {
		return Results{}, err
	}
	cases, err := s.cases(run.Suite)
	if err != nil {
		return Results{}, err
	}
	var rows []attemptRow
	if err := s.db.Where("run_id = ? AND outcome IS NOT NULL", run.ID).Order("number").Find(&rows).Error; err != nil {
		return Results{}, err
	}
	attempts := make([]Attempt, len(rows))
	for i, row := range rows {
		c := cases[row.Number/run.Repeats]
		attempts[i] = Attempt{c.ID, *row.Outcome, score(c, *row.Outcome, run.Adapter.Kind)}
	}
	return Results{summarize(run, suite, attempts), attempts}, nil
}

func summarize(run Run, suite SealedSuite, attempts []Attempt) Summary {
	s := Summary{
		RunID: run.ID, Status: Completed, EvidenceClass: AdapterEvidence, Suite: suite, Repeats: run.Repeats,
		Progress: Progress{Total: run.Attempts, Finished: len(attempts)}, Metrics: map[Metric]Rate{},
	}
	if run.Adapter.Kind == config.BuiltinAdapter {
		s.EvidenceClass = RouterEvidence
	}
	for _, metric := range Metrics {
		s.Metrics[metric] = rateOf(metric, attempts)
	}
	violations, invalid, unreported, unknown, confusions := tally{}, tally{}, tally{}, tally{}, tally{}
	for _, a := range attempts {
		if a.Cause != "" {
			s.Status = Invalid
			s.Progress.Invalid++
			invalid.add(a.Cause, a)
		}
		for _, code := range a.Violations {
			violations.add(code, Attempt{CaseID: a.CaseID})
		}
		for _, metric := range a.Unreported {
			unreported.add(string(metric), a)
		}
		for _, id := range a.UnknownSkills {
			unknown.add(list([]string{id}), a)
		}
		for _, miss := range a.Misses {
			confusions.add(miss.String(), a)
		}
	}
	if len(attempts) < run.Attempts {
		s.Status = Running
	}
	s.HardViolations, s.Invalid, s.Confusions = violations.sorted(), invalid.sorted(), confusions.sorted()
	s.Unreported, s.UnknownSkills = unreported.sorted(), unknown.sorted()
	return s
}

func rateOf(metric Metric, attempts []Attempt) Rate {
	var rate Rate
	for _, a := range attempts {
		if right, measured := a.Right[metric]; measured {
			rate.Add(right)
		}
	}
	return rate
}

type tally map[string]Finding

// add relies on the attempts of a case coming together.
func (t tally) add(what string, a Attempt) {
	f := t[what]
	if f.Attempts == 0 || f.CaseIDs[len(f.CaseIDs)-1] != a.CaseID {
		f.CaseIDs = append(f.CaseIDs, a.CaseID)
	}
	t[what] = Finding{what, f.Attempts + 1, f.CaseIDs, cmp.Or(f.Detail, a.Detail)}
}

func (t tally) sorted() []Finding {
	var findings []Finding
	for _, f := range t {
		findings = append(findings, f)
	}
	slices.SortFunc(findings, func(a, b Finding) int { return cmp.Or(b.Attempts-a.Attempts, cmp.Compare(a.What, b.What)) })
	return findings
}

// Gate says why a run should fail a build that wants this pass rate, or is nil.
func (s Summary) Gate(minPassRate float64) error {
	pass := s.Metrics[Pass]
	switch {
	case s.Progress.Invalid > 0:
		return fmt.Errorf("%d of %d attempts are invalid", s.Progress.Invalid, s.Progress.Total)
	case len(s.HardViolations) > 0:
		return fmt.Errorf("hard violation: %s", s.HardViolations[0].What)
	case minPassRate == 0:
		return nil
	case len(s.Unreported) > 0:
		return fmt.Errorf("the adapter did not report %s, so not every case has a score", s.Unreported[0].What)
	case len(s.UnknownSkills) > 0:
		return fmt.Errorf("not_skills names %q, and no installed skill has that name", s.UnknownSkills[0].What)
	case pass.Measured == 0 || pass.Share() < minPassRate:
		return fmt.Errorf("the pass rate is %s, and the threshold is %.4g%%", pass, 100*minPassRate)
	}
	return nil
}
