package envelope

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write wording.tsv again from the examples in testdata")

type sample struct {
	example
	features []string
	// mayBeControl is false for a request that gives an order, whose wording is never asked about control.
	mayBeControl bool
}

func readSamples(t *testing.T) []sample {
	paths, _ := filepath.Glob("testdata/*.jsonl")
	// These sets hold borderline cases on purpose, so TestAccuracy leaves them out.
	borderline, _ := filepath.Glob("testdata/wording/*.jsonl")
	var samples []sample
	for _, path := range append(paths, borderline...) {
		for _, e := range readExamples(t, path) {
			r := read(e.Objective)
			samples = append(samples, sample{e, r.features(r.steps()), !r.givesOrders()})
		}
	}
	return samples
}

// train fits a logistic regression by full-batch gradient descent with momentum, so no order or seed matters.
func train(samples []sample, envelope string) map[string]float64 {
	const rounds, rate, momentum, ridge = 400, 4.0, 0.95, 0.02
	seen := map[string]int{}
	for _, s := range samples {
		for _, feature := range s.features {
			seen[feature]++
		}
	}
	names, ids := []string{biasFeature}, map[string]int{}
	for _, feature := range slices.Sorted(maps.Keys(seen)) {
		if seen[feature] > 1 && (envelope == "control" || tellsOfScope(feature)) {
			ids[feature], names = len(names), append(names, feature)
		}
	}
	rows := make([][]int, len(samples))
	for i, s := range samples {
		for _, feature := range s.features {
			if id, ok := ids[feature]; ok {
				rows[i] = append(rows[i], id)
			}
		}
	}
	weights, velocity, gradient := make([]float64, len(names)), make([]float64, len(names)), make([]float64, len(names))
	for range rounds {
		clear(gradient)
		for i, s := range samples {
			scale, odds := 1/math.Sqrt(float64(len(s.features)+1)), weights[0]
			for _, id := range rows[i] {
				odds += weights[id] * scale
			}
			miss := 1/(1+math.Exp(-odds)) - float64(count(s.Envelope == envelope))
			gradient[0] += miss
			for _, id := range rows[i] {
				gradient[id] += miss * scale
			}
		}
		for id := range weights {
			velocity[id] = momentum*velocity[id] - rate*(gradient[id]+ridge*weights[id])/float64(len(samples))
			weights[id] += velocity[id]
		}
	}
	fitted := map[string]float64{}
	for id, name := range names {
		fitted[name] = weights[id]
	}
	return fitted
}

// tellsOfScope leaves out the little words and lone characters, which only say that a text is long.
func tellsOfScope(feature string) bool {
	little := []string{"which", "them", "that", "this", "with", "were", "i want", "where", "<comma>", "<word>", "<inflected>", "<han>", "%long"}
	return len(feature) > len("一") && !slices.Contains(little, feature) || feature == "all"
}

func trainWording(samples []sample) map[string]leaning {
	// Smaller weights change next to nothing and would only slow the first call.
	const smallest = 0.4
	questions := slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return !s.mayBeControl })
	weights := map[string]leaning{}
	for answer, fitted := range []map[string]float64{towardsControl: train(questions, "control"), towardsGoal: train(samples, "managed-goal")} {
		for feature, weight := range fitted {
			if l := weights[feature]; math.Abs(weight) >= smallest || feature == biasFeature {
				l[answer] = int(math.Round(100 * weight))
				weights[feature] = l
			}
		}
	}
	return weights
}

func TestWordingIsTrained(t *testing.T) {
	samples := readSamples(t)
	weights := trainWording(samples)
	if *update {
		var file strings.Builder
		for _, feature := range slices.Sorted(maps.Keys(weights)) {
			fmt.Fprintf(&file, "%s\t%d\t%d\n", feature, weights[feature][towardsControl], weights[feature][towardsGoal])
		}
		if err := os.WriteFile("wording.tsv", []byte(file.String()), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	// Processors round differently, so the answers are compared and not the weights.
	for _, s := range samples {
		for answer := range len(leaning{}) {
			if math.Abs(logOdds(weights, s.features, answer)-logOdds(loadWording(), s.features, answer)) > 0.2 {
				t.Fatal("wording.tsv is stale: run go test ./internal/envelope -run TestWordingIsTrained -update")
			}
		}
	}
}

// TestWordingGeneralises classifies each fifth of the examples with weights fitted to the others.
func TestWordingGeneralises(t *testing.T) {
	const folds = 5
	samples := readSamples(t)
	found, missed, claimed := map[string]int{}, map[string]int{}, map[string]int{}
	for fold := range folds {
		var fitted, held []sample
		for i, s := range samples {
			if i%folds == fold {
				held = append(held, s)
			} else {
				fitted = append(fitted, s)
			}
		}
		weights := trainWording(fitted)
		for _, s := range held {
			if got, _ := outcome(analyze(s.Objective, weights)); got == s.Envelope {
				found[got]++
			} else {
				if got == "control" {
					t.Logf("taken for a question: %s", s.Objective)
				}
				missed[s.Envelope]++
				claimed[got]++
			}
		}
	}
	for _, envelope := range []string{"control", "managed-goal"} {
		t.Logf("%s: found %d, missed %d, wrongly claimed %d", envelope, found[envelope], missed[envelope], claimed[envelope])
		if found[envelope] < 4*missed[envelope] || found[envelope] < 9*claimed[envelope] {
			t.Errorf("%s needs a recall of 80%% and a precision of 90%%", envelope)
		}
	}
}
