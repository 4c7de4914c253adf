package envelope

import (
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/models"
)

// statusCues weighs the words that ask about work under way.
func (r *request) statusCues() cues {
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
	return found
}

// shortBytes is the size of a request too short to say what it is about.
const shortBytes = 40

// statusWords are the features of which a status remark has at least one, if it is no question and has no cue.
var statusWords = []string{"@progressWord", "@justNow", "@you", "@wh", "@whChinese", "你", "吗", "没", "呢", "吧", "几", "多少"}

// mayAskForStatus bounds the weights, since mistaking work for a question would drop it.
// Any order rules it out, and the more a request says, the more a cue must back it.
func (r *request) mayAskForStatus(found cues, wording []string) bool {
	size, weight := len(r.objective), found.total()
	switch {
	case r.givesOrders() || weight < 0:
		return false
	case r.isQuestion():
		return size <= 2*shortBytes || size <= 4*shortBytes && weight > 0 || weight >= decisive
	case weight < decisive && slices.Contains(wording, "@technical.symptom"):
		return false // "still broken" reports a fault
	}
	hinted := weight > 0 || slices.ContainsFunc(wording, func(feature string) bool { return slices.Contains(statusWords, feature) })
	return size <= shortBytes && hinted || size <= 3*shortBytes && weight >= decisive
}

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
