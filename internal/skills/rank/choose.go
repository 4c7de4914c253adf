package rank

import (
	"cmp"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/models"
)

// Match is a member of a pool, judged for a query.
type Match struct {
	// Member is its place among the pool's members.
	Member int
	Score  float64
	Fits   bool
	// Words are the query's words that decided, the weightiest first.
	Words []string
}

const (
	// A skill for the phase's stage has its score multiplied by onStage, and one that is ruled out by ruledOut.
	onStage  = 1.5
	ruledOut = 0.6
	// An alternative and a support score at least these shares of the primary.
	closeShare   = 0.85
	supportShare = 0.4

	// shortlist is how many of the best scores are judged in full.
	shortlist       = 24
	maxAlternatives = 2
	maxWords        = 6
)

// Rank lists the best matches first. A member that shares no word with the query is left out.
func (p *Pool) Rank(q Query, limit int) []Match {
	r := read(q)
	matches := p.judge(r, max(limit, shortlist))
	return p.explain(r, matches[:min(max(limit, 0), len(matches))])
}

// Choose picks a primary and its companions. The primary is nil when nothing fits.
func (p *Pool) Choose(q Query) (primary *Match, support, alternatives []Match) {
	r := read(q)
	fitting := slices.DeleteFunc(p.judge(r, shortlist), func(m Match) bool { return !m.Fits })
	if len(fitting) == 0 {
		return nil, nil, nil
	}
	primary = &p.explain(r, fitting[:1])[0]
	covered := p.subjects(r, primary.Member, inHead)
	leastSupport := supportShare * primary.Score
	if r.isPhase && !r.hasSubject {
		leastSupport *= contextWeight
	}
	for _, match := range fitting[1:] {
		// A support is named after a subject of this phase that the skills chosen so far leave out.
		adds := slices.ContainsFunc(p.subjects(r, match.Member, inName), func(c *clue) bool {
			return (c.origin == fromText || !r.hasSubject) && !slices.Contains(covered, c)
		})
		switch {
		case adds && len(support) < models.MaxSupports && match.Score >= leastSupport:
			support = append(support, match)
			covered = append(covered, p.subjects(r, match.Member, inHead)...)
		case match.Score >= closeShare*primary.Score && len(alternatives) < maxAlternatives:
			alternatives = append(alternatives, match)
		}
	}
	return primary, p.explain(r, support), p.explain(r, alternatives)
}

// judge gives the best matches, at most limit, without their words.
func (p *Pool) judge(r *request, limit int) []Match {
	var matches []Match
	var least float64
	byScore := func(a, b Match) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.Member-b.Member) }
	keepBest := func() {
		if slices.SortFunc(matches, byScore); len(matches) > limit {
			matches, least = matches[:limit], matches[limit-1].Score
		}
	}
	for slot, score := range p.scores(r) {
		switch profile := p.profile(slot); {
		case r.isOffStage(profile):
			score *= ruledOut
		case r.isPhase && profile.Stages&r.stage != 0:
			score *= onStage
		}
		if score > least {
			if matches = append(matches, Match{Member: slot, Score: score}); len(matches)/2 > limit {
				keepBest()
			}
		}
	}
	keepBest()
	for i := range matches {
		if r.isExcluded(p.profile(matches[i].Member)) {
			matches[i].Score *= ruledOut
		}
	}
	keepBest()
	p.markFits(r, matches)
	return matches
}

// markFits sets Fits, and moves the first match that fits to the front.
func (p *Pool) markFits(r *request, matches []Match) {
	// Among many skills some lesser one nearly always fits by chance, so a request stands or falls with its best.
	bestFailed, anyFits := false, false
	for i := range matches {
		match, profile := matches[i], p.profile(matches[i].Member)
		if r.isOffStage(profile) || r.isExcluded(profile) || bestFailed && !p.isAskedFor(r, match.Member) {
			continue
		}
		match.Fits = p.fits(r, match.Member)
		matches[i] = match
		if !anyFits {
			anyFits, bestFailed = match.Fits, bestFailed || !match.Fits && !r.isPhase
			if match.Fits {
				copy(matches[1:], matches[:i])
				matches[0] = match
			}
		}
	}
}

func (p *Pool) explain(r *request, matches []Match) []Match {
	type reason struct {
		word  string
		worth float64
	}
	for i := range matches {
		var reasons []reason
		for j := range r.clues {
			if c := &r.clues[j]; !c.pair {
				if _, _, worth := p.use(c, matches[i].Member); worth > 0 {
					reasons = append(reasons, reason{c.word.Text, worth * c.weight})
				}
			}
		}
		slices.SortStableFunc(reasons, func(a, b reason) int { return cmp.Compare(b.worth, a.worth) })
		for _, reason := range reasons[:min(len(reasons), maxWords)] {
			listed := slices.ContainsFunc(matches[i].Words, func(word string) bool { return strings.EqualFold(word, reason.word) })
			if reason.worth >= reasons[0].worth/10 && !listed {
				matches[i].Words = append(matches[i].Words, reason.word)
			}
		}
	}
	return matches
}

// Order sorts all the members, best first. Equals keep their order.
func (p *Pool) Order(q Query) []int {
	var order []int
	for _, match := range p.judge(read(q), len(p.members)) {
		order = append(order, match.Member)
	}
	for member := range p.members {
		if !slices.Contains(order, member) {
			order = append(order, member)
		}
	}
	return order
}
