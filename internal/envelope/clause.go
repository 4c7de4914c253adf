package envelope

import (
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/envelope/phrase"
	"github.com/signalbox-mcp/signalbox/models"
)

// joint is how a clause is tied to the one before it. The values are the headings of joints.txt.
type joint string

const (
	opening joint = ""
	comma   joint = "comma"
	and     joint = "and"
	plus    joint = "plus"
	then    joint = "then"
	colon   joint = "colon"
	stop    joint = "stop"
	aside   joint = "aside"
	resume  joint = "resume"
	before  joint = "before"
	after   joint = "after"
	// done closes the clause before it, as 之後 does.
	done joint = "done"
)

// force is how surely a clause's words ask for their stage.
type force int

const (
	// silent clauses state something, or ask for nothing that is a stage.
	silent force = iota
	// implied is a wish or a question: "it should return 404", "why is it slow?".
	implied
	// weak words name a stage only when an order word backs them.
	weak
	// bare is a noun without a verb: "tests", "a changelog entry".
	bare
	plain
	// firm words are seldom a verb of the product: "run the tests".
	firm
	// sure words ask for their stage even inside a description of the product: "write tests for it".
	sure
)

var forces = map[string]force{"implied": implied, "weak": weak, "bare": bare, "plain": plain, "firm": firm, "sure": sure}

// clause is a stretch of a sentence with at most one thing to do.
type clause struct {
	phrase.Span
	sentence int
	joint    joint
	stage    models.Stage
	force    force
	verb     phrase.Match
	// item marks the first clause of a list item, and ordered an order word such as "then".
	item, ordered bool
	// first marks "first" or 先, which can move a clause ahead.
	first bool
	// addressed marks "please" or 幫我: whatever came before, this is said to the agent.
	addressed bool
	// additional marks "too" or 也: something else was asked for before.
	additional bool
	// wished marks "I want to", which may only name the topic.
	wished bool
	// subordinate marks "after fixing it" or 修好之後, and later "before deploying".
	subordinate, later bool
	// negatedFrom is the token from which the clause is negated, or its end.
	negatedFrom int
	// questioned marks "did you fix it and deploy?" or 部署了嗎: it asks whether, and orders nothing.
	questioned bool
	// reported marks "I already found out why": the writer has done it.
	reported bool
	// describing says that what follows is the product's behaviour; described that this clause is.
	describing, described bool
	// chaining marks "so that users can", to which the next verbs may belong.
	chaining bool
	// muting marks a heading such as "Steps to reproduce"; muted the items under it.
	muting, muted bool
	// locating marks "in the code", after which "tests and docs" are places and not work.
	locating bool
}

// has reports whether the heading above the clause's pattern has that option.
func (c *clause) has(option string) bool {
	return c.verb.Section != nil && slices.Contains(c.verb.Options, option)
}

func (c *clause) negated() bool {
	switch c.force {
	case silent:
		return c.negatedFrom < c.End
	case bare:
		return c.negatedFrom < c.verb.End
	}
	return c.negatedFrom <= c.verb.Start
}

func (r *request) readClauses() {
	r.clauses = make([]clause, 0, 2*len(r.sentences)+2)
	var heading clause
	for i, sentence := range r.sentences {
		from := len(r.clauses)
		r.split(i, sentence)
		clauses := r.clauses[from:]
		if len(clauses) == 0 {
			continue
		}
		r.sentences[i].Head = clauses[0].Head
		opens := r.text.Tokens[sentence.Start].Opens
		if opens == phrase.Line {
			heading = clause{}
		}
		clauses[0].item = opens == phrase.Item
		r.spreadMoods(clauses, heading)
		if last := clauses[len(clauses)-1]; !clauses[0].item && !heading.item {
			heading = clause{muting: last.muting, describing: last.describing || last.described || last.chaining}
			heading.describing = heading.describing && r.text.Tokens[sentence.End-1].Punctuation && r.text.Tokens[sentence.End].Opens == phrase.Item
		} else {
			heading.item = true
		}
	}
}

// split cuts a sentence at its joints.
func (r *request) split(index int, sentence phrase.Span) {
	from := len(r.clauses)
	c := clause{sentence: index, Span: phrase.Span{Start: sentence.Start}}
	for at := sentence.Start; at < sentence.End; at++ {
		m, ok := r.joints.First(r.text, at, sentence)
		if !ok {
			continue
		}
		next := joint(m.Name)
		if next == "none" {
			at = m.End - 1
			continue
		}
		if c.End = at; next == done {
			c.End, c.subordinate, next = m.End, true, then
		}
		if c.End > c.Start {
			r.addClause(c)
			c = clause{sentence: index, joint: next}
		} else if next == then || next == before || next == after || next == aside || next == plus {
			c.joint = next
		} else if c.joint == comma && next == and {
			c.joint = plus
		}
		c.ordered = c.ordered || next == then
		c.additional = c.joint == plus && len(r.clauses) == from
		c.later, c.subordinate = c.joint == before, c.joint == before || c.joint == after
		c.Start, at = m.End, m.End-1
	}
	if c.End = sentence.End; c.End > c.Start {
		r.addClause(c)
	}
	if from < len(r.clauses) && r.clauses[from].joint != aside {
		r.clauses[from].joint = opening
	}
}

