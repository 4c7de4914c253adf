package phrase

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// maxQuoteBytes bounds the search for a closing quote, which keeps scanning linear.
	maxQuoteBytes = 400
	// wrapColumn is the least width at which people and editors wrap prose.
	wrapColumn = 60
	// colourCode starts the marks that come along with text copied from a terminal.
	colourCode = "\x1b["
)

// scanner turns source into tokens and their folded text: lower case, Simplified,
// with one space between Latin words and none beside a Han character.
type scanner struct {
	grammar   *Grammar
	source    string
	at        int
	lineStart int
	tokens    []Token
	folded    strings.Builder
	opens     Opening
	afterHan  bool
	previous  string
}

func (s *scanner) scan() {
	s.startLine()
	for s.at < len(s.source) {
		rest := s.source[s.at:]
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case r == '\n' || r == '\r':
			s.endLine()
		case strings.HasPrefix(rest, colourCode):
			s.at = len(s.source) - len(strings.TrimPrefix(strings.TrimLeft(rest[len(colourCode):], "0123456789;"), "m"))
		case isHan(r):
			s.emit(size, simplify(rest[:size]), "<han>")
		case s.enumerator(rest), s.masked(rest, r, size):
		case isWordRune(r), startsName(rest), s.startsDotName(rest):
			s.word(rest)
		default:
			s.punctuation(rest, r, size)
		}
	}
}

func (s *scanner) emit(size int, folded, shape string) {
	han := shape == "<han>"
	if !han && !s.afterHan {
		s.folded.WriteByte(' ')
	}
	from := s.folded.Len()
	s.folded.WriteString(folded)
	s.tokens = append(s.tokens, Token{Start: s.at, End: s.at + size, Opens: s.opens, from: int32(from), to: int32(s.folded.Len()), shape: shape})
	s.at, s.opens, s.afterHan, s.previous = s.at+size, Nothing, han, folded
}

func (s *scanner) endLine() {
	width := s.at - s.lineStart
	if strings.HasPrefix(s.source[s.at:], "\r\n") {
		s.at++
	}
	s.at++
	next := strings.TrimLeft(s.source[s.at:], " \t")
	wrapped := width >= wrapColumn && !s.afterHan && s.previous != ":" && next != "" && next[0] >= 'a' && next[0] <= 'z'
	if !wrapped {
		s.opens = Line
	}
	s.startLine()
}

// startLine steps over a line's marker, or over the whole line when it asks for nothing.
func (s *scanner) startLine() {
	s.lineStart = s.at
	line := s.source[s.at:]
	if end := strings.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	marker, ticked := listMarker(line)
	alone := len(s.tokens) == 0 && strings.TrimSpace(s.source[s.at+len(line):]) == ""
	switch {
	case ticked:
		s.at += len(line)
	case marker > 0:
		s.at, s.opens = s.at+marker, Item
	case !alone && pasted(line):
		s.opens = Line
		s.emit(len(line), "<paste>", "")
		s.opens = Line
	}
}

// enumerator steps over "2)", "(2)" or "②" inside a line.
func (s *scanner) enumerator(rest string) bool {
	before, _ := utf8.DecodeLastRuneInString(s.source[:s.at])
	if before == '(' || before == '（' || isWordRune(before) || before == '#' || before == '.' {
		return false
	}
	size := inlineNumber(rest)
	// "step 2. Then" ends a sentence; a list's "2. " follows punctuation or another item.
	if size == 0 || rest[size-1] == ' ' && !s.inList(rest[0]) {
		return false
	}
	s.at, s.opens = s.at+size, Item
	return true
}

func (s *scanner) inList(digit byte) bool {
	if len(s.tokens) == 0 || s.opens != Nothing || s.tokens[len(s.tokens)-1].Punctuation {
		return true
	}
	return digit > '1' && strings.Contains(s.source[max(s.lineStart, s.at-maxQuoteBytes):s.at], string(digit-1)+". ")
}

// masked turns code, comments and quotations into one token, so that their words ask for nothing.
func (s *scanner) masked(rest string, r rune, size int) bool {
	for _, block := range [][2]string{{"```", "```"}, {"~~~", "~~~"}, {"<!--", "-->"}} {
		if body, ok := strings.CutPrefix(rest, block[0]); ok {
			_, after, _ := strings.Cut(body, block[1])
			s.emit(len(rest)-len(after), "<paste>", "")
			return true
		}
	}
	closer := closingQuote(r)
	if closer == "" {
		return false
	}
	body, after, closed := strings.Cut(rest[size:min(len(rest), maxQuoteBytes)], closer)
	length := size + len(body) + len(closer)
	next, _ := utf8.DecodeRuneInString(after)
	apostrophe := (r == '\'' || r == '‘') && isWordRune(next)
	wholeRequest := len(s.tokens) == 0 && r != '`' && strings.TrimSpace(rest[min(length, len(rest)):]) == ""
	if !closed || apostrophe || wholeRequest || strings.Contains(body, "\n") {
		return false
	}
	if r == '`' {
		s.emit(length, "<code>", nameShape(strings.ToLower(body)))
	} else {
		s.emit(length, "<quote>", "<name>")
	}
	return true
}

func closingQuote(r rune) string {
	switch r {
	case '`', '"', '\'':
		return string(r)
	case '“':
		return "”"
	case '‘':
		return "’"
	case '「':
		return "」"
	case '『':
		return "』"
	case '《':
		return "》"
	}
	return ""
}

func (s *scanner) punctuation(rest string, r rune, size int) {
	mark := ""
	switch r {
	case '.', '。', '!', '！', '…':
		s.at, s.opens = s.at+size, max(s.opens, Sentence)
		return
	case '?', '？':
		mark = "<question>"
	case ',', '，':
		mark = "<comma>"
	case '、', '/':
		mark = "<slash>"
	case ';', '；', '|':
		mark = ";"
	case ':', '：':
		mark = ":"
	case '(', '（':
		mark = "("
	case ')', '）':
		mark = ")"
	case '+', '＋', '&':
		mark = "&"
	case '→', '⇒', '➜', '>':
		mark = "<arrow>"
	case '-', '=', '—', '–':
		if strings.HasPrefix(rest[size:], ">") {
			mark, size = "<arrow>", size+1
		} else if r != '=' {
			mark = "<dash>"
		}
	case '】':
		mark = ":"
	}
	if mark == "" || mark == s.previous || s.opens != Nothing {
		s.at += size
		return
	}
	s.emit(size, mark, "")
	s.tokens[len(s.tokens)-1].Punctuation = true
	if mark == "<question>" {
		s.opens = Sentence
	}
}

func isWordRune(r rune) bool {
	return !isHan(r) && (unicode.IsLetter(r) || unicode.IsDigit(r))
}
