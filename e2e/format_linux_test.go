package e2e

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/signalbox-mcp/signalbox/models"
)

// fixtureRoot is where every fixture was recorded and is opened, since runs hold their workspace's absolute path.
const fixtureRoot = "/tmp/signalbox-fixture"

// fixtureIndex is stored beside a fixture's data directory.
type fixtureIndex struct {
	Recorded time.Time
	// Answers holds the last answer about each run, by kind.
	Answers map[string]json.RawMessage
}

// fixtureWorld is an empty fixtureRoot, which the test has to itself.
func fixtureWorld(t *testing.T) *world {
	turn := flock.New(fixtureRoot + ".lock")
	if err := errors.Join(turn.Lock(), os.RemoveAll(fixtureRoot), os.Mkdir(fixtureRoot, 0o700)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(os.RemoveAll(fixtureRoot), turn.Close()); err != nil {
			t.Error(err)
		}
	})
	return worldAt(t, fixtureRoot)
}

func TestEveryReleasedFormatOpensAndItsRunsFinish(t *testing.T) {
	t.Parallel()
	archives, _ := filepath.Glob("testdata/format-*.zip")
	if len(archives) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) { fixtureWorld(t).finishFixture(archive) })
	}
}

func (w *world) unpackFixture(archive string) (index fixtureIndex) {
	files, err := zip.OpenReader(archive)
	if err != nil {
		w.t.Fatal(err)
	}
	defer files.Close()
	if err := os.CopyFS(fixtureRoot, files); err != nil {
		w.t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(fixtureRoot, "index.json"))
	if err := errors.Join(err, json.Unmarshal(text, &index)); err != nil {
		w.t.Fatal(err)
	}
	return index
}

func (w *world) finishFixture(archive string) {
	index := w.unpackFixture(archive)
	last := func(kind string) result { return parseResult(w.t, string(index.Answers[kind])) }
	w.write(filepath.Join(w.home, "go"), "") // lets the interrupted check and attempt end
	a := w.agent()
	resume := func(kind string) result { return a.call("get_next_work", last(kind).inRun()) }
	finish := func(step result) {
		for step.get("work_item") != nil {
			step = a.pass(step)
		}
		step.want("run_status", "completed")
	}

	a.call("get_router_status", last("closed").inRun()).want("phases.0.notes", "Now called basket")
	if time.Since(index.Recorded) < models.AbandonAfter {
		finish(resume("single").want("status", "in-progress"))
	} else {
		w.eventually("the single to be abandoned", func() bool { return resume("single").str("run_status") == "abandoned" })
	}

	paused := resume("phased").want("work_item.status", "paused", "work_item.notes.0.text", "Paged by cursor", "last_gate_failure.reported_outcome", "2 tests fail")
	finish(a.call("record_work_event", paused.event("resume")))

	resume("consent").want("status", "awaiting-consent")
	finish(a.call("transition_support_consent", last("consent").deciding("approve")).want("work_item.support_skill_ids", []string{"skill:go-coder"}))

	w.cli("approve", resume("approval").want("status", "awaiting-approval").runID())
	finish(resume("approval"))

	finish(a.pass(last("check")).want("evidence_class", "router-executed-check"))

	a.call("get_router_status", last("goal").inRun(obj{"plan_revision": 1})).mentions("schema")
	finish(a.claimIn(last("goal"), "one").want("plan_revision", 2, "work_item.phase_id", "api/implement"))

	resume("undecomposed").want("status", "decomposition-required")
	finish(a.call("plan_work", last("undecomposed").inRun(obj{"work_items": []obj{workItem("first")}})))

	a.evaluated(obj{"authorization_ref": "local", "evaluation_run_id": last("evaluation").str("evaluation_run_id")}).want("status", "completed")

	w.json("route", "We need a schema migration for soft deletes").mentions("managed-personal-profile", "house-style")
	w.json("profile", "revisions").mentions(last("revision").str("revision_id"))
	a.call("get_memory_status", nil).want("effective_mode", "reviewed", "memory_store_exists", true)
	w.cli("memory", "promote")
	w.cli("doctor")
}
