package envelope

import (
	"flag"
	"os"
	"slices"
	"testing"
)

var update = flag.Bool("update", false, "write weights.tsv again from the examples in testdata")

func TestWeightsAreFitted(t *testing.T) {
	examples := readExamples(t, fittedExamples)
	file := fit(slices.Concat(examples, composeExamples(t, examples)))
	if *update {
		if err := os.WriteFile("weights.tsv", []byte(file), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	// Processors round differently, so a few weights may differ. Any change to the examples or features moves most of them.
	fitted, stale := parseWeights(file), 0
	for feature, entries := range fitted {
		stale += count(loadWeights()[feature] != entries)
	}
	if stale > len(fitted)/10 {
		t.Error("weights.tsv is stale: run go test ./internal/envelope -run TestWeightsAreFitted -update")
	}
}

func TestHeldOutExamplesAreNotFitted(t *testing.T) {
	fitted := map[string]bool{}
	for _, e := range readExamples(t, fittedExamples) {
		fitted[e.Objective] = true
	}
	for _, e := range readExamples(t, heldOutExamples) {
		if fitted[e.Objective] {
			t.Errorf("%q is in both", e.Objective)
		}
	}
}
