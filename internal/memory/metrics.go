package memory

import (
	"fmt"
	"math"
)

// Metrics is the evidence for a pattern.
type Metrics struct {
	// Matched counts the runs that the rule would match, and Runs those that followed its route and succeeded.
	Matched  int `json:"matched_runs"`
	Runs     int `json:"distinct_runs"`
	Days     int `json:"distinct_days"`
	Wordings int `json:"distinct_wordings"`
	// SuccessRate is among the runs that followed the route, and Consistency is their share of Matched.
	SuccessRate float64 `json:"success_rate"`
	// CorrectionRate is how often the user turned the route down.
	CorrectionRate float64 `json:"correction_rate"`
	Consistency    float64 `json:"route_consistency"`

	followed int
}

// rounded is for showing. Thresholds are compared with the exact rates.
func (m Metrics) rounded() Metrics {
	for _, rate := range []*float64{&m.SuccessRate, &m.CorrectionRate, &m.Consistency} {
		*rate = math.Round(*rate*1000) / 1000
	}
	return m
}

func (h *habit) measure(runs []*sample) {
	var m Metrics
	var succeeded, offered, turnedDown int
	for _, run := range runs {
		applies, followed, planned := h.route.fit(run)
		if !applies {
			continue
		}
		h.runs = append(h.runs, run)
		m.followed += oneIf(followed)
		succeeded += oneIf(followed && run.succeeded)
		offered += oneIf(followed || planned)
		turnedDown += oneIf(followed && run.disowned || planned && !followed)
		if followed && run.proves() {
			h.supporters = append(h.supporters, run)
		}
	}
	m.Matched = len(h.runs)
	m.SuccessRate, m.CorrectionRate, m.Consistency = ratio(succeeded, m.followed), ratio(turnedDown, offered), ratio(m.followed, m.Matched)
	h.metrics = m.over(h.supporters)
}

// over is the metrics with the runs and days of these supporters.
func (m Metrics) over(supporters []*sample) Metrics {
	const day = 24 * 60 * 60
	days := map[int64]bool{}
	for _, run := range supporters {
		days[run.endedAt/day] = true
	}
	m.Runs, m.Days = len(supporters), len(days)
	return m
}

// shortOf says how the metrics fall short of the thresholds, and is empty if they meet them.
func (m Metrics) shortOf(t Thresholds) []string {
	var gaps []string
	gap := func(short bool, format string, have, need float64) {
		if short {
			gaps = append(gaps, fmt.Sprintf(format, have, need))
		}
	}
	gap(m.Runs < t.Runs, "%.0f of %.0f runs", float64(m.Runs), float64(t.Runs))
	gap(m.Days < t.Days, "%.0f of %.0f days", float64(m.Days), float64(t.Days))
	gap(m.SuccessRate < t.SuccessRate, "success rate %.2f, needs %.2f", m.SuccessRate, t.SuccessRate)
	gap(m.CorrectionRate > t.CorrectionRate, "correction rate %.2f, allows %.2f", m.CorrectionRate, t.CorrectionRate)
	gap(m.Consistency < t.Consistency, "route consistency %.2f, needs %.2f", m.Consistency, t.Consistency)
	return gaps
}
