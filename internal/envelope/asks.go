package envelope

import "github.com/signalbox-mcp/signalbox/models"

// asks is the patterns' opinion of whether a clause tells the agent to do its stage. The weights take it as a feature.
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
