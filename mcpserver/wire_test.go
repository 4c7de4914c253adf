package mcpserver

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/models"
)

func TestValuesSentAsStringsAreDecoded(t *testing.T) {
	got, err := decode[router.PlanArgs]("plan_work", []byte(`{
		"objective": "[1]", "no_memory": "true", "expected_state_version": "0", "context": "null", "explicit_skill_ids": "",
		"routing_context": "{\"tags\": \"[\\\"a\\\"]\"}", "phases": ["one", "{\"phase_id\": \"two\"}"], "goal_binding_id": null,
		"expected_plan_revision": 2.0}`))
	want := router.PlanArgs{
		Objective: "[1]", NoMemory: true, ExpectedVersion: new(0), ExpectedPlanRevision: new(2),
		Routing: router.RoutingContext{Tags: []string{"a"}}, Phases: []models.PhaseRequest{{PhaseID: "one"}, {PhaseID: "two"}},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for arguments, cause := range map[string]string{
		`[]`: "arguments must be of type object",
		`{"work_items": [{"id": "a", "objective": "x"}, {"id": "b", "objective": "x", "deps": []}]}`: `"work_items[1].deps"`,
		`{"work_items": [{"id": "a"}]}`:           "work_items[0].objective is required",
		`{"work_items": "soon"}`:                  "work_items must be of type array",
		`{"Objective": "x"}`:                      `"Objective"`,
		`{"explicit_skill_ids": [null]}`:          "explicit_skill_ids[0] must be of type string",
		`{"expected_state_version": 1.5}`:         "expected_state_version must be of type integer",
		`{"context": {"session": "s"}}`:           `"context.session"`,
		`{"phases": [{"phase_id": "a", "x": 1}]}`: `"phases[0].x"`,
	} {
		if _, err := decode[router.PlanArgs]("plan_work", []byte(arguments)); !models.Refused(err, models.InvalidArguments) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", arguments, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"objective": "x", "phases": "[\"a\"]", "work_items": [{"id": "a", "objective": "b", "done": "true"}], "expected_state_version": 1e400}`)
	f.Fuzz(func(t *testing.T, arguments string) {
		args, err := decode[router.PlanArgs]("plan_work", []byte(arguments))
		if err != nil {
			if !models.Refused(err, models.InvalidArguments) {
				t.Fatalf("not a refusal: %v", err)
			}
			return
		}
		// Only a short form may be missing what its long form requires.
		again, err := decode[router.PlanArgs]("plan_work", models.JSON(args))
		if err == nil && !bytes.Equal(models.JSON(again), models.JSON(args)) {
			t.Fatalf("%s decoded to %s and then to %s", arguments, models.JSON(args), models.JSON(again))
		}
	})
}

func TestResultsAreTidyAndFit(t *testing.T) {
	if got := string(tidy([]byte(`{"a":"","b":[],"c":null,"d":false,"e":0,"f":[{"g":""}]}`))); got != `{"d":false,"e":0,"f":[{}]}` {
		t.Errorf("got %s", got)
	}
	type item struct{ ID, Text string }
	huge := struct {
		ID    string
		Items []item
	}{ID: "run-1"}
	for range 500 {
		huge.Items = append(huge.Items, item{"id", strings.Repeat("\x01é", 500)})
	}
	got := tidy(models.JSON(huge))
	if len(got) >= models.MaxResultBytes || !json.Valid(got) || !bytes.Contains(got, []byte(`"ID":"run-1"`)) || !bytes.Contains(got, []byte(`"truncated":true`)) {
		t.Errorf("%d bytes: %.200s", len(got), got)
	}
}

func TestAnOversizedRequestIsAnsweredAndTheNextOneRead(t *testing.T) {
	params := `"params":{"name":"plan_work","arguments":{"id":"inner","objective":"` + strings.Repeat("x", models.MaxRequestBytes) + `","last":{"id":9}}}`
	for request, want := range map[string]string{
		`{"jsonrpc":"2.0","id":7,"method":"tools/call",` + params + `}`:   `"id":7,"result"`,
		`{"method":"tools/call",` + params + `,"jsonrpc":"2.0","id":"a"}`: `"id":"a","result"`,
		`{"method":"tools/call",` + params + `}`:                          `"id":null,"error"`,
	} {
		var out bytes.Buffer
		passed, err := io.ReadAll(newLineGuard(strings.NewReader(request+"\n\r\nnext\n"), &out))
		if err != nil || string(passed) != "next\n" || !strings.Contains(out.String(), want) || !strings.Contains(out.String(), "limit-exceeded") {
			t.Errorf("passed %.20q and answered %.300s (%v), want %s", passed, &out, err, want)
		}
	}
}

func FuzzLineGuard(f *testing.F) {
	f.Add("\uFEFF{}\r\n\n{\"a\":1}")
	f.Fuzz(func(t *testing.T, input string) {
		var want strings.Builder
		for line := range strings.Lines(input) {
			if line = strings.TrimPrefix(line, "\uFEFF"); strings.TrimSpace(line) != "" {
				want.WriteString(line)
			}
		}
		var out bytes.Buffer
		passed, err := io.ReadAll(newLineGuard(strings.NewReader(input), &out))
		if err != nil || string(passed) != want.String() || out.Len() > 0 {
			t.Fatalf("passed %q and answered %q: %v", passed, &out, err)
		}
	})
}

func TestClientsAreRecognised(t *testing.T) {
	for name, want := range map[string]models.Host{
		"claude-code": models.Claude, "codex-mcp-client": models.Codex, "cursor-vscode": models.Cursor,
		"gemini-cli-mcp-client": models.Gemini, "Visual Studio Code - Insiders": models.VSCode, "inspector": "",
	} {
		if got := hostNamed(name); got != want {
			t.Errorf("%s is taken for %q", name, got)
		}
	}
}
