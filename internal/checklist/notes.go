package checklist

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// dependencyNote is the text after "depends on" or its like.
type dependencyNote struct {
	references string
	// certain is false for words that may be prose, as in "drop the code that depends on jQuery".
	certain bool
}

type noteKind int

const (
	dependsNote noteKind = iota
	// orderNote is a word such as "after", which is as often prose as a note.
	orderNote
	scopeNote
	idNote
)

// maxNoteBytes bounds how far a note's end is looked for, which keeps long lines linear.
const maxNoteBytes = 32 << 10

// noteWords lists a longer phrase before the phrases that begin it.
var noteWords = []struct {
	kind  noteKind
	words []string
}{
	{dependsNote, []string{"depends on", "depends upon", "depends-on", "depends_on", "dependson", "depend on", "dependent on",
		"blocked by", "blocked-by", "blocked_by", "blocked on", "依賴於", "依赖于", "相依於", "取決於", "取决于", "依賴", "依赖", "相依"}},
	{orderNote, []string{"dependencies", "dependency", "depends", "deps", "prerequisites", "prerequisite", "after", "needs", "requires",
		"waits for", "waits on", "前置任務", "前置任务", "前置", "需要", "等待"}},
	{scopeNote, []string{"write scopes", "write scope", "write_scopes", "writes", "scopes", "scope", "touches", "files", "寫入", "写入", "範圍", "范围"}},
	{idNote, []string{"id"}},
}

var headingID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\s*\{#([^\s{}]+)\}`) })

// takeNotes records a line's notes and returns the line without the ones that are surely notes.
func (t *task) takeNotes(line string, mayOpenWithNote bool) string {
	if strings.Contains(line, "{#") {
		if m := headingID().FindStringSubmatch(line); m != nil {
			t.declaredID, line = m[1], strings.Replace(line, m[0], "", 1)
		}
	}
	var kept strings.Builder
	from, inCode := 0, false
	for at := 0; at < len(line); at++ {
		if line[at] == '`' {
			inCode = !inCode
		}
		kind, length := noteWordAt(line, at)
		if length == 0 || inCode {
			continue
		}
		n := readNote(line, at, length, kind, mayOpenWithNote)
		if t.record(kind, n) {
			kept.WriteString(line[from:max(from, n.start)])
			from = n.end
		}
		if n.setOff || n.colon || kind == dependsNote {
			at = max(at, n.end-1)
		}
	}
	if from == 0 {
		return line
	}
	return strings.Trim(strings.NewReplacer("()", "", "（）", "").Replace(kept.String()+line[from:]), " ,;，；")
}

func noteWordAt(line string, at int) (noteKind, int) {
	if line[at] < 'A' || !utf8.RuneStart(line[at]) || at > 0 && isLatin(line[at-1]) && isLatin(line[at]) {
		return 0, 0
	}
	for _, group := range noteWords {
		for _, word := range group.words {
			end := at + len(word)
			if line[at]|0x20 != word[0]|0x20 || end > len(line) || !strings.EqualFold(line[at:end], word) {
				continue
			}
			if end == len(line) || !isLatin(word[0]) || !isLatin(line[end]) {
				return group.kind, len(word)
			}
		}
	}
	return 0, 0
}

func isLatin(b byte) bool {
	return b < utf8.RuneSelf && (unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)))
}

// note is a note word with its value; start and end take in its brackets.
type note struct {
	start, end int
	value      string
	// setOff says that a bracket, a dash or the like parts the note from the task's own words.
	setOff, colon, chinese bool
	bracketed              bool
}

func readNote(line string, at, length int, kind noteKind, mayOpenLine bool) note {
	before := strings.TrimRight(line[:at], " \t*_")
	opener, size := utf8.DecodeLastRuneInString(before)
	n := note{start: len(before), chinese: line[at] >= utf8.RuneSelf, bracketed: strings.ContainsRune("([（【", opener)}
	if n.bracketed || strings.ContainsRune("—–-|;,.；，。", opener) {
		n.setOff = true
		n.start = len(strings.TrimRight(before[:len(before)-size], " -—"))
	}
	n.setOff = n.setOff || mayOpenLine && before == ""
	rest := strings.TrimLeft(line[at+length:], " \t*_")
	n.colon = strings.HasPrefix(rest, ":") || strings.HasPrefix(rest, "：")
	if !n.setOff && !n.colon && kind != dependsNote {
		return n
	}
	rest = strings.TrimLeft(rest, ":： \t*")
	length, closer := valueLength(rest)
	n.value = strings.Trim(rest[:length], " \t_.,。，")
	n.end = len(line) - len(rest) + length
	if n.bracketed && closer > 0 {
		n.end += closer
	} else if n.bracketed {
		n.start = len(before) // the bracket goes on, with another note or with prose
	}
	return n
}

// valueLength finds a note's end, and the size of the bracket that closes it.
func valueLength(rest string) (length, closer int) {
	depth := 0
	for i, r := range rest {
		switch {
		case strings.ContainsRune("([（【", r):
			if _, word := noteWordAt(rest, min(i+utf8.RuneLen(r), len(rest)-1)); word > 0 && depth == 0 {
				return i, 0
			}
			depth++
		case strings.ContainsRune(")]）】", r):
			if depth == 0 {
				return i, utf8.RuneLen(r)
			}
			depth--
		case depth > 0 && i < maxNoteBytes:
		case i >= maxNoteBytes, strings.ContainsRune(";；。|—", r), strings.HasPrefix(rest[i:], ". "):
			return i, 0
		case r == ',' || r == '，':
			next := strings.TrimLeft(rest[i+utf8.RuneLen(r):], " ")
			if next == "" {
				break
			}
			if _, word := noteWordAt(next, 0); word > 0 && (strings.HasPrefix(next[word:], ":") || strings.HasPrefix(next[word:], "：")) {
				return i, 0
			}
		}
	}
	return len(rest), 0
}

// record keeps a note and reports whether it is surely one.
func (t *task) record(kind noteKind, n note) bool {
	if n.value == "" {
		return false
	}
	switch kind {
	case idNote:
		if !n.colon || !n.setOff {
			return false
		}
		t.declaredID = strings.Trim(n.value, "`")
		return true
	case scopeNote:
		paths := strings.FieldsFunc(n.value, func(r rune) bool { return strings.ContainsRune(" ,，、`", r) })
		if !n.colon || slices.ContainsFunc(paths, func(p string) bool { return !strings.ContainsAny(p, "/.*") }) && strings.Count(n.value, " ") > strings.Count(n.value, ", ") {
			return false
		}
		t.WriteScopes = append(t.WriteScopes, paths...)
		return true
	case orderNote:
		if n.setOff || n.colon {
			t.notes = append(t.notes, dependencyNote{references: n.value})
		}
		return false
	default:
		// 依賴 is also the noun for a package's dependencies.
		certain := n.colon || n.bracketed || n.setOff && !n.chinese
		t.notes = append(t.notes, dependencyNote{n.value, certain})
		return certain
	}
}
