package checklist

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/signalbox-mcp/signalbox/models"
)

const (
	maxLines = 200_000
	// maxMargin bounds the indentation and markers before a line's text, since
	// the Markdown parser's cost grows with the square of the nesting.
	maxMargin     = 100
	maxTitleBytes = 120
)

var (
	margin   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:\s*(?:>|[-*+]\s|\d+[.)]\s))+`) })
	checkbox = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\[\s?([xX✓✔~/-]?)\s?\]\*?(?:\s+|$|\b|(\p{Han}))|([☑✅])\x{fe0f}?\s*|☐\s*)`)
	})
	frontMatter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\A--- *\n[\w-]+:.*\n(?:.+\n){0,100}?--- *\n`) })
	// looseMarker is a list marker that people type and Markdown does not know.
	looseMarker = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\s*)(?:(\d+)(?:[、．）]\s*|\.(\p{Han}))|[•・●]\s*|[-*]?(\[[ xX]\]))`)
	})
)

// outline collects a document's tasks under their headings.
type outline struct {
	source     []byte
	lineStarts []int
	checkboxes bool
	title      string
	titleNode  ast.Node
	// headings holds the open heading of each level.
	headings [7]string
	sections map[*task][]string
	lists    int
	tasks    []*task
}

func readOutline(markdown string) (string, []*task, error) {
	o := outline{sections: map[*task][]string{}}
	if err := o.load(markdown); err != nil {
		return "", nil, err
	}
	// Tasks keep their inline Markdown, so only blocks are parsed.
	document := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...)).Parse(text.NewReader(o.source))
	o.checkboxes = o.holdsCheckbox(document)
	o.findTitle(document)
	if err := o.walk(document, nil); err != nil {
		return "", nil, err
	}
	o.nameMilestones()
	return o.title, o.tasks, nil
}

// load keeps the document line for line, without front matter and with standard list markers.
func (o *outline) load(markdown string) error {
	if strings.Count(markdown, "\n") > maxLines {
		return models.Refuse(models.LimitExceeded, "the task list has more than %d lines", maxLines).Try("Split it into several goals.")
	}
	front := frontMatter().FindString(markdown)
	fenced := false
	for line := range strings.Lines(strings.Repeat("\n", strings.Count(front, "\n")) + markdown[len(front):]) {
		o.lineStarts = append(o.lineStarts, len(o.source))
		head := models.Head(line, 4*maxMargin)
		if strings.HasPrefix(strings.TrimSpace(head), "```") {
			fenced = !fenced
		}
		if m := looseMarker().FindStringSubmatch(head); m != nil && !fenced {
			marker := "- "
			if m[2] != "" {
				marker = m[2] + ". "
			}
			line = m[1] + marker + m[3] + m[4] + line[len(m[0]):]
		}
		if len(margin().FindString(head)) > maxMargin {
			return models.Refuse(models.LimitExceeded, "line %d is nested too deeply", len(o.lineStarts)).Try("Flatten the list.")
		}
		o.source = append(o.source, line...)
	}
	return nil
}

// findTitle takes the opening heading unless it has peers, which makes it the first milestone.
func (o *outline) findTitle(document ast.Node) {
	var first *ast.Heading
	for node := document.FirstChild(); node != nil; node = node.NextSibling() {
		heading, isHeading := node.(*ast.Heading)
		switch {
		case node.Kind() == ast.KindList && first == nil, isHeading && first != nil && heading.Level <= first.Level:
			return
		case isHeading && first == nil:
			first = heading
		case node.Kind() == ast.KindParagraph && first == nil && o.title == "":
			o.title = plain(o.firstLine(node))
		}
	}
	if first != nil && (first.Level == 1 || o.title == "" && hasSubheading(first)) {
		o.title, o.titleNode = plain(o.firstLine(first)), first
	}
}

func hasSubheading(heading ast.Node) bool {
	for node := heading.NextSibling(); node != nil; node = node.NextSibling() {
		if node.Kind() == ast.KindHeading {
			return true
		}
	}
	return false
}

func (o *outline) walk(container ast.Node, parent *task) error {
	for node := container.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Heading:
			if node != o.titleNode && container.Kind() == ast.KindDocument {
				clear(o.headings[node.Level:])
				o.headings[node.Level] = plain(o.firstLine(node))
			}
		case *ast.List:
			if err := o.readList(node, parent); err != nil {
				return err
			}
		case *ast.Blockquote:
			if o.checkboxes {
				if err := o.walk(node, parent); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (o *outline) readList(list *ast.List, parent *task) error {
	o.lists++
	id := o.lists
	for item, position := list.FirstChild(), list.Start; item != nil; item, position = item.NextSibling(), position+1 {
		owner := parent
		if o.isTask(item) {
			if len(o.tasks) == models.MaxWorkItems {
				return models.Refuse(models.LimitExceeded, "the task list has more than %d items", models.MaxWorkItems).Try("Split it into several goals.")
			}
			if t := o.readTask(item); t.Objective != "" {
				t.parent, t.list = parent, id
				if list.IsOrdered() {
					t.number = o.writtenNumber(item, position)
				}
				o.tasks, owner = append(o.tasks, t), t
				o.sections[t] = slices.DeleteFunc(slices.Clone(o.headings[:]), func(h string) bool { return h == "" })
			}
		}
		if o.checkboxes {
			if err := o.walk(item, owner); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *outline) isTask(item ast.Node) bool {
	if o.checkboxes {
		return o.isCheckbox(item)
	}
	return item.HasChildren() && item.FirstChild().Lines().Len() > 0
}

func (o *outline) isCheckbox(node ast.Node) bool {
	if node.Kind() != ast.KindListItem || !node.HasChildren() {
		return false
	}
	return checkbox().MatchString(o.firstLine(node.FirstChild()))
}

func (o *outline) holdsCheckbox(node ast.Node) bool {
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		if o.isCheckbox(child) || o.holdsCheckbox(child) {
			return true
		}
	}
	return false
}

func (o *outline) firstLine(node ast.Node) string {
	if node.Lines().Len() == 0 {
		return ""
	}
	line := node.Lines().At(0)
	return strings.TrimSpace(string(line.Value(o.source)))
}

// lineOf is the number, from 1, of the line on which an item's text starts.
func (o *outline) lineOf(item ast.Node) int {
	line, _ := slices.BinarySearch(o.lineStarts, item.FirstChild().Lines().At(0).Start+1)
	return line
}

// nameMilestones uses a task's nearest heading, with the ones above it where
// that alone would join two sections, such as the "Tests" of two releases.
func (o *outline) nameMilestones() {
	paths, shared := map[string]string{}, map[string]bool{}
	for _, t := range o.tasks {
		if section := o.sections[t]; len(section) > 0 {
			path := strings.Join(section, " / ")
			t.Milestone = section[len(section)-1]
			if seen, ok := paths[t.Milestone]; ok && seen != path {
				shared[t.Milestone] = true
			}
			paths[t.Milestone] = path
		}
	}
	for _, t := range o.tasks {
		if shared[t.Milestone] {
			t.Milestone = strings.Join(o.sections[t], " / ")
		}
	}
}

// plain is a heading without its emphasis and closing colon.
func plain(heading string) string {
	heading = strings.NewReplacer("**", "", "`", "").Replace(heading)
	return models.Line(strings.TrimRight(heading, ":： "), maxTitleBytes)
}
