package envelope

import (
	"slices"

	"github.com/signalbox-mcp/signalbox/models"
)

// step is a clause that asks for a stage of work.
type step struct {
	clause int
	stage  models.Stage
}

// steps lists the work that the request asks for, in the order in which it is to be done.
func (r *request) steps() []step {
	var steps []step
	seen := map[models.Stage]bool{}
	for i := range r.clauses {
		c := &r.clauses[i]
		if c.force >= bare && c.negated() {
			r.note("negated-"+string(c.stage), c.Start, c.End)
		}
		if (seen[models.Implement] || seen[models.Release]) && c.has("gauge") {
			c.stage = models.Verify
		}
		if r.asks(i) && r.standsAlone(i, steps, seen) {
			steps, seen[c.stage] = append(steps, step{i, c.stage}), true
		}
	}
	steps = r.reorder(r.withoutTopic(r.withoutSymptoms(steps)))
	return r.withImplied(steps)
}

// asks reports whether a clause tells the agent to do its stage.
func (r *request) asks(i int) bool {
	c := &r.clauses[i]
	if c.force <= implied || c.negated() || c.muted || c.questioned || c.described {
		return false
	}
	next := r.neighbour(i, 1)
	switch {
	case c.subordinate:
		return r.hasMainClause(i)
	case next != nil && next.joint == colon && c.End-c.Head == 1:
		return c.item || c.ordered // a label, as in "test: fix the flake"
	case c.force >= plain && r.amongNouns(i):
		return false
	case c.force == weak && c.stage == models.Verify && i > 0 && c.has("gauge"):
		return c.ordered || c.item || c.addressed || c.joint != opening && c.joint != colon
	case c.force == weak:
		return c.ordered || c.item && c.stage != models.Implement || r.leadsOn(i)
	case c.force == bare:
		return r.namesWork(i)
	}
	return true
}

// amongNouns reports whether a would-be verb is one of a list of things, as in "Figma, Sketch and Penpot".
func (r *request) amongNouns(i int) bool {
	c, previous, next := &r.clauses[i], r.neighbour(i, -1), r.neighbour(i, 1)
	listed := func(c *clause) bool { return c != nil && (c.joint == and || c.joint == comma || c.joint == plus) }
	isNoun := func(c *clause) bool { return c.verb.Section == nil && c.Head < c.End && !c.ordered && !c.negated() }
	switch {
	case c.ordered || c.addressed:
		return false
	case c.has("nounlike") && listed(c):
		return true
	}
	return c.End-c.Start == 1 && (listed(next) && isNoun(next) && (next.End-next.Start <= 2 || previous == nil) ||
		listed(c) && isNoun(previous) && previous.End-previous.Start <= 2 && listed(previous))
}

// neighbour is the clause at an offset in the same sentence.
func (r *request) neighbour(i, offset int) *clause {
	if j := i + offset; j >= 0 && j < len(r.clauses) && r.clauses[j].sentence == r.clauses[i].sentence {
		return &r.clauses[j]
	}
	return nil
}

// clauseReach is how many clauses away an order word or a main clause may stand.
const clauseReach = 3

// leadsOn reports whether the next thing asked for comes with an order word.
func (r *request) leadsOn(i int) bool {
	for _, c := range r.clauses[i+1 : min(len(r.clauses), i+1+clauseReach)] {
		if c.force >= weak && !c.negated() {
			// Reading is a step of its own when a design or a document comes of it.
			studies := r.clauses[i].stage == models.Investigate && c.force >= weak && (c.stage == models.Design || c.stage == models.Document && r.clauses[i].sentence == c.sentence)
			studies = studies || c.stage == models.Implement && c.force >= firm && r.clauses[i].has("enquiry")
			return (c.ordered && !c.first || studies) && !c.described
		}
	}
	return false
}

// hasMainClause tells "after upgrading, run the tests" from "it crashes after upgrading".
func (r *request) hasMainClause(i int) bool {
	main := r.neighbour(i, 1)
	if joint := r.clauses[i].joint; joint == before || joint == after {
		main = r.neighbour(i, -1)
	}
	if r.clauses[i].later && r.clauses[i].stage == models.Release && r.clauses[i].End-r.clauses[i].Head == 1 {
		return false // "check it before merging" leaves the merge to someone else
	}
	if main != nil && main.force == silent && main.End-main.Head <= clauseReach {
		main = r.neighbour(i, 2)
	}
	return main != nil && main.force >= weak && !main.negated() && !main.described
}

// namesWork reports whether a noun without a verb is one of the things to do.
func (r *request) namesWork(i int) bool {
	c, previous := &r.clauses[i], r.neighbour(i, -1)
	switch {
	case c.item || c.ordered || c.addressed || c.additional || c.joint == plus && (previous == nil || !previous.locating):
		return true
	case previous == nil:
		return r.leadsOn(i) || i > 0 && r.clauses[i-1].force >= bare && r.neighbour(i, 1) != nil && r.neighbour(i, 1).force >= bare
	}
	next := r.neighbour(i, 1)
	inList := previous.force == bare || next != nil && next.force == bare
	// Tests and documents are asked for by name; "a recommendation" or "the release" is more often a topic.
	byName := c.stage == models.Verify || c.stage == models.Document
	return c.joint != colon && !previous.locating && (inList || byName && previous.force > bare)
}

