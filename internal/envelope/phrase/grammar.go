// Package phrase finds word patterns in English and Chinese text. The patterns
// live in data files, whose syntax docs/analyzer.md describes.
package phrase

import (
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// class numbers a set of phrases: a named word list, or the alternatives of one pattern element.
type class uint16

// Grammar is a compiled vocabulary. It is safe for concurrent use.
type Grammar struct {
	phrases map[string]phraseInfo
	members []member
	named   map[string]class
	// includes lists the named classes that each class takes in.
	includes [][]class
	// names holds each class's name, which is empty for the alternatives of an element.
	names   []string
	defined map[string]bool
	sets    map[string]*Rules
	// boundary holds the words that a noun-phrase gap cannot cross.
	boundary class
}

type phraseInfo struct {
	// member is the head of a linked list in Grammar.members; 0 ends it.
	member int32
	// continues says that a longer phrase starts with this one.
	continues bool
}

type member struct {
	next   int32
	class  class
	plural bool
}

// Section is the heading above a rule: a name and any further words.
type Section struct {
	Name    string
	Options []string
}

// Rules is the patterns of one file, in the order written.
type Rules struct {
	grammar *Grammar
	rules   []rule
	// first holds, for each class, the head of a linked list in starts: the
	// rules that can start with that class, in order. 0 ends a list.
	first  []uint16
	starts []start
}

type start struct {
	rule, next uint16
	onlyAtHead bool
}

type rule struct {
	section  *Section
	elements []element
}

type operator uint8

const (
	required operator = iota
	optional
	ahead
	notAhead
	notBehind
	atHead
	gap
	nounGap
)

type element struct {
	op    operator
	class class
	// orEnd lets the element match the end of a clause.
	orEnd bool
	width uint8
}

// Compile reads every .txt file of a folder. Each gives the Rules of its name.
func Compile(files fs.FS, folder string) (*Grammar, error) {
	g := &Grammar{
		phrases: make(map[string]phraseInfo, 7000), members: make([]member, 1, 16000), includes: make([][]class, 0, 2048),
		named: map[string]class{}, defined: map[string]bool{}, sets: map[string]*Rules{},
	}
	g.boundary = g.classNamed("@boundary")
	entries, err := fs.ReadDir(files, folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		data, err := fs.ReadFile(files, folder+"/"+entry.Name())
		if err != nil {
			return nil, err
		}
		if err := g.compileFile(strings.TrimSuffix(entry.Name(), ".txt"), string(data)); err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
	}
	for name := range g.named {
		if !g.defined[name] {
			return nil, fmt.Errorf("the word list %s is used but never defined", name)
		}
	}
	g.flatten()
	for _, set := range g.sets {
		set.index()
	}
	return g, nil
}

// Has reports whether the file has a section with that name.
func (r *Rules) Has(name string) bool {
	return slices.ContainsFunc(r.rules, func(each rule) bool { return each.section.Name == name })
}

// Rules returns the patterns of the file with that name.
func (g *Grammar) Rules(name string) *Rules { return g.sets[name] }

func (g *Grammar) compileFile(name, content string) error {
	set := &Rules{grammar: g}
	g.sets[name] = set
	var section *Section
	var list class
	inList, nouns, number := false, false, 0
	for line := range strings.Lines(content) {
		number++
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line == "%nouns":
			nouns = true
		case strings.HasPrefix(line, "[@"):
			listName := strings.Trim(line, "[]")
			list, inList, g.defined[listName] = g.classNamed(listName), true, true
		case line[0] == '[' && len(line) > 2:
			words := strings.Split(strings.Trim(line, "[]"), " ")
			section, inList = &Section{Name: words[0], Options: words[1:]}, false
		case inList:
			g.addAll(list, line, ", ", nouns)
		case section == nil:
			return fmt.Errorf("line %d stands under no heading", number)
		case strings.Contains(line, ", "):
			phrases := g.newClass()
			g.addAll(phrases, line, ", ", nouns)
			set.rules = append(set.rules, rule{section, []element{{class: phrases}}})
		default:
			elements, err := g.compilePattern(line)
			if err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
			set.rules = append(set.rules, rule{section, elements})
		}
	}
	return nil
}

