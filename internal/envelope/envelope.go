// Package envelope reads the structure of a request and picks the smallest
// envelope that keeps it. The words that it knows are in vocabulary/.
//
// A request is cut into clauses (clause.go), which are described by features (features.go). Fitted weights
// (weights.go) then pick its steps (steps.go) and tell goals (goal.go) and status questions (control.go) from the rest.
package envelope

import (
	"embed"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/signalbox-mcp/signalbox/internal/envelope/phrase"
	"github.com/signalbox-mcp/signalbox/models"
)

// Revision names this analyzer in recorded decisions.
const Revision = "deterministic-objective-v2"

const (
	maxEvidence      = 48
	maxEvidenceBytes = 80
)

// Phase is one step of a request.
type Phase struct {
	Stage models.Stage
	// Objective is the part of the request that belongs to the phase, in the user's words.
	Objective string
	// Domains are those of the phase's own words or, when it has none, the request's.
	Domains []string
}

// Evidence is a signal and the words that gave it.
type Evidence struct{ Signal, Words string }

// Analysis is the structure found in an objective.
type Analysis struct {
	// Control marks a status or side question.
	Control bool
	// Envelope is Single when no structure was found.
	Envelope    models.Envelope
	Signals     models.Signals
	ReasonCodes []string
	// Phases is never empty. A managed goal has the phases it would have as a phased run.
	Phases []Phase
	// Domains come from a closed vocabulary, the most salient first.
	Domains  []string
	Evidence []Evidence
}

//go:embed vocabulary
var vocabularyFiles embed.FS

// vocabulary is the grammar and the rules of each of its files.
type vocabulary struct {
	*phrase.Grammar
	compounds, joints, leads, moods, stages, layers, goals, control, domains, names *phrase.Rules
}

var loadVocabulary = sync.OnceValue(compileVocabulary)

func compileVocabulary() *vocabulary {
	g, err := phrase.Compile(vocabularyFiles, "vocabulary")
	if err != nil {
		panic(err) // The files are embedded, so any test catches this.
	}
	return &vocabulary{
		Grammar: g, compounds: g.Rules("compounds"), joints: g.Rules("joints"), leads: g.Rules("leads"), moods: g.Rules("moods"),
		stages: g.Rules("stages"), layers: g.Rules("layers"), goals: g.Rules("goals"), control: g.Rules("control"),
		domains: g.Rules("domains"), names: g.Rules("names"),
	}
}

// request is an objective being read.
type request struct {
	*vocabulary
	objective string
	text      *phrase.Text
	sentences []phrase.Span
	clauses   []clause
	// mentions and sides are the domain and layer words, in order.
	mentions, sides []phrase.Match
	weights         weights
	evidence        []Evidence
}

// Analyze classifies an objective. Its cost is linear in the objective's length.
func Analyze(objective string) Analysis {
	return analyze(objective, loadWeights())
}

func analyze(objective string, w weights) Analysis {
	r := read(objective)
	r.weights = w
	steps := r.steps()
	a := Analysis{Envelope: models.Single, Domains: rankDomains(r.mentions)}
	goal, status := r.goalCues(), r.statusCues()
	wording := r.requestFeatures(goal, status)
	a.Phases = r.phases(steps, a.Domains)
	a.Signals = models.Signals{DistinctStages: distinctStages(a.Phases), DependencyEdges: len(a.Phases) - 1}
	switch {
	case r.mayAskForStatus(status, wording) && w.sum(wording)[towardsControl] > 0:
		r.evidence = nil
		r.noteCues(status)
		r.noteWording("status-wording", wording, towardsControl)
		a.Control, a.ReasonCodes = true, []string{"status-or-side-question"}
		a.Phases, a.Signals = r.phases(nil, a.Domains), models.Signals{}
	case r.isGoal(goal, wording):
		a.Envelope, a.ReasonCodes = models.ManagedGoal, r.reportGoal(goal, &a.Signals)
		if goal.total() < decisive {
			a.ReasonCodes = append(a.ReasonCodes, "long-work-wording")
			r.noteWording("long-work-wording", wording, towardsGoal)
		}
	case a.Signals.DistinctStages > 1:
		a.Envelope, a.ReasonCodes = models.Phased, []string{"multiple-distinct-stages"}
	case len(a.Phases) > 1:
		a.Envelope, a.ReasonCodes = models.Phased, []string{"multiple-distinct-domains"}
	}
	a.Evidence = r.evidence
	return a
}

func read(objective string) *request {
	v := loadVocabulary()
	r := &request{vocabulary: v, objective: objective, text: v.Read(objective)}
	start := 0
	for i, token := range r.text.Tokens {
		if token.Opens != phrase.Nothing && i > start {
			r.sentences, start = append(r.sentences, phrase.Span{Start: start, Head: start, End: i}), i
		}
	}
	for _, sentence := range r.sentences {
		for m := range r.domains.Terms(r.text, sentence) {
			r.mentions = append(r.mentions, m)
		}
		for m := range r.layers.Terms(r.text, sentence) {
			r.sides = append(r.sides, m)
		}
		for m := range r.compounds.Terms(r.text, sentence) {
			if m.Name == "noun" {
				r.text.Hide(m.Start, m.End)
			}
		}
	}
	r.readClauses()
	// A request that only forbids, as "never log passwords" does, is about what it forbids.
	if slices.ContainsFunc(r.clauses, func(c clause) bool { return c.negatedFrom > c.Head }) {
		r.mentions = slices.DeleteFunc(r.mentions, r.isNegated)
	}
	return r
}

// clauseAt is the clause that holds a token or, for a token of a joint, the one that follows.
func (r *request) clauseAt(token int) *clause {
	i := sort.Search(len(r.clauses)-1, func(i int) bool { return r.clauses[i].End > token })
	return &r.clauses[i]
}

// isNegated reports whether words stand in the scope of a negation, as "docs" does in "no docs needed".
func (r *request) isNegated(m phrase.Match) bool {
	return len(r.clauses) > 0 && r.clauseAt(m.Start).negatedFrom < m.Start
}

func (r *request) note(signal string, start, end int) {
	if len(r.evidence) < maxEvidence {
		r.evidence = append(r.evidence, Evidence{signal, models.Line(r.text.Words(start, end), maxEvidenceBytes)})
	}
}

func distinctStages(phases []Phase) int {
	seen := map[models.Stage]bool{}
	for _, phase := range phases {
		seen[phase.Stage] = true
	}
	return len(seen)
}

// StageOf is the stage that a phase's name stands for, such as "design", "write-tests" or "測試".
func StageOf(name string) (models.Stage, bool) {
	v := loadVocabulary()
	text := v.Read(spaced(models.Head(name, maxEvidenceBytes)))
	var best phrase.Match
	for m := range v.names.Terms(text, phrase.Span{End: text.Len()}) {
		if best.Section == nil || m.Rule < best.Rule {
			best = m
		}
	}
	if best.Section == nil {
		return "", false
	}
	return models.Stage(best.Name), true
}

// spaced splits an identifier into words, at its marks and capitals.
func spaced(name string) string {
	var words strings.Builder
	previous := ' '
	for _, r := range name {
		if r >= 'A' && r <= 'Z' && previous >= 'a' && previous <= 'z' {
			words.WriteByte(' ')
		}
		if previous = r; strings.ContainsRune("-_./:", r) {
			r = ' '
		}
		words.WriteRune(r)
	}
	return words.String()
}
