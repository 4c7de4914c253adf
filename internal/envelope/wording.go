package envelope

import (
	"cmp"
	_ "embed"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// People ask for status, and speak of long work, in more ways than patterns
// can list. So each word also leans a little towards or away from those two,
// by weights that TestWordingIsTrained fits to the examples in testdata.

//go:embed wording.tsv
var wordingFile string

// leaning is the log-odds, in hundredths, that a feature adds to each answer.
type leaning [2]int

// The answers that wording leans towards.
const (
	towardsControl = iota
	towardsGoal
)

// biasFeature holds the odds of a request with no known word.
const biasFeature = "%bias"

var loadWording = sync.OnceValue(parseWording)

func parseWording() map[string]leaning {
	weights := make(map[string]leaning, strings.Count(wordingFile, "\n"))
	for line := range strings.Lines(wordingFile) {
		feature, numbers, _ := strings.Cut(strings.TrimSpace(line), "\t")
		control, goal, _ := strings.Cut(numbers, "\t")
		var l leaning
		l[towardsControl], _ = strconv.Atoi(control)
		l[towardsGoal], _ = strconv.Atoi(goal)
		weights[feature] = l
	}
	return weights
}

// features lists the request's words, word pairs, word lists and traits, each once.
func (r *request) features(steps []step) []string {
	features := slices.AppendSeq(make([]string, 0, 5*r.text.Len()+8), r.text.Terms())
	trait := func(name string, has bool) {
		if has {
			features = append(features, name)
		}
	}
	trait("%question", r.isQuestion())
	trait("%short", len(r.objective) <= shortBytes)
	trait("%long", len(r.objective) > 3*shortBytes)
	trait("%no-domain", len(r.mentions) == 0)
	trait("%no-steps", len(steps) == 0)
	trait("%asks-whether-done", slices.ContainsFunc(r.clauses, func(c clause) bool { return c.questioned }))
	trait("%stages", slices.ContainsFunc(steps, func(s step) bool { return s.stage != steps[0].stage }))
	slices.Sort(features)
	return slices.Compact(features)
}

// shortBytes is the size of a request too short to say what it is about.
const shortBytes = 36

// logOdds damps the sum by the number of features, so that length alone decides nothing.
func logOdds(weights map[string]leaning, features []string, answer int) float64 {
	sum := 0
	for _, feature := range features {
		sum += weights[feature][answer]
	}
	return (float64(weights[biasFeature][answer]) + float64(sum)/math.Sqrt(float64(len(features)+1))) / 100
}

// lean is the wording's weight on the scale of cues. Alone it decides from odds
// of about 7 to 3, and it overrules one decisive cue at odds of about 1 to 12.
func (r *request) lean(answer int) int {
	const even, perLogOdds, least = 3, 1.2, -3
	return max(least, int(math.Floor(even+perLogOdds*logOdds(r.weights, r.wording, answer))))
}

// noteWording records the words that leaned most towards an answer.
func (r *request) noteWording(signal string, answer int) {
	const shown = 4
	weights := r.weights
	words := slices.DeleteFunc(slices.Clone(r.wording), func(feature string) bool {
		return weights[feature][answer] <= 0 || strings.ContainsAny(feature, "%@<")
	})
	slices.SortStableFunc(words, func(a, b string) int { return cmp.Compare(weights[b][answer], weights[a][answer]) })
	if len(words) > 0 {
		r.evidence = append(r.evidence, Evidence{signal, strings.Join(words[:min(len(words), shown)], ", ")})
	}
}
