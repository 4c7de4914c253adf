package checklist

import (
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
)

// readTask reads a list item with everything under it but its sub-tasks.
func (o *outline) readTask(item ast.Node) *task {
	t := &task{line: o.lineOf(item)}
	var body strings.Builder
	o.readBlocks(t, item, "", &body)
	t.Objective = strings.TrimSpace(body.String())
	return t
}

func (o *outline) readBlocks(t *task, container ast.Node, indent string, body *strings.Builder) {
	for node := container.FirstChild(); node != nil; node = node.NextSibling() {
		switch node.Kind() {
		case ast.KindListItem:
			if !o.isCheckbox(node) {
				o.readBlocks(t, node, indent+"  ", body)
			}
		case ast.KindFencedCodeBlock, ast.KindCodeBlock:
			body.WriteString("```\n" + strings.TrimRight(string(node.Lines().Value(o.source)), "\n") + "\n```\n")
		case ast.KindParagraph, ast.KindTextBlock, ast.KindHeading:
			o.readParagraph(t, node, indent, body)
		default:
			o.readBlocks(t, node, indent, body)
		}
	}
}

func (o *outline) readParagraph(t *task, paragraph ast.Node, indent string, body *strings.Builder) {
	lines := strings.Split(strings.TrimSpace(string(paragraph.Lines().Value(o.source))), "\n")
	opensItem := paragraph.PreviousSibling() == nil && paragraph.Parent().Kind() == ast.KindListItem
	for i := 0; i < len(lines); i++ {
		line, prefix := strings.TrimSpace(lines[i]), indent
		opens := i == 0 && opensItem
		// A note in brackets may be wrapped onto the next line.
		if i+1 < len(lines) && strings.LastIndexByte(line, '(') > strings.LastIndexByte(line, ')') {
			i++
			line += " " + strings.TrimSpace(lines[i])
		}
		if opens && indent == "" {
			line = t.readTitle(line)
		} else {
			line = t.takeNotes(line, true)
		}
		if opens && indent != "" {
			prefix = indent[2:] + "- "
		}
		if line != "" {
			body.WriteString(prefix + line + "\n")
		}
	}
}

// readTitle reads a task's first line and returns what stays in its objective.
func (t *task) readTitle(line string) string {
	if m := checkbox().FindStringSubmatch(line); m != nil {
		t.Done = m[3] != "" || strings.ContainsAny(m[1], "xX✓✔")
		line = m[2] + line[len(m[0]):]
	}
	line = t.takeNotes(line, false)
	t.label, t.title = cutLabel(line)
	return line
}

// writtenNumber is the number that the author typed. In a list whose items all
// say "1.", it is the number that a reader sees.
func (o *outline) writtenNumber(item ast.Node, position int) string {
	typed := func(item ast.Node) string {
		if item == nil || !o.isTask(item) {
			return ""
		}
		marker := o.source[o.lineStarts[o.lineOf(item)-1]:item.FirstChild().Lines().At(0).Start]
		return strings.Trim(string(marker), " \t>-*+.)")
	}
	if number := typed(item); number != "" && number != typed(item.PreviousSibling()) {
		return number
	}
	return strconv.Itoa(position)
}
