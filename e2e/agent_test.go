package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/internal/stdioclient"
	"github.com/signalbox-mcp/signalbox/models"
)

// obj is a JSON object on the wire.
type obj = map[string]any

// agent is one window of an agent host, with its own signalbox mcp.
type agent struct {
	*stdioclient.Client
	t testing.TB
	// meta is sent as each call's _meta.
	meta obj
	// log is the server's standard error. Read it only after Close.
	log *bytes.Buffer
}

// hostOptions describe the client that an agent pretends to be.
type hostOptions struct {
	name         string
	capabilities string
	// handle answers the server's requests and sees its notifications.
	handle func(stdioclient.Message) json.RawMessage
	args   []string
	// modern skips the handshake and speaks protocol 2026-07-28.
	modern bool
}

func (w *world) agent() *agent { w.t.Helper(); return w.agentOn(hostOptions{}) }

func (w *world) agentOn(host hostOptions) *agent {
	w.t.Helper()
	cmd := w.command(binary, append([]string{"mcp"}, host.args...)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	client, err := stdioclient.Start(cmd, host.handle)
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() {
		client.Close()
		if w.t.Failed() && stderr.Len() > 0 {
			w.t.Logf("signalbox mcp said:\n%s", &stderr)
		}
	})
	a := &agent{Client: client, t: w.t, log: &stderr}
	name, capabilities := cmp.Or(host.name, "test"), cmp.Or(host.capabilities, "{}")
	if host.modern {
		a.meta = obj{
			"io.modelcontextprotocol/protocolVersion":    "2026-07-28",
			"io.modelcontextprotocol/clientInfo":         obj{"name": name, "version": "1"},
			"io.modelcontextprotocol/clientCapabilities": json.RawMessage(capabilities),
		}
	} else if _, err := client.Initialize(name, capabilities); err != nil {
		w.t.Fatal(err)
	}
	return a
}

// send calls a tool. A refusal is a result with isError; an error is a broken connection or a broken result.
func (a *agent) send(tool string, args obj) (result, error) {
	raw, err := a.Request("tools/call", models.JSON(obj{"name": tool, "arguments": args, "_meta": a.meta}))
	if err != nil {
		return result{}, err
	}
	var answer struct {
		Content    []struct{ Text string }
		Structured json.RawMessage `json:"structuredContent"`
		IsError    bool
	}
	if err := json.Unmarshal(raw, &answer); err != nil || len(answer.Content) != 1 {
		return result{}, fmt.Errorf("%s answered %s", tool, raw)
	}
	r := parseResult(a.t, answer.Content[0].Text)
	r.isError = answer.IsError
	if len(r.text) >= models.MaxResultBytes || !bytes.Equal(models.CanonicalJSON(answer.Structured), models.CanonicalJSON(json.RawMessage(r.text))) {
		return r, fmt.Errorf("%s answered %d bytes, or a text that differs from its structuredContent", tool, len(r.text))
	}
	return r, nil
}

// call calls a tool that must succeed.
func (a *agent) call(tool string, args obj) result {
	a.t.Helper()
	r, err := a.send(tool, args)
	if err != nil || r.isError {
		a.t.Fatalf("%s %s: %v %s", tool, models.Clip(string(models.JSON(args)), 400), err, r.text)
	}
	return r
}

// refused calls a tool that must refuse with that code, a cause and a way forward.
func (a *agent) refused(code, tool string, args obj) result {
	a.t.Helper()
	r, err := a.send(tool, args)
	if err != nil || !r.isError || r.str("code") != code || r.str("message") == "" || r.str("fallback_action") == "" {
		a.t.Fatalf("%s %s: want %s, got %v %s", tool, models.Clip(string(models.JSON(args)), 400), code, err, r.text)
	}
	return r
}

func (a *agent) plan(objective string) result {
	a.t.Helper()
	return a.call("plan_work", obj{"objective": objective})
}

// pass gates the work item of an earlier result.
func (a *agent) pass(earlier result, extra ...obj) result {
	a.t.Helper()
	return a.call("evaluate_gate", earlier.gate(extra...)).want("passed", true)
}

// result is a JSON answer whose fields are read by path, as in "work_item.skill_paths.0".
type result struct {
	t       testing.TB
	text    string
	tree    any
	isError bool
}

func parseResult(t testing.TB, text string) result {
	t.Helper()
	r := result{t: t, text: text}
	if err := json.Unmarshal([]byte(text), &r.tree); err != nil {
		t.Errorf("not JSON: %s", text)
	}
	return r
}

// get is nil for a path that is absent.
func (r result) get(path string) any {
	at := r.tree
	for step := range strings.SplitSeq(path, ".") {
		switch node := at.(type) {
		case obj:
			at = node[step]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i < len(node) {
				at = node[i]
			} else {
				return nil
			}
		default:
			return nil
		}
	}
	return at
}

func (r result) str(path string) string { text, _ := r.get(path).(string); return text }

func (r result) count(path string) int { list, _ := r.get(path).([]any); return len(list) }

func (r result) runID() string {
	return cmp.Or(r.str("workflow_run_id"), r.str("work_item.workflow_run_id"))
}

// want checks pairs of path and value; nil means absent.
func (r result) want(pairs ...any) result {
	r.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		path := fmt.Sprint(pairs[i])
		if got, want := models.CanonicalJSON(r.get(path)), models.CanonicalJSON(pairs[i+1]); !bytes.Equal(got, want) {
			r.t.Fatalf("%s is %s, want %s in\n%s", path, got, want, r.text)
		}
	}
	return r
}

// mentions checks that the answer's text holds each of the words.
func (r result) mentions(words ...string) result {
	r.t.Helper()
	contains(r.t, r.text, words...)
	return r
}

func contains(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("no %q in\n%s", word, text)
		}
	}
}

// address is the arguments that name the result's work item, with any others.
func (r result) address(extra ...obj) obj {
	args := obj{"workflow_run_id": r.runID(), "phase_id": r.str("work_item.phase_id")}
	for _, more := range extra {
		maps.Copy(args, more)
	}
	return args
}

// gate is the arguments that pass the gate of the result's work item.
func (r result) gate(extra ...obj) obj {
	return r.address(append([]obj{{"check_ids": []string{r.str("work_item.exit_gate")}}}, extra...)...)
}

// event is the arguments that record a transition of the result's work item.
func (r result) event(transition string, extra ...obj) obj {
	return r.address(append([]obj{{"observation": obj{"transition": transition, "reason": "because"}}}, extra...)...)
}
