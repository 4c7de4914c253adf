package envelope

import (
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/envelope/phrase"
	"github.com/signalbox-mcp/signalbox/models"
)

// phases joins neighbouring steps of one stage and gives each phase its part of the objective.
func (r *request) phases(steps []step, domains []string) []Phase {
	backed := r.isBacked(steps)
	steps = slices.CompactFunc(steps, func(a, b step) bool { return a.stage == b.stage })
	if len(steps) < 2 && !backed {
		steps = []step{{stage: r.likelyStage()}}
	} else {
		for _, s := range steps {
			c := r.clauses[s.clause]
			r.note(string(s.stage), min(c.Head, c.End-1), c.End)
		}
	}
	steps = r.splitLayers(steps[:min(len(steps), models.MaxPhases)])
	if len(steps) == 1 {
		return []Phase{{Stage: steps[0].stage, Objective: strings.TrimSpace(r.objective), Domains: domains}}
	}
	phases := make([]Phase, len(steps))
	for i, s := range steps {
		from, to := r.extent(steps, s)
		start, end := r.clauses[from].Start, r.clauses[to-1].End
		phases[i] = Phase{Stage: s.stage, Objective: r.text.Words(start, end), Domains: rankDomains(within(r.mentions, start, end))}
		if len(phases[i].Domains) == 0 {
			phases[i].Domains = domains
		}
	}
	return phases
}

// isBacked reports whether steps may give a single request its stage. Few examples
// name the stage of a single, so there the weights need a pattern that agrees.
func (r *request) isBacked(steps []step) bool {
	agrees := slices.ContainsFunc(steps, func(s step) bool {
		c := &r.clauses[s.clause]
		return s.stage == c.stage && !c.subordinate
	})
	return agrees || len(steps) > 0 && steps[0].stage == models.Implement && !r.isQuestion()
}

// likelyStage is the stage of a request that gives no order, such as a question or a bug report.
func (r *request) likelyStage() models.Stage {
	stage, best := models.Implement, silent
	for i, c := range r.clauses {
		if next := r.neighbour(i, 1); next != nil && next.joint == colon && c.force <= weak && c.End-c.Head <= 2 {
			continue // a title, as in "Read receipts: …"
		}
		if c.force > best && !c.negated() && !c.muted && !c.subordinate && (c.force != bare || i == 0 && (len(r.clauses) == 1 || r.clauses[1].addressed)) && (!c.described || c.force == implied) {
			stage, best = c.stage, c.force
		}
	}
	return stage
}

// extent is the clauses of a step: up to the next step as written, and for the earliest also the opening.
func (r *request) extent(steps []step, s step) (from, to int) {
	to = len(r.clauses)
	for _, other := range steps {
		if other.clause < s.clause {
			from = s.clause
		} else if other.clause > s.clause {
			to = min(to, other.clause)
		}
	}
	// "Once it is up" and "Backend:" belong to the step that they introduce.
	isStep := func(i int) bool { return slices.ContainsFunc(steps, func(s step) bool { return s.clause == i }) }
	introduces := func(i int) bool {
		c := r.neighbour(i, -1)
		return c != nil && (c.joint == opening || c.subordinate) && !isStep(i-1) && (c.force < bare || c.subordinate)
	}
	if from > 0 && introduces(from) {
		from--
	}
	if to < len(r.clauses) && introduces(to) {
		to--
	}
	return from, to
}

// within is the matches that start between two tokens.
func within(matches []phrase.Match, start, end int) []phrase.Match {
	find := func(token int) int {
		i, _ := slices.BinarySearchFunc(matches, token, func(m phrase.Match, token int) int { return m.Start - token })
		return i
	}
	return matches[find(start):find(end)]
}
