package e2e

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/signalbox-mcp/signalbox/internal/database"
	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
)

func (w *world) hasWorkflow(id string) (exists bool) {
	w.t.Helper()
	w.temporal(func(ctx context.Context, c client.Client) error {
		_, err := c.DescribeWorkflowExecution(ctx, id, "")
		if _, gone := errors.AsType[*serviceerror.NotFound](err); gone {
			return nil
		}
		exists = true
		return err
	})
	return exists
}

func (w *world) withStore(change func(*store.Store) error) {
	w.t.Helper()
	db, err := store.Open(w.dir(), "")
	if err == nil {
		err = errors.Join(change(db), db.Close())
	}
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) projectionFiles() []string {
	files, _ := filepath.Glob(store.Path(w.dir()) + "*")
	return files
}

func TestForgetDeletesARunWithItsChildrenAndHistory(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	kept := a.plan("Rename the cart module")
	run := a.plan(threePhases + " for zebrafish")
	a.pass(run, obj{"notes": "zebrafish"})
	goal := a.planGoal(obj{"id": "api", "objective": threePhases + " for zebrafish"})
	a.pass(a.claimIn(goal, "one"))

	w.cli("forget", run.runID())
	w.cli("forget", goal.runID())
	for _, id := range []string{run.runID(), run.runID() + "/design", run.runID() + "/implement", goal.runID(), goal.runID() + "/api", goal.runID() + "/api/design", goal.runID() + "/api/implement"} {
		w.eventually("the deletion of "+id, func() bool { return !w.hasWorkflow(id) })
	}
	a.refused("capability-unavailable", "evaluate_gate", run.gate())
	a.refused("capability-unavailable", "get_next_work", goal.inRun())
	w.json("status").want("runs.0.workflow_run_id", kept.runID(), "runs.1", nil)
	for _, file := range w.projectionFiles() {
		if data, err := os.ReadFile(file); err != nil || bytes.Contains(data, []byte("zebrafish")) {
			t.Errorf("%s still holds the run's text (%v)", file, err)
		}
	}
}

func TestALostProjectionIsRebuiltFromHistory(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	closed := a.plan("Rename the cart module")
	a.pass(closed)
	run := a.plan(threePhases)
	a.call("record_work_event", a.pass(run, obj{"notes": "Paged by cursor"}).event("start"))
	goal := a.planGoal(workItem("api"), workItem("web", "api"), workItem("docs", "api"))
	web := a.pass(a.claimIn(goal, "one"), obj{"notes": "Use v2"})
	a.call("record_work_event", web.event("start"))
	before := w.cli("status", run.runID(), "--json") + w.cli("status", goal.runID(), "--json")

	a.Close()
	w.stopDaemon()
	for _, file := range w.projectionFiles() {
		if err := os.Remove(file); err != nil {
			t.Fatal(err)
		}
	}
	if after := w.cli("status", run.runID(), "--json") + w.cli("status", goal.runID(), "--json"); after != before {
		t.Errorf("rebuilt as\n%s\nfrom\n%s", after, before)
	}
	a = w.agent()
	docs := a.claimIn(goal, "two").want("work_item.objective", "Build the docs part", "work_item.notes.0.text", "Use v2")
	a.pass(web)
	a.pass(docs).want("run_status", "completed")
	a.pass(a.pass(w.agent().call("get_next_work", nil))).want("run_status", "completed")
	w.eventually("the closed run", func() bool { _, err := w.try("status", closed.runID()); return err == nil })
}

func TestAProjectionAheadOfHistoryIsUndoneAfterACrash(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	plan := a.plan(threePhases)
	a.call("record_work_event", plan.event("start"))
	w.killDaemon()
	// As if the daemon had died between projecting a pass and committing it.
	w.withStore(func(db *store.Store) error {
		phase, err := db.Phase(t.Context(), plan.runID(), "design")
		phase.OpenGate(models.Command{CheckIDs: []string{"design-done"}}, false, phase.UpdatedAt)
		phase.CloseGate(models.Execution{}, phase.UpdatedAt)
		return errors.Join(err, db.SavePhase(t.Context(), &phase))
	})
	a.call("get_next_work", nil).want("work_item.phase_id", "design", "work_item.state_version", 2)
}

func TestAClosedRunStaysReadableAfterItsHistoryIsGone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	closed, open := a.plan("Rename the cart module"), a.plan(threePhases)
	a.pass(closed, obj{"notes": "Now called basket"})
	second := a.pass(open)
	w.stopDaemon()
	if err := os.RemoveAll(w.dir().Path("engine")); err != nil {
		t.Fatal(err)
	}
	a.call("get_router_status", closed.inRun()).want("phases.0.notes", "Now called basket")
	if w.hasWorkflow(open.runID()) {
		t.Fatal("the history is still there")
	}
	a.pass(closed).want("replayed", true)
	// An open one is started again from its projection.
	a.pass(a.pass(second)).want("run_status", "completed")
}

func TestARunEndedFromTemporalShowsAsCancelled(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	terminated, cancelled, goal := a.plan(threePhases), a.plan(threePhases), a.planGoal(workItem("a"))
	a.call("record_work_event", terminated.event("start"))
	a.call("record_work_event", cancelled.event("start"))
	w.temporal(func(ctx context.Context, c client.Client) error {
		return errors.Join(c.TerminateWorkflow(ctx, terminated.runID(), "", "by hand"), c.CancelWorkflow(ctx, cancelled.runID(), ""), c.TerminateWorkflow(ctx, goal.runID(), "", "by hand"))
	})
	for _, run := range []result{terminated, cancelled, goal} {
		w.eventually("the run to end", func() bool { return a.call("get_next_work", run.inRun()).get("run_status") == "cancelled" })
		a.refused("transition-not-allowed", "evaluate_gate", run.gate())
	}
}

func TestACorruptRunGivesOnlyACorrelationID(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	plan := w.agent().plan(threePhases)
	db, err := database.SQLite(store.Path(w.dir()))
	if err == nil {
		err = errors.Join(db.Exec("UPDATE runs SET head = '{secret'").Error, database.Close(db))
	}
	if err != nil {
		t.Fatal(err)
	}
	for tool, args := range map[string]obj{"get_next_work": plan.inRun(), "evaluate_gate": plan.gate(), "record_work_event": plan.event("start")} {
		a := w.agent()
		refusal := a.refused("internal-error", tool, args).want("message", "Signalbox could not complete the call")
		a.Close()
		contains(t, a.log.String(), "correlation_id="+refusal.str("correlation_id")+" ", "invalid character")
	}
	w.cli("forget", plan.runID())
}
