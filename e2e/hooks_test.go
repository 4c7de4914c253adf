package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/signalbox-mcp/signalbox/models"
)

// chat is one conversation in a host that has our hooks, with its server.
type chat struct {
	*agent
	w        *world
	host, id string
}

// chat starts the server as the host does. No hook has fired yet.
func (w *world) chat(host, id string) *chat {
	started := *w
	if host == "claude" {
		started.env = append(slices.Clone(w.env), "CLAUDE_CODE_SESSION_ID="+id)
	}
	c := &chat{agent: started.agentOn(hostOptions{name: host}), w: w, host: host, id: id}
	if host == "codex" {
		c.meta = obj{"threadId": id}
	}
	return c
}

// addHostSkills puts the usual skills where every host finds them.
func (w *world) addHostSkills() {
	w.addUsualSkills()
	if err := os.CopyFS(filepath.Join(w.workspace, ".claude"), os.DirFS(filepath.Join(w.workspace, ".agents"))); err != nil {
		w.t.Fatal(err)
	}
}

func (c *chat) skillPath(name string) string {
	return filepath.Join(c.w.workspace, map[bool]string{true: ".claude", false: ".agents"}[c.host == "claude"], "skills", name, "SKILL.md")
}

// fire runs the hook, which must succeed without complaint, and returns what it printed.
func (c *chat) fire(event string, fields obj) string {
	c.w.t.Helper()
	payload := obj{"session_id": c.id, "transcript_path": nil, "cwd": c.w.workspace, "hook_event_name": event, "permission_mode": "default"}
	maps.Copy(payload, fields)
	cmd := c.w.command(binary, "hook", c.host)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(models.JSON(payload)), &stderr
	out, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		c.w.t.Fatalf("%s: %v %s", event, err, &stderr)
	}
	return string(out)
}

func (c *chat) silent(event string, fields obj) {
	c.w.t.Helper()
	if out := c.fire(event, fields); out != "" {
		c.w.t.Fatalf("%s %v printed %s", event, fields, out)
	}
}

func (c *chat) context(event string, fields obj) string {
	c.w.t.Helper()
	return parseResult(c.w.t, c.fire(event, fields)).want("hookSpecificOutput.hookEventName", event).str("hookSpecificOutput.additionalContext")
}

// use calls a tool and then tells the hook, as hosts do.
func (c *chat) use(tool string, args obj) result {
	c.w.t.Helper()
	r := c.call(tool, args)
	switch c.host {
	case "gemini":
		c.fire("AfterTool", obj{"tool_name": "mcp_signalbox_" + tool, "tool_input": args, "tool_response": obj{"returnDisplay": r.text}})
	default:
		c.fire("PostToolUse", obj{"tool_name": "mcp__signalbox__" + tool, "tool_input": args, "tool_response": r.text})
	}
	return r
}

// load loads a skill in the host's own way, and returns the receipt, if any.
func (c *chat) load(name string) string {
	c.w.t.Helper()
	event, fields := "PostToolUse", obj{"tool_name": "Skill", "tool_input": obj{"skill": name}, "tool_response": obj{"success": true}}
	switch c.host {
	case "codex":
		fields = obj{"tool_name": "Bash", "tool_input": obj{"command": "sed -n '1,200p' '" + c.skillPath(name) + "'"}, "tool_response": "---"}
	case "gemini":
		event, fields = "AfterTool", obj{"tool_name": "activate_skill", "tool_input": obj{"name": name}}
	}
	return regexp.MustCompile(`receipt-\w+`).FindString(c.fire(event, fields))
}

