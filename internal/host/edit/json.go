// Package edit changes single entries of JSON and TOML settings, and leaves
// every other byte, comments and layout included, as its owner wrote it.
package edit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/signalbox-mcp/signalbox/models"
)

const blanks = " \t\r\n"

// JSON is an object that may hold comments and trailing commas.
// A path names members by key and array elements by decimal index.
type JSON struct {
	text, newline string
	root          hujson.Value
}

// ParseJSON reads a document. Blank text counts as an empty object.
func ParseJSON(text string) (*JSON, error) {
	d := &JSON{newline: newlineOf(text)}
	if strings.Trim(text, blanks) == "" {
		text = "{}" + d.newline
	}
	if err := d.load(text); err != nil {
		return nil, err
	}
	if d.root.Value.Kind() != '{' {
		return nil, fmt.Errorf("it holds no JSON object")
	}
	return d, nil
}

func (d *JSON) load(text string) error {
	// The parser wants a line end after a last comment, which editors do not insist on.
	root, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		return fmt.Errorf("it is not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	d.text, d.root = text, root
	return nil
}

func (d *JSON) String() string { return d.text }

// Get decodes the value at path. It is the zero value if there is none.
func Get[T any](d *JSON, path ...string) (T, error) {
	var out T
	value := d.find(path)
	if value == nil {
		return out, nil
	}
	plain := value.Clone()
	plain.Standardize()
	if err := json.Unmarshal(plain.Pack(), &out); err != nil {
		return out, fmt.Errorf("%q does not have the shape that the host documents", strings.Join(path, "."))
	}
	return out, nil
}

// Has reports whether there is a value at path.
func (d *JSON) Has(path ...string) bool { return d.find(path) != nil }

// Keys lists the members or elements of the value at path.
func (d *JSON) Keys(path ...string) []string {
	var keys []string
	for _, e := range entries(d.find(path)) {
		keys = append(keys, e.key)
	}
	return keys
}

// Set puts value at path, making the objects on the way. An index just past an array's end appends.
func (d *JSON) Set(value json.RawMessage, path ...string) error {
	if old := d.find(path); old != nil {
		if same, _ := Get[json.RawMessage](d, path...); bytes.Equal(models.CanonicalJSON(same), models.CanonicalJSON(value)) {
			return nil
		}
		return d.splice(old.StartOffset, old.EndOffset, d.render(value, d.indentAt(old.StartOffset)))
	}
	parentPath, key := path[:len(path)-1], path[len(path)-1]
	parent := d.find(parentPath)
	switch {
	case parent == nil || parent.Value.Kind() == 'n':
		return d.Set(models.JSON(map[string]json.RawMessage{key: value}), parentPath...)
	case parent.Value.Kind() == '{':
		return d.insert(parent, string(models.JSON(key))+": ", value)
	case parent.Value.Kind() == '[' && key == strconv.Itoa(len(entries(parent))):
		return d.insert(parent, "", value)
	}
	return fmt.Errorf("%q is not an object", strings.Join(parentPath, "."))
}

func (d *JSON) insert(parent *hujson.Value, label string, value json.RawMessage) error {
	siblings, outer := entries(parent), d.indentAt(parent.StartOffset)
	closing := parent.EndOffset - 1
	// After the last comment, so that each comment stays beside what it describes.
	at := len(strings.TrimRight(d.text[:closing], blanks))
	indent := outer + d.indentUnit()
	if len(siblings) == 0 {
		text := d.newline + indent + label + d.render(value, indent)
		if !strings.Contains(d.text[at:closing], "\n") {
			return d.splice(at, closing, text+d.newline+outer)
		}
		return d.splice(at, at, text)
	}
	last := siblings[len(siblings)-1]
	text := " " + label + string(value)
	if strings.Contains(d.text[parent.StartOffset:last.start]+d.text[last.value.EndOffset:closing], "\n") {
		indent = d.indentAt(last.start)
		text = d.newline + indent + label + d.render(value, indent)
	}
	if last.comma >= 0 {
		return d.splice(at, at, text+",")
	}
	return d.splice(last.value.EndOffset, at, ","+d.text[last.value.EndOffset:at]+text)
}

// Remove deletes the value at path, if there is one.
func (d *JSON) Remove(path ...string) error {
	parent := d.find(path[:len(path)-1])
	siblings := entries(parent)
	i := lastIndex(siblings, path[len(path)-1])
	if i < 0 {
		return nil
	}
	gone := siblings[i]
	before, after := d.text[:gone.start], d.text[gone.value.EndOffset:]
	if gone.comma >= 0 {
		after = d.text[gone.value.EndOffset:gone.comma] + d.text[gone.comma+1:]
	} else if i > 0 {
		before = before[:siblings[i-1].comma] + before[siblings[i-1].comma+1:]
	}
	tight := strings.TrimRight(before, blanks)
	restOfLine, _, _ := strings.Cut(after, "\n")
	switch {
	case len(tight) == parent.StartOffset+1 && len(strings.TrimLeft(after, blanks)) == len(d.text)-parent.EndOffset+1:
		return d.load(tight + strings.TrimLeft(after, blanks))
	case strings.Contains(before[len(tight):], "\n") && strings.Trim(restOfLine, blanks) != "":
		// Joining the lines could put the rest inside a comment.
		return d.load(before + strings.TrimLeft(after, " \t"))
	}
	return d.load(tight + after)
}

// Prune removes the value at path, and then each parent, for as long as they hold nothing, not even a comment.
func (d *JSON) Prune(path ...string) error {
	for ; len(path) > 0; path = path[:len(path)-1] {
		value := d.find(path)
		if value == nil || !slices.Contains([]string{"{}", "[]"}, d.text[value.StartOffset:value.EndOffset]) {
			break
		}
		if err := d.Remove(path...); err != nil {
			return err
		}
	}
	return nil
}

func (d *JSON) splice(from, to int, text string) error {
	return d.load(d.text[:from] + text + d.text[to:])
}

func (d *JSON) render(value json.RawMessage, indent string) string {
	var out bytes.Buffer
	_ = json.Indent(&out, value, indent, d.indentUnit()) // values come from our own encoder
	return strings.ReplaceAll(out.String(), "\n", d.newline)
}

func (d *JSON) indentAt(offset int) string {
	line := d.text[strings.LastIndexByte(d.text[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (d *JSON) indentUnit() string {
	unit := ""
	if members := entries(&d.root); len(members) > 0 {
		unit = d.indentAt(members[0].start)
	}
	return cmp.Or(unit, "  ")
}

func (d *JSON) find(path []string) *hujson.Value {
	value := &d.root
	for _, key := range path {
		children := entries(value)
		i := lastIndex(children, key)
		if i < 0 {
			return nil
		}
		value = children[i].value
	}
	return value
}

// entry is a member or an element.
type entry struct {
	key   string
	start int
	value *hujson.Value
	// comma is the offset of the comma that follows, or -1.
	comma int
}

func entries(container *hujson.Value) []entry {
	if container == nil {
		return nil
	}
	var all []entry
	add := func(key string, start int, value *hujson.Value) {
		all = append(all, entry{key, start, value, value.EndOffset + len(value.AfterExtra)})
	}
	switch c := container.Value.(type) {
	case *hujson.Object:
		for i, member := range c.Members {
			add(member.Name.Value.(hujson.Literal).String(), member.Name.StartOffset, &c.Members[i].Value)
		}
	case *hujson.Array:
		for i, element := range c.Elements {
			add(strconv.Itoa(i), element.StartOffset, &c.Elements[i])
		}
	}
	if n := len(all); n > 0 && all[n-1].value.AfterExtra == nil {
		all[n-1].comma = -1
	}
	return all
}

// lastIndex finds a key as hosts do: of two members with one name, the later counts.
func lastIndex(all []entry, key string) int {
	for i, e := range slices.Backward(all) {
		if e.key == key {
			return i
		}
	}
	return -1
}

func newlineOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
