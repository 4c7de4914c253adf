package envelope

import (
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/envelope/phrase"
	"github.com/signalbox-mcp/signalbox/models"
)

// splitLayers gives each layer of the product its own phase when one
// implementing step covers several, such as the server and the web page.
func (r *request) splitLayers(steps []step) []step {
	at := slices.IndexFunc(steps, func(s step) bool { return s.stage == models.Implement })
	if at < 0 || len(r.sides) == 0 {
		return steps
	}
	from, to := r.extent(steps, steps[at])
	if len(steps) > 1 && from < steps[at].clause && at > 0 {
		from = steps[at].clause
	}
	var parts []step
	var layers []phrase.Match
	working := false
	for i := from; i < to; i++ {
		c := &r.clauses[i]
		working = r.isWork(i, working)
		side, ok := r.layerOf(c)
		if !ok || !working || c.joint == aside || c.negated() {
			continue
		}
		if side.Name == "both" {
			if len(parts) == 0 && !r.anotherLayer(i+1, to) {
				r.note("layers", side.Start, side.End)
				return r.insertParts(steps, at, []step{{i, models.Implement}, {i, models.Implement}})
			}
			continue
		}
		if !slices.ContainsFunc(layers, func(m phrase.Match) bool { return m.Name == side.Name }) {
			parts, layers = append(parts, step{i, models.Implement}), append(layers, side)
		}
	}
	// "The page" and "mobile" may well be one piece of work; "the page" and "the endpoint" are not.
	hinted := slices.ContainsFunc(layers, func(m phrase.Match) bool { return len(m.Options) > 0 })
	if len(parts) < 2 || hinted && !slices.ContainsFunc(layers, func(m phrase.Match) bool { return m.Name == "server" }) {
		return steps
	}
	for _, side := range layers {
		r.note("layer-"+side.Name, side.Start, side.End)
	}
	parts[0].clause = min(parts[0].clause, max(from, steps[at].clause))
	return r.insertParts(steps, at, parts)
}

func (r *request) insertParts(steps []step, at int, parts []step) []step {
	if len(steps)+len(parts)-1 > models.MaxPhases {
		return steps
	}
	return slices.Replace(steps, at, at+1, parts...)
}

// anotherLayer reports whether these clauses name two layers one by one.
func (r *request) anotherLayer(from, to int) bool {
	first := ""
	for i := from; i < to; i++ {
		if side, ok := r.layerOf(&r.clauses[i]); ok && side.Name != "both" {
			if first != "" && first != side.Name {
				return true
			}
			first = side.Name
		}
	}
	return false
}

// isWork reports whether a clause is something to build: an order, a list item,
// a label such as "Backend:", or a further object of the order before it.
func (r *request) isWork(i int, previousIs bool) bool {
	c, next := &r.clauses[i], r.neighbour(i, 1)
	switch {
	case c.muted || c.subordinate || c.force == silent && c.verb.Section != nil:
		return false
	case c.force >= weak:
		return c.stage == models.Implement && (!c.described || c.joint == plus || c.ordered || c.force == weak && c.verb.Start == c.Start)
	case c.force == implied:
		return c.stage == models.Implement
	case c.item || next != nil && next.joint == colon && c.End-c.Head <= clauseReach && len(within(r.sides, c.Start, c.End)) > 0:
		return true
	case c.described:
		return previousIs && c.joint == and
	}
	previous := r.neighbour(i, -1)
	labelled := c.joint == colon && previous != nil && (previousIs || previous.sentence == 0)
	return labelled || c.joint == plus || next != nil && next.joint == plus || previousIs && c.joint != opening
}

// layerOf is the layer that a clause works on: the first that it names outright, else its first hint.
func (r *request) layerOf(c *clause) (phrase.Match, bool) {
	var found phrase.Match
	for _, m := range within(r.sides, c.Start, c.End) {
		switch {
		case m.Name == "none":
		case m.Name == "stop":
			return found, found.Section != nil
		case len(m.Options) == 0:
			return m, true
		case found.Section == nil:
			found = m
		}
	}
	return found, found.Section != nil
}
