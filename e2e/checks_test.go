//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/signalbox-mcp/signalbox/internal/checks"
	"github.com/signalbox-mcp/signalbox/internal/stdioclient"
	"github.com/signalbox-mcp/signalbox/models"
	"github.com/signalbox-mcp/signalbox/workflows"
)

const (
	oneFix = "Fix the rounding of totals"
	// sumCheck passes once the file sum holds 5.
	sumCheck = `checks: [{id: tests, run: 'echo "FAIL unless 5: $(cat sum)"; grep -qx 5 sum', gates: [implement]}]`
	// slowCheck notes the ID of a process that it starts, and ends when the file go appears in the home directory.
	slowCheck = `checks: [{id: slow, run: 'sleep 600 & echo $! >> ~/started; until [ -e ~/go ]; do sleep 0.05; done'}]`
)

// trustChecks does what a yes to signalbox trust does.
func (w *world) trustChecks(yaml string) {
	w.t.Helper()
	w.write(checks.FileName, yaml)
	rules, err := checks.Read(w.workspace)
	if err == nil {
		err = checks.Trust(w.dir(), w.workspace, rules, os.Getenv("PATH"))
	}
	if err != nil {
		w.t.Fatal(err)
	}
}

// noted is the words that scripts have written to a file in the home directory.
func (w *world) noted(name string) []string {
	text, _ := os.ReadFile(filepath.Join(w.home, name))
	return strings.Fields(string(text))
}

func (w *world) awaitNoted(name string, count int) []string {
	w.t.Helper()
	w.eventually(name, func() bool { return len(w.noted(name)) >= count })
	return w.noted(name)
}

func (w *world) awaitProcessEnd(pid string) {
	w.t.Helper()
	number, _ := strconv.Atoi(pid)
	w.eventually("process "+pid+" to end", func() bool { return syscall.Kill(number, 0) != nil })
}

// inBackground makes a call whose answer comes later.
func (a *agent) inBackground(tool string, args obj) <-chan result {
	answer := make(chan result, 1)
	go func() {
		r, err := a.send(tool, args)
		if err != nil {
			r = result{t: a.t, text: err.Error()}
		}
		answer <- r
	}()
	return answer
}

func TestAFailingCheckHoldsTheGateUntilARealFix(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("sum", "4\n")
	w.trustChecks(sumCheck)
	a := w.agent()
	implement := a.pass(a.plan(threePhases)).want("evidence_class", "user-or-agent-reported-local")
	claim := implement.gate(obj{"check_ids": []string{"implement-done", "tests"}, "succeeded": true, "reported_outcome": "All tests pass"})
	failed := a.call("evaluate_gate", claim).want("passed", false, "failures", []string{"check-failed:tests"}, "evidence_class", "router-executed-check",
		"checks.0.exit_status", 1, "checks.0.output_tail", "FAIL unless 5: 4", "work_item.phase_id", "implement")

	w.write(checks.FileName, "checks: [{id: tests, run: true, gates: [implement]}]")
	a.call("evaluate_gate", claim).want("passed", false).mentions("has changed")
	if err := os.Remove(filepath.Join(w.workspace, checks.FileName)); err != nil {
		t.Fatal(err)
	}
	a.call("evaluate_gate", claim).want("passed", false).mentions("is missing")

	w.write("sum", "5\n")
	a.pass(implement).want("evidence_class", "router-executed-check", "checks.0.exit_status", 0, "work_item.phase_id", "verify")
	w.json("status", implement.runID()).want("phases.0.evidence.unchecked", true, "phases.1.evidence.unchecked", nil, "phases.1.evidence.tree_changed", nil)
	w.write("later.go", "package later")
	w.json("status", implement.runID()).want("phases.1.evidence.tree_changed", true)

	w.cli("cancel", implement.runID())
	log := failed.str("checks.0.log_path")
	if _, err := os.Stat(log); err != nil {
		t.Fatal(err)
	}
	w.cli("forget", implement.runID())
	if _, err := os.Stat(log); err == nil {
		t.Error("a forgotten run's log is still there")
	}
}

func TestAClonesChecksNeverRunUntrusted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.trustChecks("checks: [{id: tests, run: 'basename $PWD >> ~/ran'}]")
	w.git("add", "-A")
	w.git("commit", "-qm", "Add checks")
	w.git("clone", "-q", ".", "../clone")
	w.git("worktree", "add", "-q", "../worktree")

	clone := w.in(filepath.Join(w.workspace, "../clone")).agent()
	clone.pass(clone.plan(oneFix).mentions("signalbox trust")).want("evidence_class", "user-or-agent-reported-local", "checks", nil)
	worktree := w.in(filepath.Join(w.workspace, "../worktree")).agent()
	worktree.pass(worktree.plan(oneFix)).want("evidence_class", "router-executed-check")
	if ran := w.noted("ran"); len(ran) != 1 || ran[0] != "worktree" {
		t.Errorf("the check ran in %v", ran)
	}
}

