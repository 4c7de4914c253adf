package envelope

import (
	"cmp"
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// People put things in more ways than patterns can list. So patterns only supply features, beside
// the words themselves, and weights decide. TestWeightsAreFitted fits them to the examples in testdata.

//go:embed weights.tsv
var weightsFile string

// The answers that a feature can lean towards: a clause's tags, and then these for a whole request.
const (
	towardsControl = tags + iota
	towardsGoal
	towardsLayers
	answers
)

// answerLetters names the answers in weights.tsv: no step; clarify, investigate, design, implement (m), verify,
// review, document (o) and release (l); control query, goal and two layers.
const answerLetters = "ncidmvrolQGL"

// leaning is the log-odds of each answer, in hundredths.
type leaning [answers]int

// weights are the sorted lines of weights.tsv: a feature, a tab, and entries such as "v120 n-40".
// They stay text until used, which keeps the first call quick and every window small.
type weights []string

var loadWeights = sync.OnceValue(func() weights { return parseWeights(weightsFile) })

func parseWeights(file string) weights { return strings.Split(file, "\n")[:strings.Count(file, "\n")] }

func (w weights) entries(feature string) string {
	at, _ := slices.BinarySearch(w, feature)
	if at < len(w) {
		if name, entries, _ := strings.Cut(w[at], "\t"); name == feature {
			return entries
		}
	}
	return ""
}

func (w weights) sum(features []string) leaning {
	var sum leaning
	for _, feature := range features {
		for entry := range strings.FieldsSeq(w.entries(feature)) {
			weight, _ := strconv.Atoi(entry[1:])
			sum[strings.IndexByte(answerLetters, entry[0])] += weight
		}
	}
	return sum
}

// noteWording records the words that leaned most towards an answer.
func (r *request) noteWording(signal string, features []string, answer int) {
	const shown = 4
	weight := func(feature string) int { return r.weights.sum([]string{feature})[answer] }
	words := slices.DeleteFunc(slices.Clone(features), func(feature string) bool {
		return strings.ContainsAny(feature, "%@<^") || weight(feature) <= 0
	})
	slices.SortStableFunc(words, func(a, b string) int { return cmp.Compare(weight(b), weight(a)) })
	if len(words) > 0 {
		r.evidence = append(r.evidence, Evidence{signal, strings.Join(words[:min(len(words), shown)], ", ")})
	}
}
