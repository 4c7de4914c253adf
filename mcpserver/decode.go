package mcpserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/models"
)

// maxListLength is the longest that any tool takes. Each list has its own limit, which is checked later.
const maxListLength = models.MaxSkills

// decode reads a tool's arguments. Null means absent, an unknown argument is refused
// by name, and an array, object, number or boolean sent as a JSON string is decoded.
func decode[Args any](tool string, raw json.RawMessage) (args Args, err error) {
	if raw = bytes.TrimSpace(raw); !json.Valid(raw) || kindOf(raw) == "null" {
		raw = json.RawMessage("{}")
	}
	d := decoder{tool: tool, fields: map[reflect.Type][]field{}}
	if raw, err = d.conform(raw, reflect.TypeFor[Args](), nil, ""); err != nil || raw == nil {
		return args, err
	}
	if err := json.Unmarshal(raw, &args); err != nil {
		return args, d.refuse("the arguments do not fit: %s", models.Clip(err.Error(), 200))
	}
	return args, nil
}

// decoder works on JSON text, one level at a time: as a tree, a request could take a hundred times its size.
type decoder struct {
	tool   string
	fields map[reflect.Type][]field
}

func (d decoder) refuse(format string, args ...any) *models.Refusal {
	return models.Refuse(models.InvalidArguments, format, args...).Try("Call %s again with that corrected.", d.tool)
}

// conform checks a JSON value against the Go type that it is meant for, and returns it in the form that type reads, or nil for none.
func (d decoder) conform(value json.RawMessage, t reflect.Type, enum []string, path string) (json.RawMessage, error) {
	want, t := jsonType(t)
	if kindOf(value) == "string" && want != "string" {
		inner := json.RawMessage(strings.TrimSpace(textOf(value)))
		switch {
		case len(inner) == 0 || string(inner) == "null":
			return nil, nil
		case kindOf(inner) != "string" && json.Valid(inner):
			value = inner
		case t.Kind() == reflect.Struct && reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
			return value, nil // a short form that the type reads itself
		}
	}
	switch got := kindOf(value); {
	case got != want && (got != "integer" || want != "number"):
		return nil, d.refuse("%s must be of type %s, not %s", cmp.Or(path, "arguments"), want, got)
	case got == "string" && len(enum) > 0:
		if text := textOf(value); text != "" && !slices.Contains(enum, text) {
			return nil, d.refuse("%s is %q, which is not one of %s", path, models.Clip(text, 60), strings.Join(enum, ", "))
		}
	case got == "integer":
		return bytes.TrimSuffix(value, []byte(".0")), nil
	case got == "array":
		return d.conformList(value, t.Elem(), enum, path)
	case t.Kind() == reflect.Struct:
		return d.conformFields(value, t, path)
	}
	return value, nil
}

func (d decoder) conformList(value json.RawMessage, t reflect.Type, enum []string, path string) (json.RawMessage, error) {
	list := []json.RawMessage{}
	reader := json.NewDecoder(bytes.NewReader(value))
	_, err := reader.Token()
	for err == nil && reader.More() {
		if len(list) == maxListLength {
			return nil, models.Refuse(models.LimitExceeded, "%s has more than %d entries, which is too many for any list", path, maxListLength).
				Try("Call %s again with far fewer.", d.tool)
		}
		var element json.RawMessage
		if err = reader.Decode(&element); err == nil {
			element, err = d.conform(element, t, enum, fmt.Sprintf("%s[%d]", path, len(list)))
		}
		list = append(list, element)
	}
	return models.JSON(list), err
}

func (d decoder) conformFields(value json.RawMessage, t reflect.Type, path string) (_ json.RawMessage, err error) {
	var object map[string]json.RawMessage
	if err := json.Unmarshal(value, &object); err != nil {
		return nil, err
	}
	if d.fields[t] == nil {
		d.fields[t] = fieldsOf(t)
	}
	fields := d.fields[t]
	if path != "" {
		path += "."
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		at := slices.IndexFunc(fields, func(f field) bool { return f.name == name })
		if at < 0 {
			known := slices.Sorted(maps.Keys(schemaOf(t).Properties))
			return nil, d.refuse("unknown argument %q", path+models.Clip(name, 60)).Try("Call %s again without it; known here: %s.", d.tool, cmp.Or(strings.Join(known, ", "), "none"))
		}
		if kindOf(object[name]) != "null" {
			if object[name], err = d.conform(object[name], fields[at].typ, fields[at].enum, path+name); err != nil {
				return nil, err
			}
		}
		if kindOf(object[name]) == "null" {
			delete(object, name)
		}
	}
	for _, f := range fields {
		if value, given := object[f.name]; f.required && (!given || string(value) == `""`) {
			return nil, d.refuse("%s is required", path+f.name)
		}
	}
	return models.JSON(object), nil
}

func textOf(value json.RawMessage) (text string) {
	_ = json.Unmarshal(value, &text) // the caller has seen that it is a string
	return text
}

func kindOf(value json.RawMessage) string {
	switch {
	case len(value) == 0 || value[0] == 'n':
		return "null"
	case value[0] == '"':
		return "string"
	case value[0] == '[':
		return "array"
	case value[0] == '{':
		return "object"
	case value[0] == 't' || value[0] == 'f':
		return "boolean"
	case bytes.ContainsAny(bytes.TrimSuffix(value, []byte(".0")), ".eE"):
		return "number"
	default:
		return "integer"
	}
}
