package envelope

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/signalbox-mcp/signalbox/models"
)

// step is a clause that asks for a stage of work.
type step struct {
	clause int
	stage  models.Stage
}

// A tag is what a clause asks for: noStep, or 1 and up for models.Stages.
const (
	noStep = 0
	tags   = 9
)

// steps lists the work that the request asks for, in the order in which it is to be done.
func (r *request) steps() []step {
	var steps []step
	for i, tag := range r.bestTags() {
		c := &r.clauses[i]
		if tag != noStep {
			steps = append(steps, step{i, models.Stages[tag-1]})
		} else if c.force >= bare && c.negated() {
			r.note("negated-"+string(c.stage), c.Start, c.End)
		}
	}
	return r.reorder(r.withoutTopic(steps))
}

// bestTags tags all the clauses at once (Viterbi), since a clause's tag also depends on the
// step before it: "measure it" investigates at the start, and verifies after a change.
func (r *request) bestTags() []int {
	type path struct {
		score, tag, from int
		reached          bool
	}
	// paths[i][last] is the best way to tag i clauses so that the latest step has the tag last.
	paths := make([][tags]path, len(r.clauses)+1)
	paths[0][noStep].reached = true
	var turns [2][tags]leaning // without and with an order word
	for last := range tags {
		for i, ordered := range []bool{false, true} {
			turns[i][last] = r.weights.sum(turnFeatures(last, ordered))
		}
	}
	for i := range r.clauses {
		c := &r.clauses[i]
		features := r.clauseFeatures(i)
		own, allowed, turn := r.weights.sum(features), c.allowedTags(features), &turns[0]
		if c.ordered {
			turn = &turns[1]
		}
		for last, so := range paths[i] {
			for tag := range tags {
				if !so.reached || !allowed[tag] {
					continue
				}
				score := so.score + own[tag] + turn[last][tag] - turn[last][noStep] - r.doubt(c, last, tag)
				if next := &paths[i+1][cmp.Or(tag, last)]; !next.reached || score > next.score {
					*next = path{score, tag, last, true}
				}
			}
		}
	}
	best, ends := noStep, paths[len(r.clauses)]
	for last, end := range ends {
		if end.reached && end.score > ends[best].score {
			best = last
		}
	}
	found := make([]int, len(r.clauses))
	for i := len(found); i > 0; i-- {
		found[i-1], best = paths[i][best].tag, paths[i][best].from
	}
	return found
}

// doubt is what a step with no order word or bullet must be worth, in hundredths of log-odds, since too much
// structure does more harm than too little. It is more when the clause's pattern reads no order or
// another stage, and for a further stage among many clauses, where one may arise by chance.
func (r *request) doubt(c *clause, last, tag int) int {
	const unbacked, perDoubling = 200, 120
	if tag == noStep || c.ordered || c.item {
		return 0
	}
	doubt := 0
	if c.force <= implied && !c.has("cause") || c.force >= plain && tag != tagOf(c.stage) && !c.has("guess") {
		doubt = unbacked
	}
	if last != noStep && last != tag {
		doubt += perDoubling * max(0, bits.Len(uint(len(r.clauses)))-2)
	}
	return doubt
}

// stageWords names the lists of concepts.txt whose words may stand for a stage.
var stageWords = map[string]models.Stage{
	"@act.asking": models.Clarify, "@act.enquiring": models.Investigate, "@act.cause": models.Investigate, "@act.planning": models.Design,
	"@act.checking": models.Verify, "@act.outcome": models.Verify, "@testNoun": models.Verify, "@act.judging": models.Review,
	"@act.writing": models.Document, "@docNoun": models.Document, "@act.shipping": models.Release, "@environment": models.Release,
}

// allowedTags bounds the weights. A clause that is negated, or asks or tells whether something was done,
// is no step, and one that is a step needs a pattern or a word for its stage. Any words may stand for implementing.
func (c *clause) allowedTags(features []string) (allowed [tags]bool) {
	allowed[noStep] = true
	// "Make it not crash" is an order all the same.
	negated := c.negated() && (c.force != silent || c.negatedFrom <= c.Head)
	if negated || c.muted || c.questioned || c.reported || len(features) == 0 {
		return allowed
	}
	allowed[tagOf(models.Implement)] = !c.subordinate // "before we write any code" asks for none
	allowed[tagOf(c.stage)] = true
	allowed[tagOf(models.Verify)] = allowed[tagOf(models.Verify)] || c.has("gauge")
	for _, feature := range features {
		allowed[tagOf(stageWords[feature])] = true
	}
	return allowed
}

// tagOf is noStep for anything but a stage.
func tagOf(stage models.Stage) int { return slices.Index(models.Stages, stage) + 1 }

// withoutTopic drops an opening that only names the aim: "Add dark mode. Design it, then build it."
func (r *request) withoutTopic(steps []step) []step {
	builds := func(s step) bool { return s.stage == models.Implement }
	at := slices.IndexFunc(steps, func(s step) bool { return !builds(s) })
	if at <= 0 || tagOf(steps[at].stage) > tagOf(models.Implement) || !slices.ContainsFunc(steps[at:], builds) {
		return steps
	}
	if topic, next := r.clauses[steps[0].clause], r.clauses[steps[at].clause]; topic.item || topic.ordered || next.ordered && !next.first {
		return steps
	}
	return steps[at:]
}

// reorder follows "before deploying, …", "… after testing it" and "but first …".
func (r *request) reorder(steps []step) []step {
	for i := 1; i < len(steps); i++ {
		previous, c := &r.clauses[steps[i-1].clause], &r.clauses[steps[i].clause]
		sameSentence := previous.sentence == c.sentence
		if sameSentence && (previous.later && previous.joint == opening || c.joint == after) || c.first && !previous.first && !c.item && r.mayPrecede(steps, i) {
			steps[i-1], steps[i] = steps[i], steps[i-1]
			i++
		}
	}
	return steps
}

// mayPrecede reports whether "first" can mean before the previous step: "ship it, but test it first".
func (r *request) mayPrecede(steps []step, i int) bool {
	previous, stage := steps[i-1].stage, steps[i].stage
	if stage == models.Implement {
		return previous == models.Release // in "audit it, and fix the worst first", it ranks the fixes
	}
	return tagOf(stage) < tagOf(previous) || previous == models.Implement && stage == models.Verify
}
