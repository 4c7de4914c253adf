package phrase

import (
	"path"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// manyFrom is the count from which a number of things suggests more than one sitting.
const manyFrom = 20

// startsName reports whether a sigil opens a name, as in "#31", "@bot", "--json", ".env" or "/api".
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
		word = strings.NewReplacer("'", "", "’", "").Replace(width.Narrow.String(word))
	}
	// "tests/docs" is two words, and "fix it.Then" lacks a space.
	if joint := strings.IndexAny(word, "/."); joint > 0 && len(word) == size && s.twoWords(rest[:size], word, joint) {
		s.emit(joint, word[:joint], "")
		s.punctuation(rest[joint:], rune(word[joint]), 1)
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

func (s *scanner) twoWords(written, word string, joint int) bool {
	second := word[joint+1:]
	if word[joint] == '.' && (len(second) < 3 || written[joint+1] == second[0]) || s.knows(word) {
		return false
	}
	return s.knows(word[:joint]) && (s.knows(second) || s.knows(strings.TrimSuffix(second, "s")))
}

func (s *scanner) knows(word string) bool {
	_, known := s.grammar.phrases[word]
	return known && word != ""
}

func takesGerund(word string) bool {
	switch word {
	case "by", "after", "before", "mind", "start", "try", "finish", "help", "then", "on", "about", "to":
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
			if strings.HasSuffix(word, ending) && !strings.HasSuffix(word, "ss") {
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
		if strings.Contains(name, mark) {
			return "<testfile>"
		}
	}
	return "<name>"
}