func TestThereIsNoWayRoundACheck(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("sum", "4\n")
	w.write("web/sum", "5\n")
	w.trustChecks(sumCheck)
	a := w.agent()
	for _, args := range []obj{
		{"objective": oneFix},
		{"objective": oneFix, "workspace_root": "web"},
		{"objective": oneFix, "phases": []string{"step-one", "step-two"}},
		{"objective": oneFix, "phases": []string{"design"}},
		{"objective": "Ship it", "work_items": []obj{{"id": "totals", "objective": oneFix, "phases": []string{"document"}}}},
		{"objective": "Ship it", "work_items": []obj{{"id": "totals", "objective": oneFix}}},
	} {
		plan := a.call("plan_work", args)
		a.refused("transition-not-allowed", "record_work_event", plan.event("skip"))
		a.call("evaluate_gate", plan.gate()).want("passed", false, "failures", []string{"check-failed:tests"})
	}

	plan := a.plan(oneFix)
	phase := w.json("status", plan.runID()).str("phases.0.workflow_id")
	w.temporal(func(ctx context.Context, c client.Client) error {
		return errors.Join(c.SignalWorkflow(ctx, phase, "", "event", plan.event("skip")), c.SignalWorkflow(ctx, phase, "", "gate", plan.gate()))
	})
	w.eventually("the verdict", func() bool { return w.json("status", plan.runID()).get("phases.0.evidence") != nil })
	w.json("status", plan.runID()).want("phases.0.evidence.passed", false, "phases.0.refused_signals.0.code", "transition-not-allowed")
}

func TestACheckThatTimesOutFailsAndIsEnded(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.trustChecks(strings.Replace(slowCheck, "id: slow", "id: slow, timeout: 2s", 1))
	a := w.agent()
	a.call("evaluate_gate", a.plan(oneFix).gate()).want("passed", false, "checks.0.cause", "timed out after 2s")
	w.awaitProcessEnd(w.awaitNoted("started", 1)[0])
}

func TestALongCheckAnswersRunningAndIsJoined(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.trustChecks(slowCheck)
	progressed := make(chan struct{})
	progress := sync.OnceFunc(func() { close(progressed) })
	a := w.agentOn(hostOptions{handle: func(m stdioclient.Message) json.RawMessage {
		if m.Method == "notifications/progress" {
			progress()
		}
		return nil
	}})
	plan := a.plan(oneFix)

	// A tool call waits 45 seconds before it answers so. This is its update with less patience.
	var reply models.Reply
	w.temporal(func(ctx context.Context, c client.Client) error {
		gate := models.Command{Call: models.Call{Key: "first"}, Trigger: models.Gate, CheckIDs: []string{plan.str("work_item.exit_gate")}, Patience: time.Millisecond}
		handle, err := c.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
			WorkflowID: models.PhaseWorkflowID(plan.runID(), plan.str("work_item.phase_id")), UpdateName: workflows.CommandUpdate,
			Args: []any{gate}, WaitForStage: client.WorkflowUpdateStageCompleted,
		})
		if err != nil {
			return err
		}
		return handle.Get(ctx, &reply)
	})
	if !reply.Running {
		t.Fatalf("got %+v", reply)
	}

	a.meta = obj{"progressToken": 1}
	mine, other := a.inBackground("evaluate_gate", plan.gate()), w.agent().inBackground("evaluate_gate", plan.gate())
	<-progressed
	w.write(filepath.Join(w.home, "go"), "")
	(<-mine).want("passed", true, "evidence_class", "router-executed-check")
	(<-other).want("passed", true)
	if started := w.noted("started"); len(started) != 1 {
		t.Errorf("the check ran %d times", len(started))
	}
}

func TestADaemonKilledDuringACheckRecovers(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.trustChecks(slowCheck)
	a := w.agent()
	gate := a.inBackground("evaluate_gate", a.plan(oneFix).gate())
	orphan := w.awaitNoted("started", 1)[0]
	w.killDaemon()
	w.awaitProcessEnd(orphan)
	w.awaitNoted("started", 2)
	w.write(filepath.Join(w.home, "go"), "")
	(<-gate).want("passed", true, "run_status", "completed", "evidence_class", "router-executed-check")
}

func TestCancellingARunEndsItsCheck(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.trustChecks(slowCheck)
	a := w.agent()
	plan := a.plan(oneFix)
	gate := a.inBackground("evaluate_gate", plan.gate())
	running := w.awaitNoted("started", 1)[0]
	w.cli("cancel", plan.runID())
	w.awaitProcessEnd(running)
	(<-gate).want("code", "transition-not-allowed")
}

