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

// decode reads a tool's arguments. Null means absent, an unknown argument is refused
// by name, and an array, object, number or boolean sent as a JSON string is decoded.
func decode[Args any](tool string, raw json.RawMessage) (args Args, err error) {
	tree, _ := parse(raw)
	if tree == nil {
		tree = map[string]any{}
	}
	d := decoder{tool: tool, fields: map[reflect.Type][]field{}}
	if tree, err = d.conform(tree, reflect.TypeFor[Args](), nil, ""); err != nil {
		return args, err
	}
	if err := json.Unmarshal(models.JSON(tree), &args); err != nil {
		return args, d.refuse("the arguments do not fit: %s", models.Clip(err.Error(), 200))
	}
	return args, nil
}

func parse(text []byte) (tree any, ok bool) {
	reader := json.NewDecoder(bytes.NewReader(text))
	reader.UseNumber()
	return tree, reader.Decode(&tree) == nil && !reader.More()
}

type decoder struct {
	tool   string
	fields map[reflect.Type][]field
}

func (d decoder) refuse(format string, args ...any) *models.Refusal {
	return models.Refuse(models.InvalidArguments, format, args...).Try("Call %s again with that corrected.", d.tool)
}

// conform checks a JSON value against the Go type that it is meant for, and returns it in the form that type reads.
func (d decoder) conform(value any, t reflect.Type, enum []string, path string) (any, error) {
	want, t := jsonType(t)
	if text, ok := value.(string); ok && want != "string" {
		inner, parsed := parse([]byte(text))
		switch {
		case strings.TrimSpace(text) == "" || (parsed && inner == nil):
			return nil, nil
		case parsed && kindOf(inner) != "string":
			value = inner
		case t.Kind() == reflect.Struct && reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
			return text, nil // a short form that the type reads itself
		}
	}
	if got := kindOf(value); got != want && (got != "integer" || want != "number") {
		return nil, d.refuse("%s must be of type %s, not %s", cmp.Or(path, "arguments"), want, got)
	}

	switch value := value.(type) {
	case string:
		if len(enum) > 0 && value != "" && !slices.Contains(enum, value) {
			return nil, d.refuse("%s is %q, which is not one of %s", path, models.Clip(value, 60), strings.Join(enum, ", "))
		}
	case json.Number:
		return json.Number(strings.TrimSuffix(value.String(), ".0")), nil
	case []any:
		for i, element := range value {
			var err error
			if value[i], err = d.conform(element, t.Elem(), enum, fmt.Sprintf("%s[%d]", path, i)); err != nil {
				return nil, err
			}
		}
	case map[string]any:
		if t.Kind() == reflect.Struct {
			return value, d.conformFields(value, t, path)
		}
	}
	return value, nil
}

func (d decoder) conformFields(object map[string]any, t reflect.Type, path string) (err error) {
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
			return d.refuse("unknown argument %q", path+models.Clip(name, 60)).Try("Call %s again without it; known here: %s.", d.tool, strings.Join(known, ", "))
		}
		if object[name] != nil {
			if object[name], err = d.conform(object[name], fields[at].typ, fields[at].enum, path+name); err != nil {
				return err
			}
		}
		if object[name] == nil {
			delete(object, name)
		}
	}
	for _, f := range fields {
		if value, given := object[f.name]; f.required && (!given || value == "") {
			return d.refuse("%s is required", path+f.name)
		}
	}
	return nil
}

func kindOf(value any) string {
	switch value := value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case json.Number:
		if strings.ContainsAny(strings.TrimSuffix(value.String(), ".0"), ".eE") {
			return "number"
		}
		return "integer"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	default:
		return "null"
	}
}
