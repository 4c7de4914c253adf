// Package words cuts English and Chinese text into comparable terms. Its vocabulary is in the data folder.
package words

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Kind says how much a word tells about a subject.
type Kind uint8

// The kinds of word.
const (
	Everyday Kind = iota // common in every field
	Craft                // common in all software work
	Language             // a programming language
	Fragment             // two characters of a script without spaces, which may not be a word at all
	Topic                // any other
)

// Word is one word of a text.
type Word struct {
	// Text is the word as written.
	Text string
	// Term is the form under which it is compared: a stem, or the English for a Chinese word.
	Term string
	// Also holds its other forms: an identifier's parts, or further translations.
	Also []string
	Kind Kind
	// Follows is true when no punctuation parts it from the word before.
	Follows bool
}

// Reader cuts text into words. It remembers the stems that it has made, so use one for many texts, from one goroutine.
type Reader struct {
	lexicon *lexicon
	known   map[string]Word
	words   []Word
	follows bool
}

// NewReader returns a Reader.
func NewReader() *Reader { return &Reader{lexicon: loadLexicon(), known: map[string]Word{}} }

// maxWordBytes keeps hashes and encoded blobs out.
const maxWordBytes = 48

// Read returns the words of text without its stop words. The slice is valid until the next call.
func (r *Reader) Read(text string) []Word {
	r.words, r.follows = r.words[:0], false
	if text = norm.NFKC.String(text); strings.ContainsAny(text, "+#") || strings.Contains(text, ".NET") {
		text = symbolNames(text)
	}
	for text != "" {
		first, size := utf8.DecodeRuneInString(text)
		switch {
		case first == ' ':
		case unspaced(first):
			size = span(text, unspaced)
			r.readUnspaced(text[:size])
		case spaced(first):
			if size = span(text, spaced); size <= maxWordBytes {
				r.add(r.english(text[:size]))
			}
		case strings.ContainsRune(",;:!?()[]{}|\n、。", first), strings.HasPrefix(text, ". "):
			r.follows = false
		}
		text = text[size:]
	}
	return r.words
}

func (r *Reader) add(word Word) {
	if word.Term != "" {
		word.Follows, r.follows = r.follows, true
		r.words = append(r.words, word)
	}
}

// english is the Word for a run of letters and digits. A stop word has no Term.
func (r *Reader) english(text string) Word {
	word, ok := r.known[text]
	if ok {
		return word
	}
	// The copy lets go of the whole text, which may be large.
	word.Text = strings.Clone(text)
	lower := strings.ToLower(word.Text)
	if text == "Go" {
		lower = "golang"
	} else if acronym, plural := strings.CutSuffix(text, "s"); plural && isAcronym(acronym) {
		lower = lower[:len(lower)-1]
	}
	if !r.lexicon.stop[lower] {
		word.Term = r.lexicon.term(lower)
		word.Kind = r.lexicon.kind(word.Term)
		if len(lower) == 1 || span(lower, unicode.IsDigit) == len(lower) {
			word.Kind = Everyday
		}
		for _, part := range identifierParts(word.Text) {
			if part = strings.ToLower(part); len(part) > 1 && !r.lexicon.stop[part] {
				word.Also = append(word.Also, r.lexicon.term(part))
			}
		}
	}
	r.known[word.Text] = word
	return word
}

// identifierParts splits parseHTTPHeader and dotnet10, and gives nothing for a plain word.
func identifierParts(text string) []string {
	var parts []string
	start := 0
	for i := 1; i < len(text); i++ {
		before, at := text[i-1], text[i]
		// The last capital of an acronym starts the next word, unless all that follows is a plural's s.
		endsAcronym := isUpper(before) && isUpper(at) && i+2 < len(text) && isLower(text[i+1])
		if isLower(before) && (isUpper(at) || at >= '0' && at <= '9') || endsAcronym {
			parts, start = append(parts, text[start:i]), i
		}
	}
	if start == 0 {
		return nil
	}
	return append(parts, text[start:])
}

// isAcronym is true of CPU and pdf, whose plurals the stemmer leaves alone.
func isAcronym(text string) bool {
	return len(text) > 1 && span(text, unicode.IsUpper) == len(text) || len(text) > 2 && !strings.ContainsAny(strings.ToLower(text), "aeiouy")
}

func isUpper(b byte) bool { return b >= 'A' && b <= 'Z' }
func isLower(b byte) bool { return b >= 'a' && b <= 'z' }

// symbolNames spells out the names whose punctuation matters.
var symbolNames = strings.NewReplacer("C++", "cpp ", "c++", "cpp ", "C#", "csharp ", "c#", "csharp ", ".NET", " dotnet ").Replace

// unspaced is true of the scripts whose words are not reliably parted by spaces.
func unspaced(r rune) bool {
	return r >= 0x0E00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hangul, unicode.Hiragana, unicode.Katakana, unicode.Thai))
}

func spaced(r rune) bool {
	if r < utf8.RuneSelf {
		return isLower(byte(r)) || isUpper(byte(r)) || r >= '0' && r <= '9'
	}
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) && !unspaced(r)
}

// span is the length in bytes of the longest start of text whose characters all pass.
func span(text string, pass func(rune) bool) int {
	for i, r := range text {
		if !pass(r) {
			return i
		}
	}
	return len(text)
}
