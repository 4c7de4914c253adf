//go:build external && unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExternalWorkLoopOnAStockServer(t *testing.T) {
	t.Parallel()
	server := startDevServer(t)
	w := newWorld(t)
	w.addUsualSkills()
	a := w.agentOn(hostOptions{args: []string{"--temporal-address", server.address()}})
	step := a.pass(a.plan(threePhases), obj{"notes": "Paged by cursor"}).want("work_item.primary_skill_id", "skill:go-coder")
	contains(t, server.history(step.runID()), threePhases)
	if _, err := os.Stat(w.dir().Path("engine")); err == nil || len(w.daemonListeners()) != 1 {
		t.Error("the daemon runs a Temporal of its own")
	}

	w.killDaemon()
	a.call("get_next_work", nil).want("work_item.phase_id", "implement", "work_item.notes.0.text", "Paged by cursor")
	server.stop()
	a.refused("engine-unavailable", "evaluate_gate", step.gate()).mentions("cannot reach", server.port)
	server.start()
	a.pass(a.pass(step)).want("run_status", "completed")
}

func TestExternalSwitchingStrandsNoRunSilently(t *testing.T) {
	t.Parallel()
	server := startDevServer(t)
	w := newWorld(t)
	a := w.agent()
	first := a.plan("Fix the typo in the footer")
	switchTo := func(settings string) {
		w.stopDaemon()
		w.configure(settings)
	}
	external := "temporal: {address: '" + server.address() + "'}"

	switchTo(strings.Replace(external, "}", ", namespace: team}", 1))
	a.refused("engine-unavailable", "get_next_work", nil).mentions("has no namespace", "team")
	switchTo(external)
	a.refused("engine-unavailable", "get_next_work", nil).mentions("strand", first.runID(), "--leave-open-runs")
	out, _ := w.try("doctor")
	contains(t, out, "temporal failed", "strand")
	w.cli("stop", "--leave-open-runs")
	a.refused("engine-unavailable", "evaluate_gate", first.gate()).mentions("was left on the embedded Temporal")
	second := a.plan("Fix the typo in the header")
	contains(t, server.history(second.runID()+"/single-work"), "header")

	switchTo("")
	a.refused("engine-unavailable", "get_next_work", nil).mentions("strand", second.runID())
	// Another address of the same cluster is no switch.
	switchTo("temporal: {address: '" + server.remoteAddress() + "', encrypt: false}")
	a.pass(second).want("run_status", "completed")
	switchTo("")
	a.pass(first).want("run_status", "completed")
}

func TestExternalPayloadsAreEncryptedAndTheUIStillShowsThem(t *testing.T) {
	t.Parallel()
	server := startDevServer(t)
	w := newWorld(t)
	w.configure("temporal: {address: '" + server.remoteAddress() + "'}")
	plan := w.json("plan", threePhases)
	w.openTemporalUI().readAndSteer(w, plan)
	contains(t, server.history(plan.runID()), "WorkflowExecutionStarted")
	server.stop()
	files, _ := filepath.Glob(filepath.Join(server.host.workspace, "temporal.db*"))
	var all []byte
	for _, file := range files {
		data, _ := os.ReadFile(file)
		all = append(all, data...)
	}
	if stored := string(all); !strings.Contains(stored, plan.runID()) || strings.Contains(stored, "orders API") || strings.Contains(stored, w.workspace) {
		t.Error("the cluster's database lacks the run, or holds its text")
	}
}