func TestHooksFollowARunWithoutTheDaemon(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addHostSkills()
	for host, events := range map[string]struct{ prompt, stop string }{
		"claude": {"UserPromptSubmit", "Stop"}, "codex": {"UserPromptSubmit", "Stop"}, "gemini": {"BeforeAgent", "AfterAgent"},
	} {
		c := w.chat(host, host+"-1")
		c.silent("SessionStart", obj{"source": "startup"})
		c.silent(events.stop, nil)
		contains(t, c.context(events.prompt, obj{"prompt": threePhases}), "phased", "design, implement, verify", "skill:api-designer")

		plan := c.use("plan_work", obj{"objective": threePhases})
		contains(t, c.context(events.prompt, obj{"prompt": threePhases}), "if this belongs to "+plan.runID())
		status := func() result { return c.call("get_router_status", obj{"workflow_run_id": plan.runID()}) }
		stranger := &chat{w: w, host: host, id: "stranger"}
		stranger.load("api-designer")
		c.load("test-writer")
		status().want("phases.0.activation_status", "intended-unverified", "phases.0.actual_skill_ids", []string{"skill:test-writer"})
		c.load("api-designer")
		second := c.use("evaluate_gate", plan.gate(obj{"notes": "cursor paging"}))
		status().want("phases.0.activation_status", "verified", "phases.1.activation_status", "intended-unverified", "phases.1.actual_skill_ids", nil)

		contains(t, c.context("SessionStart", obj{"source": "compact"}), "you were working", plan.runID(), `"phase_id":"implement"`, "cursor paging")
		contains(t, stranger.context("SessionStart", obj{"source": "startup"}), "unfinished work", plan.runID())
		stranger.silent(events.stop, nil)
		c.silent(events.stop, obj{"stop_hook_active": true})
		parseResult(t, c.fire(events.stop, obj{"stop_hook_active": false})).want("decision", "block", "hookSpecificOutput", nil).mentions("implement-done")
		third := c.use("evaluate_gate", second.gate())
		c.silent(events.stop, obj{"stop_hook_active": host != "gemini"})
		contains(t, c.fire(events.stop, nil), "verify-done")
		c.silent(events.stop, nil)
		c.silent(events.stop, nil)
		c.use("evaluate_gate", third.gate()).want("run_status", "completed")
		c.silent(events.stop, nil)
		c.silent("SessionStart", obj{"source": "resume"})
	}

	c := w.chat("claude", "last")
	plan := c.plan(threePhases)
	c.Close()
	w.stopDaemon()
	contains(t, c.context("SessionStart", nil), plan.runID())
	contains(t, c.load("api-designer")+c.fire("Stop", nil), "receipt-", "design-done")
	if w.daemonPID() != 0 {
		t.Error("a hook started the daemon")
	}
	contains(t, w.cli("status", plan.runID()), "verified", "loaded")
}

func TestCursorAndVSCodeFollowARun(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addUsualSkills()
	for host, names := range map[string]struct{ start, after, stop, tools, read, path, output string }{
		"cursor": {"sessionStart", "postToolUse", "stop", "MCP:", "Read", "file_path", "tool_output"},
		"vscode": {"SessionStart", "PostToolUse", "Stop", "mcp_signalbox_", "read_file", "filePath", "tool_response"},
	} {
		c := w.chat(host, host+"-1")
		c.silent(names.start, nil)
		plan := c.plan(threePhases)
		c.silent(names.after, obj{"tool_name": names.tools + "plan_work", names.output: plan.text})
		contains(t, c.fire(names.after, obj{"tool_name": names.read, "tool_input": obj{names.path: c.skillPath("api-designer")}}), "receipt-")
		w.json("status", plan.runID()).want("phases.0.activation_status", "verified")
		contains(t, c.fire(names.start, nil), plan.runID())
		contains(t, c.fire(names.stop, obj{"status": "completed"}), "design-done")
		c.silent(names.stop, obj{"status": "completed"})
		w.cli("cancel", plan.runID())
	}
}

func TestThePromptHookStartsNothingAndKeepsNoPrompt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addHostSkills()
	c := &chat{w: w, host: "claude", id: "1"}
	contains(t, c.context("UserPromptSubmit", obj{"prompt": "Design a REST API for the zanzibar orders"}), "single", "skill:api-designer")
	for _, prompt := range []string{"thanks, zanzibar", "what is the status?", "/review the zanzibar API design", ""} {
		c.silent("UserPromptSubmit", obj{"prompt": prompt})
	}
	err := filepath.WalkDir(w.data, func(path string, entry fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte("zanzibar")) || strings.Contains(entry.Name(), ".db") {
			t.Errorf("%s holds the prompt, or is a database", path)
		}
		return err
	})
	if err != nil || w.daemonPID() != 0 {
		t.Errorf("%v, daemon %d", err, w.daemonPID())
	}
}

