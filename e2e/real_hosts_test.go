//go:build hosts

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/internal/checks"
	"github.com/signalbox-mcp/signalbox/models"
)

// These tests run the real claude, codex and gemini from PATH. docs/hosts.md has the command.

func realWorld(t *testing.T, host string) (*world, *standIn) {
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, device := range interfaces {
		if device.Flags&net.FlagUp != 0 && device.Flags&net.FlagLoopback == 0 {
			t.Fatalf("%s is up: run this in a network namespace that has only loopback", device.Name)
		}
	}
	w, model := newWorld(t), newStandIn()
	t.Cleanup(model.Close)
	w.addHostSkills()
	w.cli("install", host)
	// From here on only what install wrote tells the host where the data is.
	w.env = []string{"SIGNALBOX_DATA_DIR="}
	return w, model
}

func (w *world) readSettings(path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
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

// checkLoop has a host plan, load a skill and stop early, be reminded, pass the gate, and start again.
func (w *world) checkLoop(model *standIn, run func(prompt string), steps []step, alsoHeard ...string) {
	heard := model.play(steps, func() { run(threePhases) })
	contains(w.t, heard, append(alsoHeard, "Plan, route and track coding work", "this reads as phased work", "loaded in phase design", "gate of phase design is still open", `"passed":true`)...)
	if strings.Contains(heard, "gate of phase implement") {
		w.t.Error("one reminder led to another")
	}
	runID := w.json("status", "--data-dir", w.data).str("runs.0.workflow_run_id")
	w.json("status", runID, "--data-dir", w.data).want("phases.0.status", "completed", "phases.0.activation_status", "verified")
	contains(w.t, model.play(nil, func() { run("hello") }), "this workspace has unfinished work", runID)
}

func TestRealClaudeCode(t *testing.T) {
	w, model := realWorld(t, "claude")
	// What Claude Code stores when the user trusts the folder.
	state := filepath.Join(w.home, ".claude.json")
	trust := string(models.JSON(obj{w.workspace: obj{"hasTrustDialogAccepted": true}}))
	w.write(state, strings.Replace(w.readSettings(state), "{", `{"projects": `+trust+",", 1))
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
	}, `"valid":true`, "using lease-", "approve an action of risk R2")
}

func TestRealCodex(t *testing.T) {
	w, model := realWorld(t, "codex")
	config := filepath.Join(w.home, ".codex", "config.toml")
	settings := fmt.Sprintf("model = 'stand-in'\nmodel_provider = 'local'\n[model_providers.local]\nname = 'local'\nbase_url = '%s/v1'\nwire_api = 'responses'\n%s", model.URL, w.readSettings(config))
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
	}, `"valid":true`)

	w.write(checks.FileName, "checks:\n  - {id: ok, run: 'true', gates: ['*']}\n")
	rules, err := checks.Read(w.workspace)
	if err != nil || checks.Trust(w.dir(), w.workspace, rules, os.Getenv("PATH")) != nil {
		t.Fatal("cannot trust the check", err)
	}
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
}

// codexTrust is what Codex adds to its settings when the user trusts the hooks under /hooks.
func (w *world) codexTrust() string {
	cmd := w.command("codex", "app-server")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	defer func() { in.Close(); _ = cmd.Wait() }()
	fmt.Fprintln(in, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}`+"\n"+`{"id":2,"method":"hooks/list","params":{}}`)
	var answer struct {
		ID     int
		Result struct {
			Data []struct {
				Hooks []struct{ Key, CurrentHash string }
			}
		}
	}
	for answers := json.NewDecoder(out); answer.ID != 2; {
		if err := answers.Decode(&answer); err != nil {
			w.t.Fatal(err)
		}
	}
	var trust strings.Builder
	for _, hook := range answer.Result.Data[0].Hooks {
		fmt.Fprintf(&trust, "[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.CurrentHash)
	}
	return trust.String()
}

func TestRealGemini(t *testing.T) {
	w, model := realWorld(t, "gemini")
	w.write(filepath.Join(w.home, ".gemini", "trustedFolders.json"), string(models.JSON(obj{w.workspace: "TRUST_FOLDER"})))
	w.write(".gemini/settings.json", `{"security": {"auth": {"selectedType": "gemini-api-key"}}}`)
	w.env = append(w.env, "GOOGLE_GEMINI_BASE_URL="+model.URL, "GEMINI_API_KEY=stand-in")
	contains(t, w.runHost("gemini", "mcp", "list"), "signalbox", "Connected")
	ours := func(tool string, args obj) step { return step{name: "mcp_signalbox_" + tool, args: args} }
	run := func(prompt string) {
		w.runHost("gemini", "-m", "gemini-2.5-pro", "--allowed-tools", "activate_skill,mcp_signalbox_plan_work,mcp_signalbox_evaluate_gate", "-p", prompt)
	}
	w.checkLoop(model, run, []step{ours("plan_work", planArgs), {name: "activate_skill", args: obj{"name": "api-designer"}}, {}, ours("evaluate_gate", gateArgs)})
}
