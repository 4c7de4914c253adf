package mcpserver

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/signalbox-mcp/signalbox/models"
)

var update = flag.Bool("update", false, "rewrite the schema snapshots and the tool reference")

func matchFile(t *testing.T, path string, got []byte) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, got, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r\n", "\n"), string(got)); err != nil || diff != "" {
		t.Errorf("%s is out of date (%v). If the change is meant, run: go test ./mcpserver -update\n%s", path, err, diff)
	}
}

func TestSchemasMatchTheirSnapshots(t *testing.T) {
	for _, tool := range Tools() {
		var indented bytes.Buffer
		if err := json.Indent(&indented, models.JSON(tool.Definition()), "", "  "); err != nil {
			t.Fatal(err)
		}
		matchFile(t, filepath.Join("testdata", tool.Name+".json"), append(indented.Bytes(), '\n'))
	}
}

func TestTheToolsAreThoseOfTheContract(t *testing.T) {
	got := map[Readiness][]string{}
	var core []string
	for _, tool := range Tools() {
		got[tool.Readiness] = append(got[tool.Readiness], tool.Name)
		slices.Sort(got[tool.Readiness])
		if tool.Core {
			core = append(core, tool.Name)
		}
	}
	want := map[Readiness][]string{
		LocalReady: {
			"get_memory_status", "get_router_status", "list_workflow_candidates", "plan_work", "preview_profile_update", "propose_support_consent",
			"purge_workflow_memory", "record_route_feedback", "remember_workflow", "transition_support_consent",
		},
		ConditionalLocal:  {"evaluate_gate", "get_next_work", "record_work_event", "rollback_profile_revision", "transition_profile_update"},
		VerifiedHost:      {"sync_runtime_context", "validate_route"},
		ConfiguredAdapter: {"compare_evaluations", "export_router_artifact", "run_model_evaluation"},
	}
	if diff := cmp.Diff(want, got); diff != "" || len(core) != 7 {
		t.Errorf("core is %v\n%s", core, diff)
	}
}

func TestNoHostWouldStumble(t *testing.T) {
	if len(Instructions) >= 512 {
		t.Errorf("the instructions have %d characters", len(Instructions))
	}
	hazard := regexp.MustCompile(`"(anyOf|oneOf|allOf|\$ref|\$defs|additionalProperties)"|"type":\[`)
	all, core := 0, 0
	for _, tool := range Tools() {
		definition := tool.Definition()
		size := len(models.JSON(definition)) + 1
		if all += size; tool.Core {
			core += size
		}
		hints := definition.Annotations
		switch {
		case hazard.Match(definition.RawInputSchema):
			t.Errorf("%s has %s", tool.Name, hazard.Find(definition.RawInputSchema))
		case len(definition.RawInputSchema) > 3500:
			t.Errorf("Codex would cut the %d bytes of %s", len(definition.RawInputSchema), tool.Name)
		case len("mcp__signalbox__"+tool.Name) > 60:
			t.Errorf("%s is too long a name", tool.Name)
		case *hints.OpenWorldHint || (*hints.DestructiveHint && (tool.Core || tool.ReadOnly)):
			t.Errorf("Codex would ask before each call of %s", tool.Name)
		}
		walk(schemaOf(tool.arguments), "", false, func(path string, s *schema, _ bool) {
			if (s.Type == "array" && s.Items == nil) || (s.Type == "object" && len(s.Properties) == 0) {
				t.Errorf("%s.%s does not say what it holds, which Gemini refuses", tool.Name, path)
			}
		})
	}
	if all > 16000 || core > 7000 {
		t.Errorf("tools/list takes %d bytes, and %d for the core", all, core)
	}
	t.Logf("tools/list takes %d bytes, and %d for the core", all, core)
}

// walk visits every property of a schema, nested ones too.
func walk(s *schema, path string, required bool, visit func(path string, s *schema, required bool)) {
	if path != "" {
		visit(path, s, required)
	}
	for s.Items != nil {
		s, path = s.Items, path+"[]"
	}
	names := slices.Sorted(maps.Keys(s.Properties))
	for _, name := range slices.Concat(s.Required, slices.DeleteFunc(names, func(name string) bool { return slices.Contains(s.Required, name) })) {
		walk(s.Properties[name], strings.TrimPrefix(path+"."+name, "."), slices.Contains(s.Required, name), visit)
	}
}

func TestTheToolReferenceIsCurrent(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Tool reference\n\nGenerated from the schemas by `go test ./mcpserver -update`. " +
		"[The work loop](work-loop.md) describes results, errors and limits.\n")
	for _, tool := range Tools() {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\nReadiness: `%s`.", tool.Name, tool.Description, tool.Readiness)
		if tool.Core {
			page.WriteString(" Listed by `--tools core`.")
		}
		page.WriteString("\n")
		header := "\n| Argument | Type | Notes |\n| --- | --- | --- |\n"
		walk(schemaOf(tool.arguments), "", false, func(path string, s *schema, required bool) {
			kind, values, notes := s.Type, s.Enum, []string{}
			if s.Items != nil {
				kind, values = s.Items.Type+" array", s.Items.Enum
			}
			if required {
				kind += ", required"
			}
			if s.Description != "" {
				notes = append(notes, strings.TrimSuffix(s.Description, ".")+".")
			}
			if len(values) > 0 {
				notes = append(notes, "One of `"+strings.Join(values, "`, `")+"`.")
			}
			fmt.Fprintf(&page, "%s| `%s` | %s | %s |\n", header, path, kind, strings.Join(notes, " "))
			header = ""
		})
		var hidden []string
		for _, f := range fieldsOf(tool.arguments) {
			if !f.advertised {
				hidden = append(hidden, f.name)
			}
		}
		if len(hidden) > 0 {
			fmt.Fprintf(&page, "\nAlso accepted: `%s`.\n", strings.Join(hidden, "`, `"))
		}
	}
	matchFile(t, filepath.Join("..", "docs", "tools.md"), []byte(page.String()))
}