func TestExternalTwoMachinesShareAGoalAndOneIsKilled(t *testing.T) {
	t.Parallel()
	server, postgres := startDevServer(t), startPostgres(t)
	machine := func(remote, skill string) *world {
		w := newWorld(t)
		w.git("remote", "add", "origin", remote)
		w.addSkill(skill, "Design REST APIs: resources, endpoints, schemas and error responses. Use when designing an API.")
		w.configure(fmt.Sprintf("lease: 10s\ndatabase: %q\ntemporal: {address: %q}", postgres.url, server.remoteAddress()))
		w.trustChecks("checks: [{id: tests, run: 'pwd >> ~/checked', gates: [design]}]")
		return w
	}
	laptop, desktop := machine("git@example.test:shop/shop.git", "laptop-designer"), machine("https://example.test/shop/shop", "desktop-designer")
	first, second := laptop.agent(), desktop.agent()
	goal := first.call("plan_work", obj{"objective": "Launch the shop", "work_items": []obj{
		{"id": "api", "objective": threePhases},
		{"id": "admin", "objective": threePhases},
		{"id": "web", "objective": "Build the web part", "depends_on": []string{"api", "admin"}},
	}})
	claim := func(a *agent, claimant string) result {
		return a.call("get_next_work", obj{"workflow_run_id": goal.runID(), "claimant": claimant, "wait_seconds": 60})
	}

	second.refused("engine-unavailable", "get_next_work", nil).mentions("payload.key is missing")
	key, err := os.ReadFile(laptop.dir().Path("config", "payload.key"))
	if err != nil {
		t.Fatal(err)
	}
	desktop.write(desktop.dir().Path("config", "payload.key"), string(key))
	second.call("get_router_status", nil).want("runs.0.workflow_run_id", goal.runID())

	api := claim(first, "laptop").want("work_item.work_item_id", "api", "work_item.primary_skill_id", "skill:laptop-designer")
	admin := claim(second, "desktop").want("work_item.work_item_id", "admin", "work_item.primary_skill_id", "skill:desktop-designer")
	underWay := first.pass(api, obj{"notes": "Paged by cursor"})
	second.refused("state-conflict", "evaluate_gate", underWay.gate(obj{"claimant": "desktop"}))
	first.Kill()
	laptop.killDaemon()

	second.pass(second.pass(second.pass(admin)))
	taken := claim(second, "desktop").
		want("work_item.phase_id", "api@2/implement", "work_item.notes", []obj{{"from": "api/design", "text": "Paged by cursor"}})
	web := second.pass(second.pass(taken)).want("work_item.work_item_id", "web")
	second.pass(web).want("run_status", "completed")
	for _, w := range []*world{laptop, desktop} {
		if checked := w.noted("checked"); len(checked) != 1 || checked[0] != w.workspace {
			t.Errorf("the machine of %s ran checks in %v", w.workspace, checked)
		}
	}
	laptop.agent().call("get_router_status", obj{"workflow_run_id": goal.runID()}).want("runs.0.run_status", "completed")
}

func TestExternalASharedDatabaseServesOneNamespaceAndItsLossIsNamed(t *testing.T) {
	t.Parallel()
	server, postgres := startDevServer(t), startPostgres(t)
	settings := func(temporal string) string {
		return fmt.Sprintf("database: %q\ntemporal: {%s}", postgres.url, temporal)
	}
	team := fmt.Sprintf("address: %q", server.address())
	member, newcomer := newWorld(t), newWorld(t)
	member.configure(settings(team))
	a := member.agent()
	step := a.plan(threePhases)

	for temporal, cause := range map[string]string{"": "needs a shared Temporal", team + ", namespace: other": "serves the namespace"} {
		newcomer.configure(settings(temporal))
		newcomer.agent().refused("engine-unavailable", "get_next_work", nil).mentions(cause)
		out, _ := newcomer.try("doctor")
		contains(t, out, cause)
	}

	postgres.stop()
	a.refused("engine-unavailable", "get_next_work", nil).mentions("PostgreSQL")
	postgres.start()
	step = a.pass(step)

	member.stopDaemon()
	member.configure("")
	member.agent().refused("engine-unavailable", "get_next_work", nil).mentions("strand", step.runID())
}

func TestExternalStockCLIReachesTheEmbeddedServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	run := w.json("plan", threePhases).runID()
	out, err := w.command("sh", "-c", `eval "$("$0" doctor --temporal-env)" && temporal workflow describe --workflow-id "$1"`, binary, run).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	contains(t, string(out), run, threePhases)
}
