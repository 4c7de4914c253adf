package phrase

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// manyFrom is the count from which a number of things suggests more than one sitting.
const manyFrom = 20

// startsDotName tells ".env" from the end of a sentence by the blank before it.
func (s *scanner) startsDotName(rest string) bool {
	before, _ := utf8.DecodeLastRuneInString(s.source[:s.at])
	return len(rest) > 1 && rest[0] == '.' && rest[1] < utf8.RuneSelf && isWordRune(rune(rest[1])) && (s.at == 0 || before == ' ' || isHan(before))
}

// startsName reports whether a sigil opens a name, as in "#31", "@bot", "--json" or "/api".
func startsName(rest string) bool {
	name := strings.TrimPrefix(rest, "-")
	if len(name) < 2 || !strings.ContainsRune("#@-_$/", rune(name[0])) && !strings.HasPrefix(name, "./") {
		return false
	}
	next, _ := utf8.DecodeRuneInString(name[1:])
	return isWordRune(next) || name[0] == '.'
}

// wordLength takes in the marks that join the parts of a word, a path or a call.
func wordLength(rest string) int {
	_, end := utf8.DecodeRuneInString(rest)
	for end < len(rest) {
		r, size := utf8.DecodeRuneInString(rest[end:])
		if isWordRune(r) || r == '_' {
			end += size
			continue
		}
		for _, joint := range []string{"://", "::", "/.", "--", "()", "++"} {
			if strings.HasPrefix(rest[end:], joint) {
				r, size = '/', len(joint)
			}
		}
		next, _ := utf8.DecodeRuneInString(rest[end+size:])
		switch {
		case isWordRune(next) && strings.ContainsRune(`.-/\'’=@`, r):
			end += size
		case r == '/':
			return end + size
		default:
			return end
		}
	}
	return end
}

func (s *scanner) word(rest string) {
	size := wordLength(rest)
	word := strings.ToLower(rest[:size])
	if strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf || r == '\'' }) {
		word = withoutApostrophes(width.Narrow.String(word))
	}
	if first, second, _ := strings.Cut(word, "/"); len(word) == size && s.knows(strings.TrimSuffix(first, "s")) && s.knows(strings.TrimSuffix(second, "s")) {
		s.emit(len(first), first, "") // "tests/docs" is two words and no path
		s.punctuation("/", '/', 1)
		return
	}
	shape := wordShape(word)
	if shape == "<inflected>" && takesGerund(s.previous) {
		word = s.baseForm(word)
	}
	if word != "" && word[0] != '-' {
		word = strings.ReplaceAll(word, "-", " ")
	}
	s.emit(size, word, shape)
}

// withoutApostrophes reads "what's" as "whats", and "repo's" as "repo" so that it is no plural.
func withoutApostrophes(word string) string {
	word = strings.ReplaceAll(word, "’", "'")
	if owner, ok := strings.CutSuffix(word, "'s"); ok && !slices.Contains(contracted, owner) {
		return owner
	}
	return strings.ReplaceAll(word, "'", "")
}

var contracted = []string{"it", "that", "there", "here", "let", "what", "whatever", "where", "how", "who", "today"}

func (s *scanner) knows(word string) bool {
	_, known := s.grammar.phrases[word]
	return known && word != ""
}

func takesGerund(word string) bool {
	switch word {
	case "by", "after", "before", "mind", "start", "try", "finish", "help", "then", "about":
		return true
	}
	return false
}

// baseForm turns "figuring" into "figure" when the vocabulary knows that word.
func (s *scanner) baseForm(word string) string {
	if stem, ok := strings.CutSuffix(word, "ing"); ok && len(stem) > 2 {
		for _, base := range []string{stem + "e", stem, stem[:len(stem)-1]} {
			if s.knows(base) && (len(base) >= len(stem) || base[len(base)-1] == stem[len(stem)-1]) {
				return base
			}
		}
	}
	return word
}

func wordShape(word string) string {
	const digits = "0123456789"
	if strings.Trim(word, "abcdefghijklmnopqrstuvwxyz-") == "" && !strings.HasPrefix(word, "-") && !strings.ContainsAny(word, "./_") {
		for _, ending := range []string{"s", "ed", "ing", "ly"} {
			if strings.HasSuffix(word, ending) && !strings.HasSuffix(word, "ss") && !strings.HasSuffix(word, "eed") {
				return "<inflected>"
			}
		}
		return "<word>"
	}
	if strings.Trim(word, digits) == "" {
		switch n, _ := strconv.Atoi(word); {
		case n >= manyFrom:
			return "<many>"
		case n >= 2:
			return "<few>"
		}
		return "<one>"
	}
	prefix, number, _ := strings.Cut(word, "-")
	switch bare := strings.TrimPrefix(word, "v"); {
	case word[0] == '@':
		return "<mention>"
	case word[0] == '#' && strings.Trim(word[1:], digits) == "", len(prefix) > 1 && number != "" && strings.Trim(number, digits) == "" && prefix[0] > '9':
		return "<issue>"
	case bare != "" && bare[0] <= '9' && bare[0] >= '0' && strings.Trim(bare, digits+".x") == "":
		return "<version>"
	}
	return nameShape(word)
}

// nameShape tells documents and tests from other files, commands and identifiers.
func nameShape(name string) string {
	switch path.Ext(name) {
	case ".md", ".mdx", ".rst", ".adoc":
		return "<docfile>"
	}
	if strings.HasPrefix(name, "docs/") || strings.HasPrefix(name, "doc/") {
		return "<docfile>"
	}
	for _, mark := range []string{"test_", "_test", ".test.", ".spec.", "_spec", "tests/", " test", "pytest", "jest", "rspec", " check", " lint", "e2e"} {
		if strings.Contains(name, mark) && !strings.Contains(name, ": ") {
			return "<testfile>"
		}
	}
	return "<name>"
}
