package profile

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// wording is a text prepared for keyword matching. A Latin word is one token
// and so is every other character, which makes Chinese keywords substrings.
// Blanks, hyphens and underscores only separate.
type wording struct {
	folded string
	tokens []string
}

func newWording(text string) wording {
	w := wording{folded: cases.Fold().String(norm.NFKC.String(text))}
	for rest := w.folded; rest != ""; {
		first, size := utf8.DecodeRuneInString(rest)
		if inLatinWord(first) {
			size = len(rest) - len(strings.TrimLeftFunc(rest, inLatinWord))
		}
		if !unicode.IsSpace(first) && first != '-' && first != '_' {
			w.tokens = append(w.tokens, rest[:size])
		}
		rest = rest[size:]
	}
	return w
}

func inLatinWord(r rune) bool { return unicode.IsDigit(r) || unicode.Is(unicode.Latin, r) }

// term is one token of a keyword.
type term struct {
	text, stem string
	// root starts every form of the term. The stem alone would let "production" match "product".
	root string
}

// keyword is a phrase whose terms must appear in a row.
type keyword []term

func newKeyword(text string) keyword {
	var terms keyword
	for _, token := range newWording(text).tokens {
		terms = append(terms, term{text: token, stem: stem(token), root: root(token)})
	}
	return terms
}

func (w wording) has(k keyword) bool {
	if slices.ContainsFunc(k, func(t term) bool { return !strings.Contains(w.folded, t.root) }) {
		return false
	}
	for start := 0; start+len(k) <= len(w.tokens); start++ {
		if slices.EqualFunc(k, w.tokens[start:start+len(k)], term.matches) {
			return true
		}
	}
	return false
}

func (t term) matches(token string) bool {
	if !strings.HasPrefix(token, t.root) {
		return false
	}
	// The stemmer leaves the plurals of abbreviations such as "PRs" alone.
	return token == t.text || (len(t.text) > 1 && token == t.text+"s") || stem(token) == t.stem
}

func stem(word string) string {
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// root is a word without its inflection. Short words stay whole: "ios" is no plural.
func root(word string) string {
	const shortest = 3
	for _, ending := range []string{"ies", "ied", "ing", "es", "ed", "s", "e", "y"} {
		if rest, found := strings.CutSuffix(word, ending); found && len(rest) >= shortest {
			if last := len(rest) - 1; last >= shortest && rest[last] == rest[last-1] {
				return rest[:last]
			}
			return rest
		}
	}
	return word
}
