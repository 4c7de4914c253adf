//go:build hosts && unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/models"
)

// These tests run the real claude, codex and gemini from PATH. docs/hosts.md has the command.

// inBothScopes runs a test on an install for the user and on one for the project, and then uninstalls.
func inBothScopes(t *testing.T, host string, test func(t *testing.T, w *world, model *standIn)) {
	for scope, flags := range map[string][]string{"user": nil, "project": {"--project"}} {
		t.Run(scope, func(t *testing.T) {
			requireOnlyLoopback(t)
			w, model := newWorld(t), newStandIn()
			t.Cleanup(model.Close)
			w.addHostSkills()
			w.cli(append([]string{"install", host}, flags...)...)
			// From here on only what install wrote tells the host where the data is.
			w.env = []string{"SIGNALBOX_DATA_DIR="}
			test(t, w, model)
			contains(t, w.runHost(host, "mcp", "list"), binary)
			w.cli(append([]string{"uninstall", host, "--data-dir", w.data}, flags...)...)
			if list := w.runHost(host, "mcp", "list"); strings.Contains(list, binary) {
				t.Errorf("the server is still listed:\n%s", list)
			}
		})
	}
}

func requireOnlyLoopback(t *testing.T) {
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, device := range interfaces {
		if device.Flags&net.FlagUp != 0 && device.Flags&net.FlagLoopback == 0 {
			t.Fatalf("%s is up: run this in a network namespace that has only loopback", device.Name)
		}
	}
}

// readSettings is empty for a file that is missing.
func (w *world) readSettings(path string) string {
	data, err := os.ReadFile(path)
	if err != nil && !os.IsNotExist(err) {
		w.t.Fatal(err)
	}
	return string(data)
}

func (w *world) runHost(program string, args ...string) string {
	w.t.Helper()
	out, err := w.command(program, args...).CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", program, err, out)
	}
	w.t.Logf("%s:\n%s", program, models.Clip(string(out), 2000))
	return string(out)
}

const skillDescription = "Plan, route and track coding work"

var (
	planArgs  = obj{"objective": threePhases}
	gateArgs  = obj{"workflow_run_id": "$workflow_run_id", "phase_id": "design", "check_ids": []string{"design-done"}}
	routeArgs = func(risk string) obj {
		return obj{"route_proposal": obj{
			"workflow_run_id": "$workflow_run_id", "phase_id": "design", "capability_snapshot_id": "$capability_snapshot_id",
			"risk": risk, "action_digest": models.Digest(nil), "primary_selection": obj{"capability_id": "skill:api-designer"},
		}}
	}
)

// addSettings puts members first in a JSON file's object.
func (w *world) addSettings(path string, members obj) {
	text := string(models.JSON(members))
	if old := w.readSettings(path); old != "" {
		text = strings.TrimSuffix(text, "}") + "," + strings.TrimPrefix(old, "{")
	}
	w.write(path, text)
}

// checkLoop has a host plan, load a skill and stop early, be reminded, pass the gate, and start again.
func (w *world) checkLoop(model *standIn, run func(prompt string), steps []step, alsoHeard ...string) {
	heard := model.play(steps, func() { run(threePhases) })
	contains(w.t, heard, append(alsoHeard, "this reads as phased work", "loaded in phase design", "gate of phase design is still open", `"passed":true`)...)
	if strings.Contains(heard, "gate of phase implement") {
		w.t.Error("one reminder led to another")
	}
	runID := w.json("status", "--data-dir", w.data).str("runs.0.workflow_run_id")
	w.json("status", runID, "--data-dir", w.data).want("phases.0.status", "completed", "phases.0.activation_status", "verified")
	contains(w.t, model.play(nil, func() { run("hello") }), "this workspace has unfinished work", runID)
}

func TestRealClaudeCode(t *testing.T) { inBothScopes(t, "claude", driveClaudeCode) }

