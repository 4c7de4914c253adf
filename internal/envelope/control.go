package envelope

import (
	"slices"

	"github.com/signalbox-mcp/signalbox/models"
)

// asksForStatus reports whether the request only asks about work under way.
// Mistaking work for a question would drop it, so any order rules this out.
func (r *request) asksForStatus() bool {
	if slices.ContainsFunc(r.clauses, func(c clause) bool { return c.orders() }) {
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
	if !found.decides() {
		return false
	}
	r.evidence = nil
	for _, c := range found {
		if c.weight() > 0 {
			r.note(c.Name, c.Start, c.End)
		}
	}
	return true
}

// orders reports whether a clause tells the agent to change or examine something.
func (c *clause) orders() bool {
	if c.negated() || c.muted || c.subordinate || c.questioned {
		return false
	}
	return c.force >= plain || c.force == weak && c.stage == models.Implement && c.verb.Start == c.Head
}
