package envelope

import (
	"slices"
	"strconv"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/envelope/phrase"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	// decisive is the weight of cues that would settle the matter in most requests, in goals.txt and control.txt alike.
	decisive = 4
	// outright is the weight of a cue that makes a goal without the learned weights.
	outright = 7
)

// The signals of a managed goal, which are also headings of goals.txt and reason codes.
const (
	resumable       = "resumable"
	crossRepository = "cross-repository"
	milestones      = "milestones"
	dependencyGraph = "dependency-graph"
)

// cue is a rule that matched, with the different words that it matched.
type cue struct {
	phrase.Match
	words []string
}

// weight is the heading's number. Under "[milestones 4 x2]" a rule counts once it has matched two different phrases.
func (c cue) weight() int {
	if len(c.Options) > 1 && len(c.words) < int(c.Options[1][1]-'0') {
		return 0
	}
	weight, _ := strconv.Atoi(c.Options[0])
	return weight
}

type cues []cue

// maxCueWords bounds what is kept of one rule's matches.
const maxCueWords = 32

func (cs cues) add(m phrase.Match, words string) cues {
	i := slices.IndexFunc(cs, func(c cue) bool { return c.Rule == m.Rule })
	if i < 0 {
		return append(cs, cue{m, []string{words}})
	}
	if len(cs[i].words) < maxCueWords && !slices.ContainsFunc(cs[i].words, func(w string) bool { return strings.EqualFold(w, words) }) {
		cs[i].words = append(cs[i].words, words)
	}
	return cs
}

func (cs cues) total() int {
	total, end := 0, 0
	for _, c := range cs {
		// Two rules that read the same words are one piece of evidence.
		if weight := c.weight(); weight < 0 || weight >= decisive || weight > 0 && (c.End > end || len(c.Options) > 1) {
			total += weight
			if weight > 0 {
				end = max(end, c.End)
			}
		}
	}
	return total
}

// isOutright is true when the request says in so many words that it is a goal, and nothing speaks against it.
func (cs cues) isOutright() bool {
	return slices.ContainsFunc(cs, func(c cue) bool { return c.weight() >= outright }) && cs.total() >= outright
}

// goalCost is the log-odds, in hundredths, that a goal must pass. It favours the lighter envelope.
const goalCost = 100

// isGoal bounds the weights: a request with no cue and no word of a goal is none.
func (r *request) isGoal(found cues, wording []string) bool {
	return found.isOutright() || r.weights.sum(wording)[towardsGoal] > goalCost && (found.total() > 0 || kindsOfGoalWord(wording) > 0)
}

// kindsOfGoalWord counts the ways in which a request speaks of a goal, such as time, breadth and order.
func kindsOfGoalWord(wording []string) int {
	kinds := 0
	for _, feature := range wording {
		if strings.HasPrefix(feature, "@goal.") {
			kinds++
		}
	}
	return kinds
}

// noteCues records the cues that speak for an answer.
func (r *request) noteCues(found cues) {
	for _, c := range found {
		if c.weight() > 0 {
			r.note(c.Name, c.Start, c.End)
		}
	}
}

// goalCues weighs the words that speak of long, wide or branching work.
func (r *request) goalCues() cues {
	var found cues
	if len(r.clauses) == 0 {
		return nil
	}
	for _, sentence := range r.sentences {
		for m := range r.goals.All(r.text, sentence) {
			if c := r.clauseAt(m.Start); m.Name != "against" && (c.muted || r.isNegated(m)) {
				r.note("negated-"+m.Name, c.Start, c.End)
				continue
			}
			found = found.add(m, r.text.Words(m.Start, m.End))
		}
	}
	return found
}

// reportGoal sets the signals that the cues show and returns their reason codes.
func (r *request) reportGoal(found cues, signals *models.Signals) []string {
	var codes []string
	edges := 0
	for _, c := range found {
		if c.weight() <= 0 {
			continue
		}
		if !slices.Contains(codes, c.Name) {
			codes = append(codes, c.Name)
		}
		if c.Name == dependencyGraph {
			edges = max(edges, len(c.words))
		}
	}
	r.noteCues(found)
	signals.Resumable = slices.Contains(codes, resumable)
	signals.CrossRepository = slices.Contains(codes, crossRepository)
	signals.Milestones = slices.Contains(codes, milestones)
	signals.DependencyGraph = slices.Contains(codes, dependencyGraph)
	signals.DependencyEdges = max(signals.DependencyEdges, edges)
	return codes
}