func driveClaudeCode(t *testing.T, w *world, model *standIn) {
	// What Claude Code stores when the user trusts the folder and approves its server.
	w.addSettings(filepath.Join(w.home, ".claude.json"), obj{"projects": obj{w.workspace: obj{"hasTrustDialogAccepted": true}}})
	w.addSettings(filepath.Join(w.home, ".claude", "settings.json"), obj{"enabledMcpjsonServers": []string{"signalbox"}})
	w.env = append(w.env, "ANTHROPIC_BASE_URL="+model.URL, "ANTHROPIC_API_KEY=stand-in")
	contains(t, w.runHost("claude", "mcp", "list"), "signalbox", "Connected")
	ours := func(tool string, args obj) step { return step{name: "mcp__signalbox__" + tool, args: args} }
	run := func(prompt string) { w.runHost("claude", "-p", prompt, "--allowedTools", "mcp__signalbox Skill Read") }
	w.checkLoop(model, run, []step{
		ours("plan_work", planArgs), {name: "Skill", args: obj{"skill": "api-designer"}},
		ours("sync_runtime_context", obj{}), ours("validate_route", routeArgs("R1")),
		{name: "Read", args: obj{"file_path": filepath.Join(w.workspace, ".claude", "skills", "api-designer", "SKILL.md")}},
		// With nobody to ask, Claude Code turns this one down.
		ours("validate_route", routeArgs("R2")), {}, ours("evaluate_gate", gateArgs),
	}, `"valid":true`, "using lease-", "approve an action of risk R2", skillDescription)

	again := func(prompt string) { w.runHost("claude", "--continue", "-p", prompt) }
	model.play([]step{ours("get_next_work", obj{})}, func() { run("go on") })
	contains(t, model.play(nil, func() { again("/go-coder") }), "go-coder loaded in phase implement")
	again("/compact")
	contains(t, model.play(nil, func() { again("hello") }), "you were working on this run")
}

func TestRealCodex(t *testing.T) { inBothScopes(t, "codex", driveCodex) }

func driveCodex(t *testing.T, w *world, model *standIn) {
	config := filepath.Join(w.home, ".codex", "config.toml")
	settings := fmt.Sprintf("model = 'stand-in'\nmodel_provider = 'local'\n[model_providers.local]\nname = 'local'\nbase_url = '%s/v1'\nwire_api = 'responses'\n"+
		"[projects.%q]\ntrust_level = 'trusted'\n%s", model.URL, w.workspace, w.readSettings(config))
	w.write(config, settings)
	report, _ := w.try("doctor", "--data-dir", w.data)
	contains(t, report, "until you trust them")
	w.write(config, settings+w.codexTrust())
	w.cli("doctor", "--data-dir", w.data)

	ours := func(tool string, args obj) step { return step{"mcp__signalbox", tool, args} }
	load := step{name: "exec_command", args: obj{"cmd": "cat .agents/skills/api-designer/SKILL.md"}}
	run := func(prompt string) { w.runHost("codex", "exec", prompt) }
	w.checkLoop(model, run, []step{
		ours("plan_work", planArgs), load, ours("sync_runtime_context", obj{}), ours("validate_route", routeArgs("R1")), {}, ours("evaluate_gate", gateArgs),
	}, `"valid":true`, "signalbox/SKILL.md")
	again := func(prompt string) { w.runHost("codex", "exec", "resume", "--last", prompt) }
	compactAtOnce := func() { w.runHost("codex", "exec", "-c", "model_auto_compact_token_limit=1", "go on") }
	contains(t, model.play([]step{ours("get_next_work", obj{})}, compactAtOnce), "you were working on this run")
	contains(t, model.play(nil, func() { again("use $go-coder") }), "go-coder loaded in phase implement")

	w.trustChecks("checks: [{id: ok, run: 'true'}]")
	phase := func(more obj) obj {
		more["workflow_run_id"], more["phase_id"] = "$workflow_run_id", "api/single-work"
		return more
	}
	items := []obj{{"id": "api", "objective": "Design the orders REST API"}, {"id": "docs", "objective": "Write the guide"}}
	contains(t, model.play([]step{
		{"goals", "create_goal", obj{"objective": "Ship orders"}},
		ours("plan_work", obj{"objective": "Ship orders", "goal_binding_id": "goal", "work_items": items}),
		load, ours("record_work_event", phase(obj{"observation": obj{"transition": "start"}})),
		ours("evaluate_gate", phase(obj{"check_ids": []string{models.SingleGate}})),
		{"goals", "update_goal", obj{"status": "complete"}}, ours("get_next_work", obj{}),
	}, func() { run("Set a goal: ship orders") }), `"status":"active","event_ids"`, `"evidence_class":"router-executed-check"`, "the native Goal is complete")

	// The user changes the Goal from outside the conversation.
	thread := model.latest("threadId")
	w.askCodex("thread/goal/set", obj{"threadId": thread, "status": "paused"})
	contains(t, model.play([]step{ours("get_next_work", obj{})}, func() { again("go on") }), "the native Goal is paused")
	w.askCodex("thread/goal/set", obj{"threadId": thread, "status": "active", "objective": "Ship refunds"})
	contains(t, model.play([]step{ours("get_next_work", obj{}), {"goals", "update_goal", obj{"status": "complete"}}}, func() { again("go on") }), "has been edited")
}

