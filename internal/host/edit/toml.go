package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// TOML is a document whose tables are edited line by line.
type TOML struct {
	text, newline string
	statements    []statement
}

// statement is a table header or an assignment, with the full key that it defines.
type statement struct {
	key    []string
	header bool
	// nameEnd is where the key, as it is written, ends.
	start, nameEnd, end int
}

// ParseTOML reads a document.
func ParseTOML(text string) (*TOML, error) {
	d := &TOML{newline: newlineOf(text)}
	return d, d.load(text)
}

func (d *TOML) load(text string) error {
	if err := toml.Unmarshal([]byte(text), &struct{}{}); err != nil {
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := at.Position()
			err = fmt.Errorf("line %d: %w", line, err)
		}
		return fmt.Errorf("it is not valid TOML: %w", err)
	}
	d.text, d.statements = text, nil
	var parser unstable.Parser
	var table []string
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		node := parser.Expression()
		s := statement{header: node.Kind != unstable.KeyValue, start: int(node.Raw.Offset), end: int(node.Raw.Offset + node.Raw.Length)}
		for parts := node.Key(); parts.Next(); {
			s.key, s.nameEnd = append(s.key, string(parts.Node().Data)), int(parts.Node().Raw.Offset+parts.Node().Raw.Length)
		}
		if s.header {
			table, s.start = s.key, strings.LastIndexByte(text[:s.nameEnd], '\n')+1
			s.end = len(text) - len(strings.TrimLeft(strings.TrimLeft(text[s.nameEnd:], " \t"), "]"))
		} else {
			s.key = slices.Concat(table, s.key)
		}
		d.statements = append(d.statements, s)
	}
	return parser.Error()
}

func (d *TOML) String() string { return d.text }

// Set assigns a value, given as TOML, to a bare key in a table. A table that is missing goes at the end.
func (d *TOML) Set(value string, path ...string) error {
	table, key := path[:len(path)-1], path[len(path)-1]
	if err := d.refuseInline(table); err != nil {
		return err
	}
	var last *statement
	for i, s := range d.statements {
		switch {
		case !s.header && slices.Equal(s.key, path):
			return d.load(d.text[:s.nameEnd] + " = " + value + d.text[s.end:])
		case s.header && slices.Equal(s.key, table), !s.header && i > 0 && last == &d.statements[i-1]:
			last = &d.statements[i]
		}
	}
	line := d.newline + key + " = " + value
	if last != nil {
		at := d.lineEnd(last.end)
		return d.load(d.text[:at] + line + d.text[at:])
	}
	text := d.text
	if text != "" {
		text += d.newline
	}
	return d.load(text + "[" + strings.Join(table, ".") + "]" + line + d.newline)
}

// Remove deletes a table and those below it. Comments on lines of their own stay.
func (d *TOML) Remove(table ...string) error {
	if err := d.refuseInline(table[:len(table)-1]); err != nil {
		return err
	}
	text := d.text
	for _, s := range slices.Backward(d.statements) {
		if !within(s.key, table) {
			continue
		}
		before := text[:strings.LastIndexByte(text[:s.start], '\n')+1]
		_, after, _ := strings.Cut(text[s.end:], "\n")
		// The line end that Set put before the header.
		if s.header && (after == "" || strings.HasSuffix(before, "\n"+d.newline) && strings.HasPrefix(after, d.newline)) {
			before = strings.TrimSuffix(before, d.newline)
		}
		text = before + after
	}
	return d.load(text)
}

func (d *TOML) refuseInline(table []string) error {
	for _, s := range d.statements {
		if !s.header && within(table, s.key) {
			name := strings.Join(s.key, ".")
			return fmt.Errorf("%s is written inline, and only [%s] tables can be edited", name, name)
		}
	}
	return nil
}

func (d *TOML) lineEnd(offset int) int {
	if i := strings.IndexAny(d.text[offset:], "\r\n"); i >= 0 {
		return offset + i
	}
	return len(d.text)
}

func within(key, table []string) bool {
	return len(key) >= len(table) && slices.Equal(key[:len(table)], table)
}
