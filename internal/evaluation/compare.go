package evaluation

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/models"
)

// The reasons for which a candidate is ineligible.
const (
	hardViolation   = "hard-violation"
	regression      = "regression"
	evidenceInvalid = "required-evaluation-evidence-invalid"
	evidenceMissing = "required-evaluation-evidence-missing"
)

// Comparison sets a candidate run against a baseline, case by case.
type Comparison struct {
	Ref           string        `json:"comparison_ref"`
	BaselineID    string        `json:"baseline_run_id"`
	CandidateID   string        `json:"candidate_run_id"`
	EvidenceClass EvidenceClass `json:"evidence_class"`
	Suite         SealedSuite   `json:"suite"`
	Eligible      bool          `json:"eligible"`
	Reasons       []string      `json:"ineligible_reasons,omitempty"`
	// PairedCount is the number of cases that both runs scored, and UnpairedCount those that only one did.
	PairedCount   int               `json:"paired_count"`
	UnpairedCount int               `json:"unpaired_count"`
	Metrics       map[Metric]Change `json:"metrics"`
	BrokenCount   int               `json:"broken_count"`
	FixedCount    int               `json:"fixed_count"`
	Broken        []Flip            `json:"broken_cases,omitempty"`
	Fixed         []Flip            `json:"fixed_cases,omitempty"`
	// HardViolations and Invalid are the candidate's. The difference counts kinds of violation.
	HardViolations          []Finding `json:"hard_violations,omitempty"`
	HardViolationDifference int       `json:"hard_violation_difference"`
	Invalid                 []Finding `json:"invalid_attempts,omitempty"`
}

// Change is how a metric moved over the cases in which both runs measured it.
type Change struct {
	Pairs     int     `json:"pairs"`
	Baseline  float64 `json:"baseline"`
	Candidate float64 `json:"candidate"`
	// Difference is the candidate's rate minus the baseline's.
	Difference float64    `json:"difference"`
	Interval   [2]float64 `json:"confidence_interval_95"`
}

// MarshalJSON implements json.Marshaler.
func (c Change) MarshalJSON() ([]byte, error) {
	if c.Pairs == 0 {
		return models.JSON(unavailable), nil
	}
	type plain Change
	return models.JSON(plain(c)), nil
}

func (c Change) String() string {
	if c.Pairs == 0 {
		return unavailable
	}
	return fmt.Sprintf("%.1f%% → %.1f%%, %+.1f points (95%% interval %+.1f to %+.1f, n = %d)",
		100*c.Baseline, 100*c.Candidate, 100*c.Difference, 100*c.Interval[0], 100*c.Interval[1], c.Pairs)
}

// Flip is a case whose pass rate moved.
type Flip struct {
	CaseID    string  `json:"case_id"`
	Baseline  float64 `json:"baseline"`
	Candidate float64 `json:"candidate"`
	// Why is what was wrong in the worse of the two runs.
	Why string `json:"why"`
}

func (f Flip) size() float64 { return math.Abs(f.Candidate - f.Baseline) }

type comparisonRow struct {
	Ref, Baseline, Candidate string
	Attestation              *Attestation `gorm:"serializer:json"`
}

func (comparisonRow) TableName() string { return "comparisons" }

// Compare pairs two finished runs of the same suite.
func (s *Store) Compare(baselineID, candidateID string) (Comparison, error) {
	baseline, err := s.Results(baselineID)
	if err != nil {
		return Comparison{}, err
	}
	candidate, err := s.Results(candidateID)
	if err != nil {
		return Comparison{}, err
	}
	if err := pairable(baseline.Summary, candidate.Summary); err != nil {
		return Comparison{}, err
	}
	c := compare(baseline, candidate)
	return c, s.db.Exec("INSERT OR IGNORE INTO comparisons VALUES (?, ?, ?, NULL)", c.Ref, c.BaselineID, c.CandidateID).Error
}

