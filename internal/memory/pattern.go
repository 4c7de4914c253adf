package memory

import (
	"fmt"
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
