package memory

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
)

// maxPolicyTokens is several times what a policy with every field has. It
// bounds the parser, whose time grows with the square of the nesting.
const maxPolicyTokens = 1500

// policyFile is a valid policy and the values that its file states.
type policyFile struct {
	policy
	path, text string
	stated     map[string]ast.Node
}

func parsePolicy(path, text string, scope profile.Scope) (*policyFile, error) {
	f := &policyFile{policy: defaults(), path: path, text: text, stated: map[string]ast.Node{}}
	root, err := f.document()
	if err != nil {
		return nil, err
	}
	if err := f.readSection(root, "", f.settings(scope)); err != nil {
		return nil, err
	}
	for _, name := range requiredSettings {
		if f.stated[name] == nil {
			return nil, fmt.Errorf("%s: %s is required", path, name)
		}
	}
	asked := f.policy
	f.limit()
	for name, lowered := range map[string]bool{miningSetting: asked.Mining != f.Mining, promotionSetting: asked.Promotion != f.Promotion} {
		if node := f.stated[name]; node != nil && lowered && f.Mode != Disabled {
			return nil, f.errorAt(node.GetToken(), "%s: %s is more than mode %s with profile_versioning %s allows", name, scalar(node), f.Mode, f.Versioning)
		}
	}
	return f, nil
}

func (f *policyFile) errorAt(at *token.Token, format string, args ...any) error {
	return fmt.Errorf("%s, line %d: %s", f.path, at.Position.Line, fmt.Sprintf(format, args...))
}

// document parses JSON as the YAML that it also is.
func (f *policyFile) document() (ast.Node, error) {
	text := f.text
	if filepath.Ext(f.path) == ".json" {
		if err, broken := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); broken {
			return nil, fmt.Errorf("%s, line %d: not valid JSON: %w", f.path, 1+strings.Count(text[:max(err.Offset-1, 0)], "\n"), err)
		}
		text = strings.ReplaceAll(text, "\t", " ")
	}
	tokens := slices.DeleteFunc(lexer.Tokenize(text), func(t *token.Token) bool { return t.Type == token.CommentType })
	if len(tokens) > maxPolicyTokens {
		return nil, fmt.Errorf("%s holds far more than a policy does", f.path)
	}
	for _, t := range tokens {
		if slices.Contains([]token.Type{token.AnchorType, token.AliasType, token.TagType, token.MergeKeyType}, t.Type) {
			return nil, f.errorAt(t, "a policy may not use anchors, aliases or tags")
		}
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", f.path, yaml.FormatError(err, false, false))
	}
	if len(file.Docs) != 1 || file.Docs[0].Body == nil {
		return nil, fmt.Errorf("%s must hold exactly one document", f.path)
	}
	return file.Docs[0].Body, nil
}

func (f *policyFile) readSection(node ast.Node, prefix string, settings map[string]setting) error {
	section, ok := node.(*ast.MappingNode)
	if !ok && node.Type() != ast.NullType {
		return f.errorAt(node.GetToken(), "expected named fields%s", strings.TrimSuffix(strings.TrimSuffix(" under "+prefix, " under "), "."))
	}
	if !ok {
		return nil
	}
	known := fieldsUnder(prefix, settings)
	for _, pair := range section.Values {
		key := scalar(pair.Key)
		name := prefix + key
		if !slices.Contains(known, key) {
			return f.errorAt(pair.Key.GetToken(), "unknown field %s; the fields here are %s", models.Line(name, 100), strings.Join(known, ", "))
		}
		if f.stated[name] != nil {
			return f.errorAt(pair.Key.GetToken(), "%s is given twice", name)
		}
		f.stated[name] = pair.Value
		if field, leaf := settings[name]; !leaf {
			if err := f.readSection(pair.Value, name+".", settings); err != nil {
				return err
			}
		} else if err := field.set(pair.Value); err != nil {
			return f.errorAt(pair.Key.GetToken(), "%s %v", name, err)
		}
	}
	return nil
}

func fieldsUnder(prefix string, settings map[string]setting) []string {
	names := map[string]bool{}
	for path := range settings {
		if rest, under := strings.CutPrefix(path, prefix); under {
			name, _, _ := strings.Cut(rest, ".")
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// tighten narrows p by what the file states. Its defaults narrow nothing.
func (f *policyFile) tighten(p *policy) {
	for name, field := range p.settings(profile.Workspace) {
		if node := f.stated[name]; node != nil {
			field.tighten(node)
		}
	}
	p.limit()
}