func pairable(baseline, candidate Summary) error {
	for _, run := range []Summary{baseline, candidate} {
		if run.Status == Running {
			return models.Refuse(models.StateConflict, "%s has finished only %d of its %d attempts", run.RunID, run.Progress.Finished, run.Progress.Total).
				Try("Wait for it with run_model_evaluation and its evaluation_run_id, or finish it with `signalbox eval run --resume %s`.", run.RunID)
		}
	}
	switch {
	case baseline.RunID == candidate.RunID:
		return models.Refuse(models.InvalidArguments, "the baseline and the candidate are the same run").Try("Run the suite again after your change.")
	case baseline.Suite.Digest != candidate.Suite.Digest:
		return models.Refuse(models.InvalidArguments, "paired_manifest_mismatch: the runs are of different suites").
			Try("Run the candidate on the baseline's suite, %s.", baseline.Suite.Digest)
	case baseline.EvidenceClass != candidate.EvidenceClass:
		return models.Refuse(models.InvalidArguments, "one run is of the built-in router and the other of an adapter, and the router's answers are not a model's").
			Try("Compare two built-in runs, or two adapter runs such as model-only against hybrid-router.")
	}
	return nil
}

// pair is one case's attempts in both runs.
type pair struct{ baseline, candidate []Attempt }

func compare(baseline, candidate Results) Comparison {
	c := Comparison{
		Ref:        "comparison:" + models.ShortHash(12, baseline.RunID, candidate.RunID),
		BaselineID: baseline.RunID, CandidateID: candidate.RunID, EvidenceClass: candidate.EvidenceClass, Suite: candidate.Suite,
		Metrics: map[Metric]Change{}, HardViolations: candidate.HardViolations, Invalid: candidate.Invalid,
		HardViolationDifference: len(candidate.HardViolations) - len(baseline.HardViolations),
	}
	pairs := make([]pair, candidate.Suite.Cases)
	for i := range pairs {
		pairs[i] = pair{baseline.Attempts[i*baseline.Repeats:][:baseline.Repeats], candidate.Attempts[i*candidate.Repeats:][:candidate.Repeats]}
	}
	for _, metric := range Metrics {
		c.Metrics[metric] = change(metric, pairs)
	}
	c.findFlips(pairs)
	for reason, applies := range map[string]bool{
		hardViolation:   len(c.HardViolations) > 0,
		regression:      c.regressed(pairs),
		evidenceInvalid: candidate.Status == Invalid,
		evidenceMissing: c.PairedCount == 0 || c.UnpairedCount > 0 || len(candidate.Unreported) > 0,
	} {
		if applies {
			c.Reasons = append(c.Reasons, reason)
		}
	}
	slices.Sort(c.Reasons)
	c.Eligible = len(c.Reasons) == 0
	return c
}

func (c *Comparison) findFlips(pairs []pair) {
	for _, p := range pairs {
		before, after := rateOf(Pass, p.baseline), rateOf(Pass, p.candidate)
		if before.Measured == 0 || after.Measured == 0 {
			c.UnpairedCount += min(1, before.Measured+after.Measured)
			continue
		}
		c.PairedCount++
		switch id := p.candidate[0].CaseID; {
		case after.Share() < before.Share():
			c.Broken = append(c.Broken, Flip{id, round(before.Share()), round(after.Share()), why(p.candidate)})
		case after.Share() > before.Share():
			c.Fixed = append(c.Fixed, Flip{id, round(before.Share()), round(after.Share()), why(p.baseline)})
		}
	}
	for _, flips := range [][]Flip{c.Broken, c.Fixed} {
		slices.SortStableFunc(flips, func(a, b Flip) int { return cmp.Compare(b.size(), a.size()) })
	}
	c.BrokenCount, c.FixedCount = len(c.Broken), len(c.Fixed)
}

// why is what the first failed attempt got wrong.
func why(attempts []Attempt) string {
	for _, a := range attempts {
		if passed, measured := a.Right[Pass]; measured && !passed {
			reasons := slices.Clone(a.Violations)
			for _, miss := range a.Misses {
				reasons = append(reasons, miss.String())
			}
			return models.Clip(strings.Join(reasons, "; "), 2*maxNameBytes)
		}
	}
	return ""
}