func (r *request) addClause(c clause) {
	c.negatedFrom = c.End
	for c.Head = c.Start; ; {
		lead, ok := r.leads.Longest(r.text, c.Head, c.Span)
		if !ok || lead.Name == "none" {
			break
		}
		c.ordered = c.ordered || lead.Name == "order" || lead.Name == "first" || lead.Name == "once"
		c.first = c.first || lead.Name == "first"
		c.addressed = c.addressed || lead.Name == "address"
		c.wished = c.wished || lead.Name == "wish"
		c.subordinate = c.subordinate || lead.Name == "once"
		if lead.Name == "also" && c.joint != then {
			c.joint = plus
		}
		c.Head = lead.End
	}
	r.findVerb(&c)
	exempt := 0
	for m := range r.moods.All(r.text, c.Span) {
		if m.Start < exempt {
			continue
		}
		switch m.Name {
		case "none":
			exempt = m.End
		case "negation":
			c.negatedFrom = min(c.negatedFrom, m.Start)
		case "dismissal":
			c.negatedFrom = c.Start - 1
		case "questioning":
			c.questioned = true
		case "reporting":
			c.reported = true
		case "describing":
			c.describing = true
			c.described = c.described || c.force != silent && c.force < sure && m.Start < c.verb.Start
		case "chaining":
			c.chaining = true
		case "muting":
			c.muting = true
		case "locating":
			c.locating = true
		case "first":
			c.first, c.ordered = true, true
		case "additional":
			c.additional = true
		case "order":
			c.ordered = true
		}
	}
	r.clauses = append(r.clauses, c)
}

// findVerb takes the clause's earliest stage pattern. Chinese puts the object
// first, so a mere implementing word away from the head yields to a later, more telling one.
func (r *request) findVerb(c *clause) {
	for m := range r.stages.All(r.text, c.Span) {
		found := forces[m.Options[0]]
		yields := slices.Contains(m.Options, "yields")
		if c.force == silent || found > c.force || found == weak && c.force == weak && c.stage == models.Implement || found >= plain && !yields {
			c.stage, c.force, c.verb = models.Stage(m.Name), found, m
		}
		if !yields && (found >= plain || c.verb.Start == m.Start) {
			return
		}
	}
}

// spreadMoods carries negation and description along a sentence, and from a heading to its list.
func (r *request) spreadMoods(clauses []clause, heading clause) {
	describing, chaining, inAside := heading.describing && (heading.item || clauses[0].item), false, false
	muted := heading.muting && (heading.item || clauses[0].item)
	for i := range clauses {
		c := &clauses[i]
		inAside = c.joint == aside || inAside && c.joint != resume
		describing = describing && !c.addressed && c.joint != stop && c.force < sure
		chaining = chaining && !c.addressed && (!c.ordered || clauses[i-1].described) && c.force < firm && (c.joint == and || c.End-c.Head <= 2 && c.joint != stop)
		c.described = c.described || describing || chaining || inAside && c.force < firm && c.joint != plus && !c.addressed
		aboutProduct := c.force < plain || c.stage == models.Implement || c.described
		chaining = chaining || c.chaining && aboutProduct
		c.muted = muted && !c.addressed
		describing = describing || c.describing && !inAside && aboutProduct
		muted = muted || c.muting
		if i == 0 {
			continue
		}
		previous := &clauses[i-1]
		if previous.force < plain && (previous.Head == previous.End || previous.ordered || previous.subordinate) {
			// "First, …" and "once you know, …" speak for the clause that they introduce.
			c.ordered, c.first = c.ordered || previous.ordered, c.first || previous.first && previous.force == silent
			if previous.Head == previous.End {
				c.addressed, c.item = c.addressed || previous.addressed, previous.item
				if previous.joint == plus {
					c.joint = plus
				}
			}
		}
		listed := c.joint == and || c.joint == comma && (c.force == bare || c.End-c.Head == 1)
		if previous.negated() && (previous.force != silent || previous.negatedFrom <= previous.Head) && listed && !c.ordered && (c.force < firm || previous.force != silent || c.End-c.Head == 1) {
			c.negatedFrom = c.Start - 1
		}
		c.questioned = c.questioned || previous.questioned && (c.joint == and || c.joint == before || c.joint == after) && !c.addressed
		c.locating = c.locating || previous.locating && (c.joint == and || c.joint == comma) && c.force <= bare
	}
	// "Tests and docs can wait" dismisses the tests too.
	for i := len(clauses) - 1; i > 0; i-- {
		if c, previous := clauses[i], &clauses[i-1]; c.negatedFrom < c.Start && c.joint == and && (previous.force == bare || previous.End-previous.Head <= 2 && c.force < plain) {
			previous.negatedFrom = previous.Start - 1
		}
	}
}
