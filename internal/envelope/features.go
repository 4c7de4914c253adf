package envelope

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/envelope/phrase"
	"github.com/signalbox-mcp/signalbox/models"
)

// features are the names that weights.tsv knows a text by. A word or a pair of words stands for itself, "@" starts
// a word list, "~", "^" and "$" mark a clause's opening, verb and end, "%" a trait, and "%=" what a pattern concluded.
type features []string

func (f *features) add(parts ...string) { *f = append(*f, strings.Join(parts, "")) }

func (f *features) addIf(has bool, name string) {
	if has {
		*f = append(*f, name)
	}
}

// distinct lets each feature count once, however often a text repeats it.
func (f features) distinct() []string {
	slices.Sort(f)
	return slices.Compact(f)
}

// addTerms adds the terms at a token of a clause under a mark.
func (r *request) addTerms(f *features, mark string, at int, c *clause) {
	from := len(*f)
	*f = r.text.AppendTerms(*f, at, c.End)
	for i := from; mark != "" && i < len(*f); i++ {
		(*f)[i] = mark + (*f)[i]
	}
}

// clauseWords is how many tokens of a clause are weighed. What it asks for shows early.
const clauseWords = 24

// clauseFeatures describes a clause by its words, its pattern and its place among its neighbours.
// A clause with no words of its own has no features.
func (r *request) clauseFeatures(i int) []string {
	c := &r.clauses[i]
	if c.Head == c.End || r.text.IsPaste(c.Head) && c.Head+1 == c.End {
		return nil
	}
	f := features{"%clause"}
	for at := c.Head; at < min(c.End, c.Head+clauseWords, c.negatedFrom+1); at++ {
		r.addTerms(&f, "", at, c)
	}
	r.addTerms(&f, "^", c.Head, c)
	r.addTerms(&f, "$", c.End-1, c)
	if c.Start < c.Head {
		r.addTerms(&f, "~", c.Start, c)
	}

	f.add("%=", c.pattern())
	f.add("%=", string(c.stage))
	if r.asks(i) {
		f.add("%=asks ", string(c.stage))
	} else {
		f.add("%=idle")
	}
	f.add("%joint ", string(c.joint))
	f.add("%size ", strconv.Itoa(bits.Len(uint(c.End-c.Head))))
	f.addIf(i == 0, "%opening")
	f.addIf(i == len(r.clauses)-1, "%closing")
	f.addIf(c.item, "%item")
	f.addIf(c.ordered, "%ordered")
	f.addIf(c.first, "%first")
	f.addIf(c.addressed, "%addressed")
	f.addIf(c.additional, "%additional")
	f.addIf(c.wished, "%wished")
	f.addIf(c.subordinate, "%subordinate")
	f.addIf(c.described, "%described")
	f.addIf(c.describing, "%describing")
	f.addIf(c.locating, "%locating")
	f.addIf(c.negated(), "%negated")
	if previous := r.neighbour(i, -1); previous != nil {
		f.add("%after ", previous.pattern())
	}
	if i+1 < len(r.clauses) {
		next := &r.clauses[i+1]
		f.add("%before ", next.pattern())
		f.add("%before joint ", string(next.joint))
		f.addIf(next.ordered, "%before ordered")
	}
	return f.distinct()
}

// pattern is the heading of stages.txt that the clause matched.
func (c *clause) pattern() string {
	if c.verb.Section == nil {
		return "unknown"
	}
	return c.verb.Name + " " + strings.Join(c.verb.Options, " ")
}

// turnFeatures describes the step before a clause, and whether an order word leads on from it.
func turnFeatures(last int, ordered bool) []string {
	name := "start"
	if last != noStep {
		name = string(models.Stages[last-1])
	}
	if ordered {
		return []string{"%from " + name, "%on from " + name}
	}
	return []string{"%from " + name}
}

// requestWords is how many tokens of a request are weighed, so that a long text cannot add up to an answer. Cues count anywhere.
const requestWords = 120

// requestFeatures describes a whole request by its words, less those that it negates, and by its cues.
func (r *request) requestFeatures(goal, status cues) []string {
	f := features{"%request"}
	for i := range r.clauses {
		c := &r.clauses[i]
		for at := c.Start; at < min(c.End, c.negatedFrom+2, requestWords) && !c.muted; at++ {
			r.addTerms(&f, "", at, c)
		}
		if i == 0 && c.Head < c.End {
			r.addTerms(&f, "^", c.Head, c)
		}
		f.addIf(c.questioned, "%asks whether done")
		f.addIf(r.asks(i), "%asks "+string(c.stage))
	}
	f = f.distinct()
	f.addCount("%kinds of goal word ", kindsOfGoalWord(f), 4)
	f.addCount("%=goal cues ", goal.total()/2, 4)
	f.addCount("%=status cues ", status.total()/2, 3)
	for _, c := range slices.Concat(goal, status) {
		f.addIf(c.weight() != 0, "%="+c.Name+" "+c.Options[0])
	}
	f.addCount("%tokens ", bits.Len(uint(r.text.Len())), 9)
	f.addIf(r.isQuestion(), "%question")
	f.addIf(!r.givesOrders(), "%no order")
	if goal.total() > 0 {
		// Asking about long work, or for a plan of it, is not long work.
		f.add("%cued ", string(r.likelyStage()))
		f.addIf(r.isQuestion(), "%cued question")
	}
	f.addIf(!slices.ContainsFunc(r.mentions, func(m phrase.Match) bool { return !isHint(m) }), "%no domain")
	return f.distinct()
}

// addCount adds a feature for each number up to n, so that more of a thing builds on less of it.
func (f *features) addCount(name string, n, most int) {
	for i := range min(n, most) {
		f.add(name, strconv.Itoa(i+1))
	}
}

// layerFeatures describes how a request speaks of its layers: as work on each, or as the setting of one piece of work.
func (r *request) layerFeatures(layers []layer) []string {
	f := features{"%layers"}
	for i, l := range layers {
		c := &r.clauses[l.clause]
		f.add("%layer ", l.Name)
		f.add("%layer in ", c.pattern())
		f.addIf(len(l.Options) == 0, "%layer named "+strconv.Itoa(min(i, 1)))
		f.addIf(l.Start <= c.Head+1, "%layer opens clause "+strconv.Itoa(min(i, 1)))
		f.addIf(i > 0 && l.clause == layers[0].clause, "%layers in one clause")
		f.addIf(i > 0 && l.clause > layers[i-1].clause, "%layer after joint "+string(c.joint))
		for at := c.Start; at < min(c.End, c.Start+clauseWords); at++ {
			r.addTerms(&f, "", at, c)
		}
	}
	f.addIf(r.isQuestion(), "%question")
	return f.distinct()
}
