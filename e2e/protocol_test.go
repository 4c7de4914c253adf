package e2e

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/models"
)

func TestMalformedMessagesAreAnsweredAndLoseNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	plan := a.plan(threePhases)
	const call = `{"jsonrpc":"2.0","id":"bad","method":"tools/call","params":`
	for i, c := range [][2]string{
		{`Content-Length: 52`, `-32700`},
		{call + `{"name":"plan_work"`, `-32700`},
		{"\x00\xff\xfe", `-32700`},
		{strings.Repeat("[", 1<<20), `-32700`},
		{`7`, `"error"`},
		{`[{"jsonrpc":"2.0","id":"bad","method":"ping"}]`, `"error"`},
		{`{"id":"bad","method":"ping"}`, `JSON-RPC version`},
		{`{"jsonrpc":"2.0","id":{},"method":"tools/call"}`, `request id`},
		{`{"jsonrpc":"2.0","id":"bad","method":"tools/destroy"}`, `tools/destroy`},
		{call + `7}`, `"error"`},
		{call + `{"name":"plan"}}`, `'plan' not found`},
		{call + `{"name":"plan_work","arguments":[]}}`, `must be of type object`},
		{call + `{"name":"plan_work","arguments":{"phases":"` + strings.Repeat("[", 1<<20) + `"}}}`, `phases must be of type array`},
		{call + `{"name":"plan_work","arguments":{"objective":"` + strings.Repeat("x", models.MaxRequestBytes) + `"}}}`, `limit-exceeded`},
	} {
		if err := a.WriteLine([]byte(c[0])); err != nil {
			t.Fatal(err)
		}
		w.eventually(fmt.Sprintf("an answer to %.80q", c[0]), func() bool { return len(a.Strays()) > i })
		contains(t, a.Strays()[i], c[1])
	}
	a.call("get_router_status", nil).want("runs.1", nil)
	a.pass(plan).want("resulting_state_version", 2)
}

// A script writes all its calls and closes the pipe before the daemon has even started.
func TestAHundredPipelinedCallsAreAllAnswered(t *testing.T) {
	t.Parallel()
	const calls, runs = 100, 50
	w := newWorld(t)
	var input bytes.Buffer
	fmt.Fprintln(&input, `{"jsonrpc":"2.0","id":"hello","method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"script","version":"1"}}}`)
	for id := range calls {
		fmt.Fprintf(&input, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"plan_work","arguments":{"objective":%q,"idempotency_key":"k%d"}}}`+"\n", id, threePhases, id/(calls/runs))
	}
	cmd := w.command(binary, "mcp")
	cmd.Stdin = &input
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}

	answered, created := map[string]bool{}, 0
	for line := range strings.Lines(string(out)) {
		answer := parseResult(t, line)
		if answer.get("id") == "hello" {
			continue
		}
		answered[fmt.Sprint(answer.get("id"))] = true
		if answer.want("result.structuredContent.work_item.phase_id", "design").get("result.structuredContent.replayed") == nil {
			created++
		}
	}
	if len(answered) != calls || created != runs {
		t.Errorf("%d calls were answered and created %d runs", len(answered), created)
	}
	w.awaitWorkflowCount("WorkflowType = 'Run'", runs)
}

func TestAWaitingCallDoesNotOutliveItsWindow(t *testing.T) {
	t.Parallel()
	a := newWorld(t).agent()
	goal := a.planGoal(workItem("api"))
	a.claimIn(goal, "one")
	wait := obj{"name": "get_next_work", "arguments": goal.inRun(obj{"claimant": "two", "wait_seconds": 600})}
	if err := a.WriteLine(models.JSON(obj{"jsonrpc": "2.0", "id": "wait", "method": "tools/call", "params": wait})); err != nil {
		t.Fatal(err)
	}
	a.Close()
	contains(t, strings.Join(a.Strays(), ""), "cancelled before it finished")
}