// askCodex makes one request of Codex's app-server.
func (w *world) askCodex(method string, params obj) result {
	cmd := w.command("codex", "app-server")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	defer func() { in.Close(); _ = cmd.Wait() }()
	fmt.Fprintln(in, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"},"capabilities":{"experimentalApi":true}}}`)
	fmt.Fprintf(in, "%s\n", models.JSON(obj{"id": 2, "method": method, "params": params}))
	var answer struct {
		ID            int
		Result, Error json.RawMessage
	}
	for answers := json.NewDecoder(out); answer.ID != 2; {
		if err := answers.Decode(&answer); err != nil || answer.Error != nil {
			w.t.Fatalf("%s: %v %s", method, err, answer.Error)
		}
	}
	return parseResult(w.t, string(answer.Result))
}

// codexTrust is what Codex adds to its settings when the user trusts the hooks under /hooks.
func (w *world) codexTrust() string {
	var trust strings.Builder
	list := w.askCodex("hooks/list", obj{})
	for i := range list.count("data.0.hooks") {
		hook := fmt.Sprint("data.0.hooks.", i)
		fmt.Fprintf(&trust, "[hooks.state.%q]\ntrusted_hash = %q\n", list.str(hook+".key"), list.str(hook+".currentHash"))
	}
	return trust.String()
}

func TestRealGemini(t *testing.T) { inBothScopes(t, "gemini", driveGemini) }

func driveGemini(t *testing.T, w *world, model *standIn) {
	w.write(filepath.Join(w.home, ".gemini", "trustedFolders.json"), string(models.JSON(obj{w.workspace: "TRUST_FOLDER"})))
	w.addSettings(filepath.Join(w.home, ".gemini", "settings.json"), obj{"security": obj{"auth": obj{"selectedType": "gemini-api-key"}}})
	w.env = append(w.env, "GOOGLE_GEMINI_BASE_URL="+model.URL, "GEMINI_API_KEY=stand-in")
	contains(t, w.runHost("gemini", "mcp", "list"), "signalbox", "Connected")
	ours := func(tool string, args obj) step { return step{name: "mcp_signalbox_" + tool, args: args} }
	run := func(prompt string) {
		w.runHost("gemini", "-m", "gemini-2.5-pro", "--allowed-tools", "activate_skill,mcp_signalbox_plan_work,mcp_signalbox_evaluate_gate", "-p", prompt)
	}
	w.checkLoop(model, run, []step{ours("plan_work", planArgs), {name: "activate_skill", args: obj{"name": "api-designer"}}, {}, ours("evaluate_gate", gateArgs)}, skillDescription)
}
