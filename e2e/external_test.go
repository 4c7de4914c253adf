//go:build external && unix

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/signalbox-mcp/signalbox/internal/database"
)

func freeLoopbackPort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// runServer keeps a program running until the test ends or stop is called.
func runServer(t testing.TB, cmd *exec.Cmd) (stop func()) {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatalf("these tests need temporal, initdb and postgres on PATH: %v", err)
	}
	stop = func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// devServer is a stock temporal server start-dev.
type devServer struct {
	host *world
	port string
	stop func()
}

func startDevServer(t testing.TB) *devServer {
	s := &devServer{host: newWorld(t), port: freeLoopbackPort(t)}
	s.start()
	return s
}

func (s *devServer) address() string { return "127.0.0.1:" + s.port }

func (s *devServer) start() {
	cmd := s.host.command("temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", s.port, "--db-filename", "temporal.db")
	cmd.Env = append(cmd.Env, "TEMPORAL_VERSION_CHECK_DISABLED=1")
	s.stop = runServer(s.host.t, cmd)
	s.host.eventually("the dev server", func() bool {
		return s.host.command("temporal", "workflow", "list", "--address", s.address()).Run() == nil
	})
}

// history is a workflow's history as anyone with access to the cluster sees it.
func (s *devServer) history(workflowID string) string {
	out, err := s.host.command("temporal", "workflow", "show", "--address", s.address(), "--workflow-id", workflowID, "--detailed").CombinedOutput()
	if err != nil {
		s.host.t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

// startPostgres returns the URL of an empty database.
func startPostgres(t testing.TB) string {
	const nobody = 65534
	// The test's own folder is closed to the user that PostgreSQL runs as.
	dir, err := os.MkdirTemp("", "signalbox-postgres-") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	attributes := &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		// PostgreSQL refuses to run as root.
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(dir, nobody, nobody); err != nil {
			t.Fatal(err)
		}
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(program, append(args, "-D", filepath.Join(dir, "data"))...)
		cmd.Dir, cmd.SysProcAttr = dir, attributes
		return cmd
	}
	if out, err := command("initdb", "--no-sync", "--auth=trust", "--username=signalbox", "--encoding=UTF8").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	port := freeLoopbackPort(t)
	runServer(t, command("postgres", "-h", "127.0.0.1", "-p", port, "-k", dir))
	url := "postgres://signalbox@127.0.0.1:" + port + "/postgres?sslmode=disable"
	(&world{t: t}).eventually("PostgreSQL", func() bool {
		db, err := database.Postgres(url)
		return err == nil && database.Close(db) == nil
	})
	return url
}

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
	w.cli("stop", "--leave-open-runs")
	second := a.plan("Fix the typo in the header")
	contains(t, server.history(second.runID()+"/single-work"), "header")

	switchTo("")
	a.refused("engine-unavailable", "get_next_work", nil).mentions("strand", second.runID())
	switchTo(external)
	a.pass(second).want("run_status", "completed")
	switchTo("")
	a.pass(first).want("run_status", "completed")
}

func TestExternalPayloadsAreEncryptedAndTheUIStillShowsThem(t *testing.T) {
	t.Parallel()
	server := startDevServer(t)
	w := newWorld(t)
	w.configure("temporal: {address: '" + server.address() + "', encrypt: true}")
	plan := w.json("plan", threePhases)
	w.openTemporalUI().readAndSteer(w, plan)
	contains(t, server.history(plan.runID()), "WorkflowExecutionStarted")
	server.stop()
	files, _ := filepath.Glob(filepath.Join(server.host.workspace, "temporal.db*"))
	stored := ""
	for _, file := range files {
		data, _ := os.ReadFile(file)
		stored += string(data)
	}
	if !strings.Contains(stored, plan.runID()) || strings.Contains(stored, "orders API") || strings.Contains(stored, w.workspace) {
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
		w.configure(fmt.Sprintf("lease: 5s\ndatabase: %q\ntemporal: {address: %q, encrypt: true}", postgres, server.address()))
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
	first.pass(api, obj{"notes": "Paged by cursor"})
	first.Kill()
	laptop.killDaemon()

	second.pass(second.pass(second.pass(admin)))
	taken := claim(second, "desktop").
		want("work_item.phase_id", "api@2/implement", "work_item.notes", []obj{{"from": "api/design", "text": "Paged by cursor"}})
	web := second.pass(second.pass(taken)).want("work_item.work_item_id", "web")
	second.pass(web).want("run_status", "completed")
	laptop.agent().call("get_router_status", obj{"workflow_run_id": goal.runID()}).want("runs.0.run_status", "completed")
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
