package phrase

import (
	"iter"
	"slices"
)

// Span is a run of tokens, such as a clause. Head is where a pattern's ^ matches.
type Span struct{ Start, Head, End int }

// Match is a rule found in a text, from token Start up to End.
type Match struct {
	*Section
	Start, End int
	// Rule is the pattern's position in its file.
	Rule int
}

// First returns the first rule of the file that matches at a token.
func (r *Rules) First(t *Text, at int, in Span) (Match, bool) {
	best := Match{Rule: len(r.rules)}
	for i := range r.candidates(t, at, in) {
		if i >= best.Rule {
			continue
		}
		if end := t.match(r.rules[i].elements, at, in); end > at {
			best = Match{r.rules[i].section, at, end, i}
		}
	}
	return best, best.Section != nil
}

// Longest returns the longest match at a token.
func (r *Rules) Longest(t *Text, at int, in Span) (Match, bool) {
	best := Match{End: at}
	for i := range r.candidates(t, at, in) {
		if end := t.match(r.rules[i].elements, at, in); end > best.End || end == best.End && i < best.Rule {
			best = Match{r.rules[i].section, at, end, i}
		}
	}
	return best, best.Section != nil
}

// candidates yields the rules whose first word is at a token.
func (r *Rules) candidates(t *Text, at int, in Span) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, hit := range t.hitsAt(at) {
			for i := r.first[hit.class]; i != 0; i = r.starts[i].next {
				if s := r.starts[i]; (at == in.Head || !s.onlyAtHead) && !yield(int(s.rule)) {
					return
				}
			}
		}
	}
}

// All yields the first rule that matches at each token of a span.
func (r *Rules) All(t *Text, in Span) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		for at := in.Start; at < in.End; at++ {
			if m, ok := r.First(t, at, in); ok && !yield(m) {
				return
			}
		}
	}
}

// Terms yields the longest matches of a span, which do not overlap.
func (r *Rules) Terms(t *Text, in Span) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		for at := in.Start; at < in.End; at++ {
			if m, ok := r.Longest(t, at, in); ok {
				if !yield(m) {
					return
				}
				at = m.End - 1
			}
		}
	}
}

// match returns where the elements end when they match from a token, else -1.
// Gaps have a fixed width, so the cost of a pattern does not grow with the text.
func (t *Text) match(elements []element, at int, in Span) int {
	if len(elements) == 0 {
		return at
	}
	e, rest := elements[0], elements[1:]
	switch e.op {
	case atHead:
		if at != in.Head {
			return -1
		}
	case ahead, notAhead:
		if found := t.startsAt(e.class, at, in) || e.orEnd && t.endsClause(at, in); found != (e.op == ahead) {
			return -1
		}
	case notBehind:
		if t.endsAt(e.class, at) {
			return -1
		}
	case gap, nounGap:
		for last := min(at+int(e.width), in.End); ; at++ {
			if end := t.match(rest, at, in); end >= 0 || at >= last || e.op == nounGap && t.startsAt(t.grammar.boundary, at, in) {
				return end
			}
		}
	default:
		for _, hit := range t.hitsFor(e.class, at) {
			if next := at + int(hit.length); next <= in.End && t.grammar.holds(e.class, hit.class) {
				if end := t.match(rest, next, in); end >= 0 {
					return end
				}
			}
		}
		if e.op == required && (!e.orEnd || !t.endsClause(at, in)) {
			return -1
		}
	}
	return t.match(rest, at, in)
}

func (g *Grammar) holds(outer, inner class) bool { return slices.Contains(g.includes[outer], inner) }

// hitsFor is the phrases at a token, or none when none can be of that class.
func (t *Text) hitsFor(c class, at int) []hit {
	if slices.ContainsFunc(t.grammar.includes[c], t.Tokens[at].classes.mayHold) {
		return t.hitsAt(at)
	}
	return nil
}

func (t *Text) startsAt(c class, at int, in Span) bool {
	for _, hit := range t.hitsFor(c, at) {
		if at+int(hit.length) <= in.End && t.grammar.holds(c, hit.class) {
			return true
		}
	}
	return false
}

func (t *Text) endsAt(c class, at int) bool {
	const longestLookBehind = 4
	for from := at - 1; from >= max(0, at-longestLookBehind) && t.Tokens[from+1].Opens == Nothing; from-- {
		for _, hit := range t.hitsFor(c, from) {
			if from+int(hit.length) == at && t.grammar.holds(c, hit.class) {
				return true
			}
		}
	}
	return false
}

func (t *Text) endsClause(at int, in Span) bool { return at >= in.End || t.Tokens[at].Punctuation }