func TestOnlyAPersonReleasesAPhase(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.trustChecks("approvals: [implement, verify]")
	w.write(checks.FileName, "approvals: []")
	a := w.agent()
	waiting := a.pass(a.plan(threePhases)).want("work_item.status", "awaiting-approval")
	a.refused("transition-not-allowed", "evaluate_gate", waiting.gate(obj{"check_ids": []string{"implement-done"}}))
	for _, transition := range []string{"start", "submit", "pause", "resume", "skip"} {
		a.refused("transition-not-allowed", "record_work_event", waiting.event(transition))
	}
	id := waiting.runID() + "/implement"
	if r, err := a.send("transition_support_consent", obj{"proposal_id": id, "action": "approve"}); err != nil || !r.isError {
		t.Fatal(r.text, err)
	}

	w.killDaemon()
	a.call("get_next_work", nil).want("status", "awaiting-approval")
	woken := a.inBackground("get_next_work", obj{"wait_seconds": 600})
	w.json("approve", id).want("status", "approved")
	a.pass((<-woken).want("status", "ready", "work_item.phase_id", "implement")).want("work_item.status", "awaiting-approval")
	w.cli("reject", waiting.runID())
	a.call("get_next_work", obj{"workflow_run_id": waiting.runID()}).want("run_status", "failed")
}

func TestTheShapeOfAPlanDropsNoApproval(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(checks.FileName, "approvals: [release]")
	a := w.agent()
	const both = "Implement the orders API, then release it"
	for _, args := range []obj{
		{"objective": both, "requested_work_mode": "single"},
		{"objective": both, "phases": []string{"implement"}},
		{"objective": oneFix, "phases": []obj{{"phase_id": "implement", "objective": "Release version 2"}, {"phase_id": "verify"}}},
	} {
		a.call("plan_work", args).want("work_item.status", "awaiting-approval")
	}
	plan := a.call("plan_work", obj{"objective": both, "phases": []string{"one", "two"}}).want("work_item.status", "ready")
	a.pass(plan).want("work_item.status", "awaiting-approval")
	a.call("plan_work", obj{"objective": oneFix, "requested_work_mode": "single"}).want("work_item.status", "ready")
}

func TestTheCommandThatAUserIsAskedToRunIsSafeInAShell(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(checks.FileName, `approvals: ["*"]`)
	a := w.agent()
	a.call("plan_work", obj{"objective": oneFix, "phases": []string{"it's $(echo x); false"}})
	command, _, _ := strings.Cut(strings.TrimPrefix(a.call("get_next_work", nil).str("next_call"), "Ask the user to run: signalbox"), ". Then")
	if out, err := w.command("/bin/sh", "-c", `"$0"`+command, binary).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	a.call("get_next_work", nil).want("status", "ready")
}

func TestChecksTrustedInASubfolderHoldForAnAgentThatStartsThere(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	api := w.in(filepath.Join(w.workspace, "api"))
	api.trustChecks("checks: [{id: tests, run: 'basename $PWD; false'}]\napprovals: [release]")
	a := api.agent()
	a.call("evaluate_gate", a.plan(oneFix).gate()).want("passed", false, "checks.0.output_tail", "api", "notice", nil)
	a.plan("Release version 2").want("status", "awaiting-approval")
}

func TestRemovingAWorktreeDropsNoCheck(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.trustChecks("checks: [{id: tests, run: 'true', gates: [implement]}]")
	w.git("commit", "--allow-empty", "-qm", "Start")
	w.git("worktree", "add", "-q", "../worktree")
	a := w.in(filepath.Join(w.workspace, "../worktree")).agent()
	planned := a.plan(oneFix)
	w.git("worktree", "remove", "../worktree")
	a.call("evaluate_gate", planned.gate()).want("passed", false).mentions("no longer a git worktree")
	w.git("worktree", "add", "-q", "../worktree")
	a.pass(planned).want("evidence_class", "router-executed-check")
}

func TestDeletingTheFileDropsNoApprovalOfAnOpenRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(checks.FileName, "approvals: [release]")
	a := w.agent()
	phased := a.plan("Implement the orders API, then release it")
	goal := a.call("plan_work", obj{"objective": "Ship version 2", "work_items": []obj{{"id": "ship", "objective": "Release version 2"}}})
	if err := os.Remove(filepath.Join(w.workspace, checks.FileName)); err != nil {
		t.Fatal(err)
	}
	a.pass(phased).want("work_item.status", "awaiting-approval")
	a.call("get_next_work", obj{"workflow_run_id": goal.runID()}).want("status", "awaiting-approval")
	a.plan("Release version 3").want("work_item.status", "ready")
}

func TestDoctorFindsAChecksFileThatStopsEveryPlan(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(checks.FileName, "aprovals: [release]")
	if out, err := w.try("doctor"); err == nil || !strings.Contains(out, "checks.yaml:1") {
		t.Errorf("got %v: %s", err, out)
	}
}

func TestADaemonStartedFromAGitHookChecksEachWorkspacesOwnRepository(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.trustChecks("checks: [{id: tests, run: 'git rev-parse --git-dir'}]")
	w.git("init", "-q", "../other")
	hook := w.in(filepath.Join(w.workspace, "../other"))
	hook.env = []string{"GIT_DIR=" + filepath.Join(hook.workspace, ".git")}
	hook.cli("plan", oneFix)
	a := w.agent()
	a.pass(a.plan(oneFix)).want("checks.0.output_tail", ".git")
}
