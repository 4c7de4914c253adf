package envelope

import (
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/models"
)

// asksForStatus reports whether the request only asks about work under way.
// Mistaking work for a question would drop it, so any order rules this out.
func (r *request) asksForStatus(describesGoal bool) bool {
	if r.givesOrders() || describesGoal && len(r.clauses) > 2 && !strings.ContainsAny(r.objective, "?？") {
		return false
	}
	var found cues
	for _, c := range r.clauses {
		span := c.Span
		span.End = r.sentences[c.sentence].End
		for at := c.Start; at < min(c.End+1, span.End); at++ {
			if m, ok := r.control.First(r.text, at, span); ok {
				found = found.add(m, r.text.Words(m.Start, m.End))
			}
		}
	}
	weight := found.total()
	if !slices.ContainsFunc(found, func(c cue) bool { return c.weight() >= decisive }) {
		weight = min(weight, decisive/2) // hints never add up to a decision without the wording
	}
	if weight+min(r.lean(towardsControl), r.mostLean()) < decisive {
		return false
	}
	r.evidence = nil
	for _, c := range found {
		if c.weight() > 0 {
			r.note(c.Name, c.Start, c.End)
		}
	}
	r.noteWording("status-wording", towardsControl)
	return true
}

// mostLean bounds what wording may add: the more a request says, the more a pattern must back it.
func (r *request) mostLean() int {
	switch size := len(r.objective); {
	case size <= 2*shortBytes && r.isQuestion() && !slices.ContainsFunc(r.wording, isTechnical):
		return decisive
	case size <= shortBytes, size <= 4*shortBytes && r.isQuestion():
		return decisive / 2
	}
	return 0
}

func isTechnical(feature string) bool { return strings.HasPrefix(feature, "@technical.") }

func (r *request) isQuestion() bool {
	return strings.ContainsAny(r.objective, "?？") || slices.ContainsFunc(r.clauses, func(c clause) bool {
		return c.questioned || c.force == implied && c.stage == models.Investigate
	})
}

func (r *request) givesOrders() bool {
	return slices.ContainsFunc(r.clauses, func(c clause) bool { return c.orders() })
}

// orders reports whether a clause tells the agent to change or examine something.
func (c *clause) orders() bool {
	if c.negated() || c.muted || c.subordinate || c.questioned {
		return false
	}
	unknownVerb := c.addressed && c.verb.Section == nil && c.End-c.Head > clauseReach
	return c.force >= plain || unknownVerb || c.force == weak && c.stage == models.Implement && c.verb.Start == c.Head
}
