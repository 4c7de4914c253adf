package envelope

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/models"
)

const (
	passes, rate = 15, 0.2
	// Each lesson hides some words, so that no answer rests on one. Most lessons hide all that
	// the patterns concluded, since those were written for the examples and do worse on new requests.
	wordsHidden, patternsHidden = 0.3, 0.65
	// Rarer features and smaller weights change next to nothing, and would slow the first call.
	leastUses, leastWeight = 3, 0.15
)

// parameter is a feature's weights while they are fitted, by AdaGrad.
type parameter struct {
	weights, squares [answers]float64
	uses             int
	name             string
}

type odds = [answers]float64

// sample is an example as features.
type sample struct {
	example
	whole, layers []*parameter
	clauses       []clauseSample
	// written is the example's tags in the order in which its clauses give them.
	written     []int
	givesOrders bool
}

type clauseSample struct {
	own     []*parameter
	turns   [tags][]*parameter
	allowed [tags]bool
}

type fitter struct {
	parameters map[string]*parameter
	random     *rand.Rand
}

// fit returns the text of weights.tsv: logistic regressions for a whole request, and a conditional random field for its clauses.
func fit(examples []example) string {
	f := fitter{map[string]*parameter{}, rand.New(rand.NewPCG(1, 2))}
	var samples []sample
	for _, e := range examples {
		samples = append(samples, f.sample(e))
	}
	for range passes {
		for _, i := range f.random.Perm(len(samples)) {
			s := &samples[i]
			if !s.composed {
				f.learnWhether(s.whole, towardsGoal, s.Envelope == "managed-goal")
				if !s.givesOrders {
					f.learnWhether(s.whole, towardsControl, s.Envelope == "control")
				}
			}
			if s.Envelope == "single" || s.Envelope == "phased" {
				f.learnTags(s)
			}
			if s.layers != nil {
				f.learnWhether(s.layers, towardsLayers, s.Envelope == "phased")
			}
		}
	}
	var file strings.Builder
	for _, feature := range slices.Sorted(maps.Keys(f.parameters)) {
		var entries []string
		for answer, weight := range f.parameters[feature].weights {
			if math.Abs(weight) >= leastWeight {
				entries = append(entries, fmt.Sprintf("%c%.0f", answerLetters[answer], 100*weight))
			}
		}
		if len(entries) > 0 {
			fmt.Fprintf(&file, "%s\t%s\n", feature, strings.Join(entries, " "))
		}
	}
	return file.String()
}

func (f *fitter) sample(e example) sample {
	r := read(e.Objective)
	s := sample{example: e, whole: f.lookUp(r.requestFeatures(r.goalCues(), r.statusCues())), givesOrders: r.givesOrders()}
	// With several stages, the label does not tell whether there are layers too.
	if layers := r.layersIn(0, len(r.clauses)); len(layers) > 1 && (e.Envelope == "single" || len(e.Stages) == 1) {
		s.layers = f.lookUp(r.layerFeatures(layers))
	}
	var asked []step
	for i := range r.clauses {
		features := r.clauseFeatures(i)
		c := clauseSample{own: f.lookUp(features), allowed: r.clauses[i].allowedTags(features)}
		for last := range tags {
			c.turns[last] = f.lookUp(turnFeatures(last, r.clauses[i].ordered))
		}
		if s.clauses = append(s.clauses, c); r.asks(i) {
			asked = append(asked, step{i, r.clauses[i].stage})
		}
	}
	stages := e.Stages
	if e.Envelope == "single" && !e.composed && !s.givesOrders {
		stages = nil // a question or a bug report has a stage, but no step
	}
	if written := stagesOf(asked); slices.Equal(stagesOf(r.reorder(asked)), stages) {
		stages = written
	}
	for _, stage := range stages {
		s.written = append(s.written, tagOf(stage))
	}
	return s
}

func stagesOf(steps []step) []models.Stage {
	var stages []models.Stage
	for _, s := range steps {
		stages = append(stages, s.stage)
	}
	return slices.Compact(stages)
}

func (f *fitter) lookUp(features []string) []*parameter {
	found := make([]*parameter, len(features))
	for i, feature := range features {
		if f.parameters[feature] == nil {
			f.parameters[feature] = &parameter{name: feature}
		}
		found[i] = f.parameters[feature]
		found[i].uses++
	}
	return found
}

// shown picks the parameters that one lesson sees.
func (f *fitter) shown(all []*parameter) []*parameter {
	hidesPatterns := f.random.Float64() < patternsHidden
	return slices.DeleteFunc(slices.Clone(all), func(p *parameter) bool {
		isWord := p.name[0] != '%'
		return p.uses < leastUses || isWord && f.random.Float64() < wordsHidden || hidesPatterns && strings.HasPrefix(p.name, "%=")
	})
}

func total(parameters []*parameter) (sum odds) {
	for _, p := range parameters {
		for answer := range p.weights {
			sum[answer] += p.weights[answer]
		}
	}
	return sum
}

func nudge(parameters []*parameter, gradient *odds) {
	for answer, g := range gradient {
		if math.Abs(g) < 1e-3 {
			continue
		}
		for _, p := range parameters {
			p.squares[answer] += g * g
			p.weights[answer] += rate * g / math.Sqrt(1+p.squares[answer])
		}
	}
}

func (f *fitter) learnWhether(all []*parameter, answer int, right bool) {
	shown := f.shown(all)
	var gradient odds
	gradient[answer] = float64(count(right)) - 1/(1+math.Exp(-total(shown)[answer]))
	nudge(shown, &gradient)
}
