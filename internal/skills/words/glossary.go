package words

import (
	"strings"
	"sync"
	"unicode/utf8"
)

// glossary is what the data files say about Chinese and Korean. It is loaded only when a text needs it.
type glossary struct {
	simplified map[rune]rune
	english    map[string]string
	longest    int
}

var loadGlossary = sync.OnceValue(func() *glossary {
	g := &glossary{simplified: make(map[rune]rune, 800), english: make(map[string]string, 1600)}
	for pair := range entries("traditional") {
		forms := []rune(pair)
		g.simplified[forms[0]] = forms[1]
	}
	for _, language := range []string{"chinese", "korean"} {
		for line := range lines(language) {
			foreign, english, _ := strings.Cut(line, ":")
			for word := range strings.FieldsSeq(strings.Map(g.simplify, foreign)) {
				g.english[word] = english
				g.longest = max(g.longest, utf8.RuneCountInString(word))
			}
		}
	}
	return g
})

func (g *glossary) simplify(r rune) rune {
	if simplified, ok := g.simplified[r]; ok {
		return simplified
	}
	return r
}

// readUnspaced takes the glossary's longest word at each point, and overlapping pairs of characters from the rest.
func (r *Reader) readUnspaced(text string) {
	g := loadGlossary()
	written, simple := []rune(text), []rune(strings.Map(g.simplify, text))
	rest := 0
	for at := 0; at < len(simple); {
		size := g.wordAt(simple[at:])
		if size == 0 {
			at++
			continue
		}
		r.addFragments(written[rest:at], simple[rest:at])
		r.add(r.translated(string(written[at:at+size]), string(simple[at:at+size])))
		at += size
		rest = at
	}
	r.addFragments(written[rest:], simple[rest:])
}

// wordAt is the length of the longest known word that starts text, or 0.
func (g *glossary) wordAt(text []rune) int {
	for size := min(g.longest, len(text)); size > 0; size-- {
		if _, ok := g.english[string(text[:size])]; ok {
			return size
		}
	}
	return 0
}

func (r *Reader) translated(written, simple string) Word {
	word, ok := r.known[written]
	if ok {
		return word
	}
	if terms := r.lexicon.terms(loadGlossary().english[simple]); len(terms) > 0 {
		word = Word{Text: written, Term: terms[0], Also: append(terms[1:], simple), Kind: r.lexicon.kind(terms[0])}
	}
	r.known[written] = word
	return word
}

func (r *Reader) addFragments(written, simple []rune) {
	if len(simple) == 1 {
		r.add(Word{Text: string(written), Term: string(simple), Kind: Everyday})
	}
	for i := 2; i <= len(simple); i++ {
		r.add(Word{Text: string(written[i-2 : i]), Term: string(simple[i-2 : i]), Kind: Fragment})
	}
}
