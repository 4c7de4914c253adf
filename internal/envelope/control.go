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

var (
	// askingWords are the features that show a question typed without its mark.
	askingWords = []string{"@wh", "@whChinese", "^did", "^has", "^have", "^was", "^were", "^anything", "^do", "whyd", "yet", "吗", "么", "呢", "吧", "几", "多少", "多久", "还是"}
	// underWayWords are the features that may tie a question with no cue to the work under way.
	underWayWords = []string{"@progressWord", "@justNow", "@pastVerb", "@you", "i", "we", "it", "that", "now", "next", "anything", "你", "我", "了", "还", "那"}
)

// mayAskForStatus bounds the weights, since mistaking work for a question would drop it.
// Any order rules it out, and the more a request says, the more a cue must back it.
func (r *request) mayAskForStatus(found cues, wording []string) bool {
	size, weight := len(r.objective), found.total()
	has := func(features ...string) bool {
		return slices.ContainsFunc(wording, func(feature string) bool { return slices.Contains(features, feature) })
	}
	switch {
	case r.givesOrders() || weight < 0:
		return false
	case r.isQuestion():
		return weight >= decisive || weight > 0 && size <= 4*shortBytes || has(underWayWords...) && size <= 2*shortBytes || size <= shortBytes/2
	case slices.ContainsFunc(found, func(c cue) bool { return c.Name == "status" }):
		return weight >= decisive && size <= 3*shortBytes
	}
	// "Still broken" and "you left a log line in" report faults.
	return has(askingWords...) && !has("@technical.symptom") && (size <= 3*shortBytes/2 || weight >= decisive && size <= 3*shortBytes)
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