func (g *Grammar) compilePattern(line string) ([]element, error) {
	elements := make([]element, 0, strings.Count(line, " ")+1)
	anchored := false
	for word := range strings.SplitSeq(line, " ") {
		var e element
		switch {
		case word == "":
			continue
		case word == "^":
			e.op = atHead
		case word[0] == '~' || strings.HasPrefix(word, ".."):
			width, err := strconv.ParseUint(strings.TrimLeft(word, "~."), 10, 6)
			if err != nil {
				return nil, fmt.Errorf("the gap %q needs a width below 64", word)
			}
			if e.op, e.width = gap, uint8(width); word[0] == '~' {
				e.op = nounGap
			}
		default:
			e = g.compileWords(word)
		}
		if !anchored && (e.op == optional || e.op == gap || e.op == nounGap) {
			break
		}
		anchored = anchored || e.op == required
		elements = append(elements, e)
	}
	if !anchored {
		return nil, fmt.Errorf("the pattern %q must start with a required word", line)
	}
	return elements, nil
}

func (g *Grammar) compileWords(words string) element {
	var e element
	switch {
	case words[0] == '=':
		e.op, words = ahead, words[1:]
	case words[0] == '!':
		e.op, words = notAhead, words[1:]
	case words[0] == '-':
		e.op, words = notBehind, words[1:]
	case words[len(words)-1] == '?':
		e.op, words = optional, words[:len(words)-1]
	}
	if e.orEnd = strings.Contains(words, "$"); e.orEnd {
		words = strings.Trim(strings.Replace(words, "$", "", 1), "|")
	}
	if strings.HasPrefix(words, "@") && !strings.Contains(words, "|") {
		e.class = g.classNamed(words)
		return e
	}
	e.class = g.newClass()
	g.addAll(e.class, strings.ReplaceAll(words, "_", " "), "|", false)
	return e
}

func (g *Grammar) newClass() class {
	g.includes, g.names = append(g.includes, nil), append(g.names, "")
	return class(len(g.includes) - 1)
}

func (g *Grammar) classNamed(name string) class {
	c, ok := g.named[name]
	if !ok {
		c = g.newClass()
		g.named[name], g.names[c] = c, name
	}
	return c
}

func (g *Grammar) addAll(c class, phrases, separator string, nouns bool) {
	for phrase := range strings.SplitSeq(phrases, separator) {
		if strings.HasPrefix(phrase, "@") {
			included := g.classNamed(phrase)
			g.includes[c] = append(g.includes[c], included)
		} else if phrase != "" {
			phrase, plural := strings.CutSuffix(phrase, "+")
			g.add(c, phrase, plural || nouns)
		}
	}
}

func (g *Grammar) add(c class, phrase string, plural bool) {
	info, known := g.phrases[phrase]
	g.members = append(g.members, member{next: info.member, class: c, plural: plural})
	info.member = int32(len(g.members) - 1)
	g.phrases[phrase] = info
	// Marking each shorter start lets a lookup stop as soon as no phrase can follow.
	for !known {
		if phrase = withoutLastToken(phrase); phrase == "" {
			return
		}
		if info, known = g.phrases[phrase]; !info.continues {
			info.continues = true
			g.phrases[phrase] = info
		}
	}
}

func withoutLastToken(phrase string) string {
	end := len(phrase)
	if phrase[end-1] >= utf8.RuneSelf {
		return phrase[:max(0, end-hanBytes)]
	}
	for end > 0 && phrase[end-1] < utf8.RuneSelf && phrase[end-1] != ' ' {
		end--
	}
	return strings.TrimSuffix(phrase[:end], " ")
}

// flatten makes each class list itself and everything that it takes in, however indirectly.
func (g *Grammar) flatten() {
	var all []class
	flat := make([][]class, len(g.includes))
	for c := range g.includes {
		from := len(all)
		all = append(all, class(c))
		for i := from; i < len(all); i++ {
			for _, included := range g.includes[all[i]] {
				if !slices.Contains(all[from:], included) {
					all = append(all, included)
				}
			}
		}
		flat[c] = all[from:]
	}
	g.includes = flat
}

func (r *Rules) index() {
	r.first, r.starts = make([]uint16, len(r.grammar.includes)), make([]start, 1, 2*len(r.rules)+1)
	for i, rule := range slices.Backward(r.rules) {
		opener := rule.elements[slices.IndexFunc(rule.elements, func(e element) bool { return e.op == required })]
		for _, c := range r.grammar.includes[opener.class] {
			r.starts = append(r.starts, start{rule: uint16(i), next: r.first[c], onlyAtHead: rule.elements[0].op == atHead})
			r.first[c] = uint16(len(r.starts) - 1)
		}
	}
}
