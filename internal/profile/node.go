package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/signalbox-mcp/signalbox/models"
)

// maxProblems keeps the work on a thoroughly broken file small.
const maxProblems = 20

// document is a JSON text and the problems found in it so far.
type document struct {
	text     string
	problems []Issue
}

// node is a JSON value that knows its line and its field's name. Reading it as
// the wrong type records a problem and gives a zero value, so one pass finds them all.
type node struct {
	doc   *document
	field string
	// value is nil for a field that is missing, which its object has already reported.
	value *hujson.Value
}

func (d *document) root() node {
	if err, broken := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(d.text), new(json.RawMessage))); broken {
		d.report(ContractError, max(int(err.Offset)-1, 0), "", "not valid JSON: "+err.Error())
		return node{doc: d}
	}
	value, err := hujson.Parse([]byte(d.text))
	if err != nil {
		d.report(ContractError, 0, "", err.Error())
		return node{doc: d}
	}
	return node{doc: d, value: &value}
}

func (d *document) report(code IssueCode, offset int, field, message string) {
	if len(d.problems) < maxProblems {
		line := 1 + strings.Count(d.text[:offset], "\n")
		d.problems = append(d.problems, Issue{Severity: Error, Code: code, Line: line, Field: field, Message: message})
	}
}

func (n node) failAs(code IssueCode, format string, args ...any) {
	if n.value != nil {
		n.doc.report(code, n.value.StartOffset, n.field, fmt.Sprintf(format, args...))
	}
}

func (n node) fail(format string, args ...any) { n.failAs(ContractError, format, args...) }

func (n node) content() hujson.ValueTrimmed {
	if n.value == nil {
		return nil
	}
	return n.value.Value
}

// object is the named members. Unknown, repeated and missing required ones are problems.
func (n node) object(required []string, optional ...string) map[string]node {
	fields := map[string]node{}
	object, ok := n.content().(*hujson.Object)
	if !ok {
		n.fail("must be an object")
		return fields
	}
	known := slices.Concat(required, optional)
	for i := range object.Members {
		name := object.Members[i].Name.Value.(hujson.Literal).String()
		member := node{n.doc, n.path(name), &object.Members[i].Value}
		switch _, repeated := fields[name]; {
		case repeated:
			member.fail("is given twice")
		case !slices.Contains(known, name):
			member.fail("unknown field; the fields here are %s", strings.Join(known, ", "))
		default:
			fields[name] = member
		}
	}
	for _, name := range required {
		if _, found := fields[name]; !found {
			node{n.doc, n.path(name), n.value}.fail("is required")
		}
	}
	return fields
}

func (n node) path(name string) string {
	return strings.TrimPrefix(n.field+"."+models.Line(name, 64), ".")
}

// listOf reads a list of least to most elements. The result is never nil, so it encodes as [].
func listOf[T any](n node, least, most int, read func(node) T) []T {
	values := []T{}
	array, ok := n.content().(*hujson.Array)
	if !ok {
		n.fail("must be a list")
		return values
	}
	if count := len(array.Elements); count < least || count > most {
		n.fail("must have %d to %d entries, and has %d", least, most, count)
		return values
	}
	for i := range array.Elements {
		values = append(values, read(node{n.doc, n.field + "[" + strconv.Itoa(i) + "]", &array.Elements[i]}))
	}
	return values
}

// setOf reads a list whose values differ.
func setOf[T ~string](n node, most int, read func(node) T) []T {
	seen := map[T]bool{}
	return listOf(n, 0, most, func(element node) T {
		value := read(element)
		if value != "" && seen[value] {
			element.fail("%q is listed twice", value)
		}
		seen[value] = true
		return value
	})
}

// text reads a string that valid accepts; rule says what that takes.
func (n node) text(valid func(string) bool, rule string) string {
	literal, _ := n.content().(hujson.Literal)
	if literal.Kind() != '"' {
		n.fail("must be a string")
		return ""
	}
	if !valid(literal.String()) {
		n.fail("%q must be %s", models.Line(literal.String(), 64), rule)
		return ""
	}
	return literal.String()
}

func oneOf[T ~string](n node, allowed ...T) T {
	quoted := make([]string, len(allowed))
	for i, value := range allowed {
		quoted[i] = strconv.Quote(string(value))
	}
	return T(n.text(func(text string) bool { return slices.Contains(allowed, T(text)) }, strings.Join(quoted, " or ")))
}

func (n node) boolean() bool {
	literal, _ := n.content().(hujson.Literal)
	if kind := literal.Kind(); kind != 't' && kind != 'f' {
		n.fail("must be true or false")
	}
	return literal.Bool()
}

func (n node) integer(least, most int) int {
	literal, _ := n.content().(hujson.Literal)
	value, err := strconv.ParseFloat(string(literal), 64)
	if err != nil || value != math.Trunc(value) || value < float64(least) || value > float64(most) {
		n.fail("must be a whole number from %d to %d", least, most)
		return 0
	}
	return int(value)
}
