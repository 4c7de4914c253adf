package phrase

import (
	"slices"
	"strings"
)

// Opening is the largest unit of text that a token starts.
type Opening uint8

// The openings, smallest first.
const (
	Nothing Opening = iota
	Sentence
	Line
	Item
)

// Token is a Latin word, a Han character, a punctuation mark or a masked stretch such as a quotation.
type Token struct {
	// Start and End are byte offsets in the source.
	Start, End  int
	Opens       Opening
	Punctuation bool
	// from and to bound the token in the folded text.
	from, to int32
	// firstHit and lastHit bound the phrases that start here.
	firstHit, lastHit int32
	// shape is a pseudo-word such as "<number>" that patterns can ask for.
	shape   string
	hidden  bool
	classes classFilter
}

// classFilter rules out most classes without a look at a token's phrases.
type classFilter [8]uint64

func (f *classFilter) add(c class) { f[c/64%8] |= 1 << (c % 64) }

func (f *classFilter) mayHold(c class) bool { return f[c/64%8]&(1<<(c%64)) != 0 }

type hit struct {
	class  class
	length uint8
}

// Text is a request as tokens, each with the phrases that start at it.
type Text struct {
	// Tokens ends with an empty token that opens a line.
	Tokens  []Token
	source  string
	folded  string
	grammar *Grammar
	hits    []hit
}

// Read splits a request into tokens and looks up its phrases.
func (g *Grammar) Read(source string) *Text {
	s := scanner{grammar: g, source: source, opens: Line, tokens: make([]Token, 0, len(source)/4+4)}
	s.folded.Grow(len(source) + len(source)/4)
	s.scan()
	t := &Text{source: source, folded: s.folded.String(), grammar: g, hits: make([]hit, 0, 12*len(s.tokens))}
	t.Tokens = append(s.tokens, Token{Start: len(source), End: len(source), Opens: Line})
	for i := range t.Len() {
		t.lookUp(i)
	}
	return t
}

// Len is the number of tokens.
func (t *Text) Len() int { return len(t.Tokens) - 1 }

// Words is the source of the tokens from start up to end.
func (t *Text) Words(start, end int) string {
	return t.source[t.Tokens[start].Start:t.Tokens[end-1].End]
}

// IsPaste reports whether a token stands for pasted code or a log.
func (t *Text) IsPaste(at int) bool { return t.folded[t.Tokens[at].from:t.Tokens[at].to] == "<paste>" }

// Hide keeps patterns from matching these tokens, except inside a gap.
func (t *Text) Hide(start, end int) {
	for i := start; i < end; i++ {
		t.Tokens[i].lastHit, t.Tokens[i].hidden = t.Tokens[i].firstHit, true
	}
}

// AppendTerms adds what stands at a token: its folded word, its shape, the pair that it
// makes with the next token before end, and the name of each word list that starts there.
func (t *Text) AppendTerms(terms []string, at, end int) []string {
	token := &t.Tokens[at]
	if token.hidden {
		return terms
	}
	terms = append(terms, t.folded[token.from:token.to])
	if token.shape != "" {
		terms = append(terms, token.shape)
	}
	if next := &t.Tokens[at+1]; at+1 < end && !next.hidden {
		terms = append(terms, t.folded[token.from:next.to])
	}
	for _, hit := range t.hitsAt(at) {
		if name := t.grammar.names[hit.class]; name != "" {
			terms = append(terms, name)
		}
	}
	return terms
}

// lookUp records the phrases that start at a token, longest first.
func (t *Text) lookUp(at int) {
	token := &t.Tokens[at]
	token.firstHit = int32(len(t.hits))
	if token.shape != "" {
		t.record(token.shape, 1, false)
	}
	for end := at; end < t.Len() && (end == at || t.Tokens[end].Opens == Nothing); end++ {
		phrase, length := t.folded[token.from:t.Tokens[end].to], end-at+1
		if singular, ok := strings.CutSuffix(phrase, "s"); ok {
			t.record(singular, length, true)
		}
		if !t.record(phrase, length, false) {
			break
		}
	}
	token.lastHit = int32(len(t.hits))
	slices.Reverse(t.hits[token.firstHit:])
	for _, hit := range t.hitsAt(at) {
		token.classes.add(hit.class)
	}
}

// record notes a phrase's classes and reports whether a longer phrase may follow.
func (t *Text) record(phrase string, length int, onlyPlurals bool) bool {
	info := t.grammar.phrases[phrase]
	for i := info.member; i != 0; i = t.grammar.members[i].next {
		if m := t.grammar.members[i]; m.plural || !onlyPlurals {
			t.hits = append(t.hits, hit{m.class, uint8(length)})
		}
	}
	return info.continues
}

func (t *Text) hitsAt(at int) []hit { return t.hits[t.Tokens[at].firstHit:t.Tokens[at].lastHit] }

// Unreachable lists the phrases that no text is ever folded to, such as those
// with capitals, hyphens or Traditional characters.
func (g *Grammar) Unreachable() []string {
	var phrases []string
	for phrase, info := range g.phrases {
		if info.member == 0 || strings.ContainsAny(phrase, "<&:;()") {
			continue
		}
		if strings.TrimSpace(g.Read(phrase).folded) != phrase {
			phrases = append(phrases, phrase)
		}
	}
	slices.Sort(phrases)
	return phrases
}