// standsAlone tells a new step from a detail of the step before it.
func (r *request) standsAlone(i int, steps []step, seen map[models.Stage]bool) bool {
	c := &r.clauses[i]
	if len(steps) == 0 {
		return true
	}
	last := steps[len(steps)-1]
	sameSentence := r.clauses[last.clause].sentence == c.sentence
	switch {
	case c.stage == last.stage:
		return true
	case sameSentence && (last.stage == models.Document || last.stage == models.Design) && !c.ordered && r.colonBetween(last.clause, i):
		return false // the contents of the document
	case c.subordinate && seen[c.stage], last.stage == models.Design && c.has("same"):
		return false
	case c.stage == models.Investigate && c.force < firm && last.stage != models.Clarify:
		return c.first || c.ordered && last.stage != models.Implement && last.stage != models.Review && last.stage != models.Verify
	case c.stage == models.Investigate && last.stage == models.Review, c.stage == models.Review && last.stage == models.Investigate:
		return c.ordered
	case c.stage == models.Verify && (last.stage == models.Review || last.stage == models.Investigate) && c.force < firm:
		return c.ordered || c.joint == and && i > 0 && r.clauses[i-1].ordered
	case c.stage != models.Implement || c.force >= firm && (sameSentence || !seen[c.stage]):
		return true
	case last.stage == models.Investigate || last.stage == models.Clarify:
		return !c.has("wish") || c.ordered
	case c.has("guess") && !c.ordered && !c.item && c.joint != and:
		return false
	case c.ordered:
		return c.force != weak || last.stage == models.Design || last.stage == models.Review
	case c.item:
		return r.clauses[last.clause].item
	}
	// What follows "write tests" tells how to write them; what follows "run the tests" acts on the result.
	ran := last.stage == models.Verify && r.clauses[last.clause].force == firm
	return !seen[c.stage] && (last.stage == models.Review || sameSentence && (last.stage == models.Design || ran) && c.joint != colon)
}

func (r *request) colonBetween(from, to int) bool {
	return slices.ContainsFunc(r.clauses[from+1:min(to, from+clauseReach)+1], func(c clause) bool { return c.joint == colon })
}

// withoutSymptoms drops what comes before the first enquiry with no order word
// between them: in "deploy to staging, blank page, find out why" only the last is asked for.
func (r *request) withoutSymptoms(steps []step) []step {
	at := slices.IndexFunc(steps, func(s step) bool { return s.stage == models.Investigate })
	if at <= 0 {
		return steps
	}
	if c := r.clauses[steps[at].clause]; c.ordered || c.item || c.joint == and || c.joint == plus {
		return steps
	}
	told := func(s step) bool {
		c := r.clauses[s.clause]
		return s.stage != models.Clarify && !c.addressed && !c.ordered && (c.force < firm || c.subordinate || c.verb.Start != c.Head)
	}
	return slices.Concat(slices.DeleteFunc(slices.Clone(steps[:at]), told), steps[at:])
}

// withoutTopic drops an opening that only names the aim: "Add dark mode. Design it, then build it."
func (r *request) withoutTopic(steps []step) []step {
	builds := func(s step) bool { return s.stage == models.Implement }
	at := slices.IndexFunc(steps, func(s step) bool { return !builds(s) })
	if at <= 0 || !preparatory(steps[at].stage) {
		return steps
	}
	topic, next := r.clauses[steps[0].clause], r.clauses[steps[at].clause]
	sequenced := topic.item || topic.ordered || next.ordered && !next.first
	if !sequenced && (slices.ContainsFunc(steps[at:], builds) || topic.wished || topic.has("wish")) {
		return steps[at:]
	}
	return steps
}

func preparatory(stage models.Stage) bool {
	return stage == models.Clarify || stage == models.Investigate || stage == models.Design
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
	return slices.Index(models.Stages, stage) < slices.Index(models.Stages, previous) || previous == models.Implement && stage == models.Verify
}

// withImplied adds the stage that an opening wish or question asks for without a verb.
func (r *request) withImplied(steps []step) []step {
	if len(steps) == 0 {
		return nil
	}
	first := r.clauses[steps[0].clause]
	// An opening such as "it should list the orders" is the topic when the steps include building it.
	builds := slices.ContainsFunc(steps, func(s step) bool { return s.stage == models.Implement })
	follows := first.ordered && !first.first || first.joint == plus || first.joint == and || first.additional
	afterwards := first.stage == models.Verify || first.stage == models.Document || first.stage == models.Release
	for i, c := range r.clauses[:steps[0].clause] {
		switch {
		case c.negated() || c.muted || c.subordinate:
		case c.stage == models.Investigate && c.force == implied && first.stage == models.Implement && (first.ordered || c.has("cause") && first.force >= firm):
			return slices.Insert(steps, 0, step{i, c.stage})
		case !builds && afterwards && c.stage == models.Implement && c.force != silent && (follows || c.force == weak && !c.described && c.verb.Start == c.Head):
			return slices.Insert(steps, 0, step{i, c.stage})
		case !builds && afterwards && c.verb.Section == nil && c.Head < c.End && !c.ordered &&
			(c.item && first.item || first.additional || (first.joint == then || first.joint == plus) && c.sentence == first.sentence):
			return slices.Insert(steps, 0, step{i, models.Implement})
		}
	}
	return steps
}