func TestAFailingHookNeverBlocks(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("file", "")
	w.configure("lease: [")
	event := `{"session_id":"1","hook_event_name":"Stop"}`
	for _, c := range []struct {
		stdin  string
		args   []string
		status int
	}{
		{"", []string{"claude"}, 0}, {"[", []string{"codex"}, 0}, {event, []string{"claude"}, 0},
		{strings.Repeat(" ", 9<<20), []string{"claude"}, 0}, {event, []string{"claude", "--data-dir", "file"}, 0},
		{event, []string{"emacs"}, 1}, {event, []string{"claude", "--new-flag"}, 1}, {event, nil, 1},
	} {
		cmd := w.command(binary, append([]string{"hook"}, c.args...)...)
		var stderr bytes.Buffer
		cmd.Stdin, cmd.Stderr = strings.NewReader(c.stdin), &stderr
		if out, _ := cmd.Output(); cmd.ProcessState.ExitCode() != c.status || len(out) > 0 || stderr.Len() == 0 {
			t.Errorf("%v: status %d, printed %q and %q", c.args, cmd.ProcessState.ExitCode(), out, &stderr)
		}
	}
}

func TestStopLeavesAPersonsDecisionAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addHostSkills()
	w.write(".signalbox/checks.yaml", "approvals: [implement]\n")
	c := w.chat("claude", "1")
	// The user names a skill before there is a phase.
	c.silent("UserPromptExpansion", obj{"expansion_type": "slash_command", "command_name": "api-designer"})
	plan := c.use("plan_work", obj{"objective": threePhases, "explicit_skill_ids": []string{"skill:api-designer"}})
	c.call("get_router_status", obj{"workflow_run_id": plan.runID()}).want("phases.0.activation_status", "verified")
	c.silent("UserPromptSubmit", obj{"prompt": "Write unit tests to verify it"})

	proposal := c.use("propose_support_consent", plan.address(obj{"support_skill_ids": []string{"skill:go-coder"}, "purpose": "stubs"}))
	c.silent("Stop", nil)
	c.use("transition_support_consent", obj{"proposal_id": proposal.str("proposal_id"), "action": "reject"})
	c.use("evaluate_gate", plan.gate()).want("work_item.status", "awaiting-approval")
	c.silent("Stop", nil)
}

// BenchmarkPromptHook runs the prompt hook and `version` in turn, as new processes, with 500 skills installed.
func BenchmarkPromptHook(b *testing.B) {
	w := newWorld(b)
	subjects := strings.Fields("API database frontend queue cache billing search logging deployment schema auth metrics email storage mobile " +
		"network compiler parser scheduler dashboard webhook container pipeline ledger catalog")
	tasks := strings.Fields("design implement test review document debug migrate profile secure release monitor refactor audit plan model tune port lint package translate")
	for i := range 500 {
		subject, task := subjects[i%len(subjects)], tasks[i/len(subjects)]
		w.write(filepath.Join(w.home, ".claude", "skills", task+"-"+strings.ToLower(subject), "SKILL.md"), fmt.Sprintf(
			"---\nname: %[1]s-%[3]s\ndescription: How to %[1]s a %[2]s in production. Use when the user asks to %[1]s the %[2]s or mentions %[2]s trouble.\n---\n%[4]s",
			task, subject, strings.ToLower(subject), strings.Repeat("\n## Step\n\nRead the code, change one thing and check the result.\n", 80)))
	}
	// The index does not trust a file that has only just been written.
	time.Sleep(3 * time.Second)
	c := &chat{w: w, host: "claude", id: "1"}
	contains(b, c.context("UserPromptSubmit", obj{"prompt": threePhases}), "skill:design-api")
	var hook, version []time.Duration
	for b.Loop() {
		began := time.Now()
		c.fire("UserPromptSubmit", obj{"prompt": threePhases})
		between := time.Now()
		w.cli("version")
		hook, version = append(hook, between.Sub(began)), append(version, time.Since(between))
	}
	median := func(all []time.Duration) float64 { slices.Sort(all); return all[len(all)/2].Seconds() * 1000 }
	b.ReportMetric(median(hook), "hook-ms")
	b.ReportMetric(median(version), "version-ms")
	b.ReportMetric(median(hook)/median(version), "x-version")
}
