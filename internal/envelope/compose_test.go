package envelope

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/signalbox-mcp/signalbox/models"
)

// composeExamples makes more requests from the model-labelled clauses of clauses.tsv, each with the stages of one
// of the given examples. Besides the stages, the file has "context" that comes before an order and "detail" that follows it.
func composeExamples(t testing.TB, examples []example) []example {
	t.Helper()
	data, err := os.ReadFile("testdata/clauses.tsv")
	if err != nil {
		t.Fatal(err)
	}
	languages := [2]map[models.Stage][]string{
		{"joint": {" and ", ", then ", ". ", ", and ", ", ", ". Then ", " and then ", ". Once that's in, ", ". Also ", "; "}, "stop": {". ", ", ", ". "}},
		{"joint": {"，", "，", "，然後", "，再", "。", "，並", "，好了之後", "，順便"}, "stop": {"，", "，", "。"}},
	}
	for line := range strings.Lines(string(data)) {
		kind, words, _ := strings.Cut(strings.TrimSpace(line), "\t")
		language := languages[count(utf8.RuneCountInString(words) < len(words))]
		language[models.Stage(kind)] = append(language[models.Stage(kind)], words)
	}
	random := rand.New(rand.NewPCG(3, 4))
	var composed []example
	for len(composed) < 8000 {
		e, language := examples[random.IntN(len(examples))], languages[random.IntN(5)%2]
		pick := func(kind models.Stage) string { return language[kind][random.IntN(len(language[kind]))] }
		stages, other := e.Stages, models.Stages[random.IntN(len(models.Stages))]
		if e.Envelope == "single" {
			stages = [][]models.Stage{{models.Implement}, {models.Implement, models.Implement}, {models.Implement, models.Implement, models.Implement}, {other}, {other, other}}[random.IntN(5)]
		} else if len(stages) < 2 {
			continue
		}
		e.Objective, e.Stages, e.composed = "", slices.Compact(slices.Clone(stages)), true
		for random.IntN(2) == 0 {
			e.Objective += pick("context") + pick("stop")
		}
		isList := len(stages) > 1 && random.IntN(8) == 0
		for i, stage := range stages {
			if isList {
				e.Objective += "\n- "
			} else if i > 0 {
				e.Objective += pick("joint")
			}
			e.Objective += pick(stage)
		}
		for random.IntN(5) < 2 {
			e.Objective += pick("stop") + pick("detail")
		}
		composed = append(composed, e)
	}
	return composed
}
