package mcpserver

import (
	"encoding/json"
	"reflect"
	"strings"
)

// schema is the part of JSON Schema that every host accepts: no unions, no references, items on every array.
type schema struct {
	Type        string             `json:"type"`
	Description string             `json:"description,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitzero"`
	Required    []string           `json:"required,omitempty"`
}

// field is an argument, as its struct tags describe it.
type field struct {
	name       string
	typ        reflect.Type
	doc        string
	advertised bool
	required   bool
	enum       []string
}

func fieldsOf(t reflect.Type) []field {
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		doc, advertised := f.Tag.Lookup("doc")
		fields = append(fields, field{
			name: name, typ: f.Type, doc: doc, advertised: advertised, required: f.Tag.Get("required") == "true",
			enum: strings.FieldsFunc(f.Tag.Get("enum"), func(r rune) bool { return r == ',' }),
		})
	}
	return fields
}

// jsonType names the JSON type that a Go type takes, and returns that Go type without its pointer.
func jsonType(t reflect.Type) (string, reflect.Type) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch kind := t.Kind(); {
	case kind == reflect.Struct || kind == reflect.Map || t == reflect.TypeFor[json.RawMessage]():
		return "object", t
	case kind == reflect.Slice:
		return "array", t
	case kind == reflect.Bool:
		return "boolean", t
	case kind == reflect.String:
		return "string", t
	case kind == reflect.Float64:
		return "number", t
	default:
		return "integer", t
	}
}

func schemaOf(t reflect.Type) *schema {
	name, t := jsonType(t)
	s := &schema{Type: name}
	if name == "array" {
		s.Items = schemaOf(t.Elem())
	}
	if t.Kind() != reflect.Struct {
		return s
	}
	s.Properties = map[string]*schema{}
	for _, f := range fieldsOf(t) {
		if !f.advertised {
			continue
		}
		property := schemaOf(f.typ)
		property.Description = f.doc
		if property.Items != nil {
			property.Items.Enum = f.enum
		} else {
			property.Enum = f.enum
		}
		s.Properties[f.name] = property
		if f.required {
			s.Required = append(s.Required, f.name)
		}
	}
	return s
}
