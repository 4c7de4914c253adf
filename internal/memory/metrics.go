package memory

import (
	"fmt"
	"math"
	"slices"

	"github.com/signalbox-mcp/signalbox/models"
)

// Confidence is how well the evidence backs a pattern.
type Confidence string

// The confidences. Medium meets the reviewed thresholds and High the automatic ones too.
const (
	Insufficient Confidence = "insufficient-evidence"
	Low          Confidence = "low"
	Medium       Confidence = "medium"
	High         Confidence = "high"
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

func ratio(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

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

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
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

// Pattern is a habit and how far it is from its next threshold.
type Pattern struct {
	Requests   string     `json:"requests"`
	Route      string     `json:"route"`
	Confidence Confidence `json:"confidence"`
	Metrics    Metrics    `json:"metrics"`
	// Needs is what it lacks for the next confidence.
	Needs []string `json:"needs,omitempty"`
}

func (s *session) patternOf(h *habit) Pattern {
	rule := h.rule()
	p := Pattern{Requests: rule.Match.String(), Route: rule.Route.String(), Metrics: h.metrics.rounded()}
	wordings := map[string]bool{}
	for _, run := range h.supporters {
		wordings[run.wording] = true
	}
	delete(wordings, "")
	p.Metrics.Wordings = len(wordings)
	p.Confidence, p.Needs = s.confidence(h)
	return p
}

func (s *session) confidence(h *habit) (Confidence, []string) {
	if gaps := h.metrics.shortOf(s.Reviewed); h.metrics.Runs < s.Reviewed.Runs || h.metrics.Days < s.Reviewed.Days {
		return Insufficient, gaps
	} else if len(gaps) > 0 {
		return Low, gaps
	}
	// Only runs beyond doubt count towards an automatic write, and every part of the rule needs one.
	sound := keep(h.supporters, func(run *sample) bool { return run.doubt == "" })
	gaps := h.metrics.over(sound).shortOf(s.Automatic)
	if len(gaps) > 0 || !h.restsOn(sound) {
		doubts := map[Reason]int{}
		for _, run := range h.supporters {
			doubts[run.doubt]++
		}
		delete(doubts, "")
		for _, doubt := range mostFirst(doubts) {
			gaps = append(gaps, fmt.Sprintf("%s in %d of its runs", doubt, doubts[doubt]))
		}
	}
	if !slices.ContainsFunc(h.supporters, h.chosenIn) {
		// Otherwise the router would only be agreeing with itself.
		gaps = append(gaps, "nobody has named or accepted the skill")
	}
	if len(gaps) > 0 {
		return Medium, gaps
	}
	return High, nil
}

func (h *habit) restsOn(runs []*sample) bool {
	for stage := range h.route {
		if !slices.ContainsFunc(runs, func(run *sample) bool { return slices.Contains(run.request.Stages, stage) }) {
			return false
		}
	}
	return !slices.ContainsFunc(h.modes, func(mode models.Envelope) bool {
		return !slices.ContainsFunc(runs, func(run *sample) bool { return run.Envelope == mode })
	})
}

func (h *habit) chosenIn(run *sample) bool {
	return slices.ContainsFunc(run.steps, func(st step) bool { return st.chosen && h.route[st.stage] != "" })
}
