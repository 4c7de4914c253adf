package envelope

import (
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/envelope/phrase"
	"github.com/signalbox-mcp/signalbox/models"
)

// layer is the first mention of a layer of the product, such as the server or the web page.
type layer struct {
	phrase.Match
	clause int
}

// splitLayers gives each layer its own phase when one implementing step works on several.
func (r *request) splitLayers(steps []step) []step {
	at := slices.IndexFunc(steps, func(s step) bool { return s.stage == models.Implement })
	if at < 0 {
		return steps
	}
	from, to := r.extent(steps, steps[at])
	layers := r.layersIn(from, to)
	if len(layers) < 2 || r.weights.sum(r.layerFeatures(layers))[towardsLayers] <= 0 {
		return steps
	}
	var parts []step
	for _, l := range layers {
		r.note("layer-"+l.Name, l.Start, l.End)
		parts = append(parts, step{l.clause, models.Implement})
	}
	// One clause may name more layers than it works on, as in "the React page and the endpoint".
	if apart := slices.Compact(slices.Clone(parts)); len(apart) > 1 {
		parts = apart
	} else {
		parts = parts[:2]
	}
	if len(steps)+len(parts)-1 > models.MaxPhases {
		return steps
	}
	parts[0].clause = min(parts[0].clause, steps[at].clause)
	return slices.Replace(steps, at, at+1, parts...)
}

// layersIn lists the layers that some clauses name. "Full stack" counts as two, unless two others are named.
func (r *request) layersIn(from, to int) []layer {
	var named, both []layer
	for i := from; i < to; i++ {
		c := &r.clauses[i]
		for _, m := range within(r.sides, c.Start, c.End) {
			if m.Name == "stop" || c.muted || c.joint == aside || c.negatedFrom < m.Start {
				break
			}
			if m.Name == "both" {
				both = []layer{{m, i}, {m, i}}
			} else if m.Name != "none" && !slices.ContainsFunc(named, func(l layer) bool { return l.Name == m.Name }) {
				named = append(named, layer{m, i})
			}
		}
	}
	if len(named) < 2 || !r.areListed(named[0], named[len(named)-1]) {
		return both
	}
	return named
}

// areListed tells "the API and the page" from "the button in the firmware". Only Chinese lists them within one clause.
func (r *request) areListed(first, last layer) bool {
	return first.clause < last.clause || strings.ContainsAny(r.text.Words(first.Start, last.End), "和跟與与及")
}
