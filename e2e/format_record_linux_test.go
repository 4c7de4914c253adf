//go:build record

package e2e

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/signalbox-mcp/signalbox/models"
)

var format = flag.Int("format", 1, "the format version to record")

// TestRecordFixture writes a format's data directory, and the histories that finishing its runs gives.
func TestRecordFixture(t *testing.T) {
	t.Setenv("PATH", "/usr/bin:/bin") // trust stores it
	archive := fmt.Sprintf("testdata/format-%d.zip", *format)
	t.Run("data directory", func(t *testing.T) {
		w := fixtureWorld(t)
		w.packFixture(archive, w.openEveryKindOfRun())
	})
	t.Run("histories", func(t *testing.T) {
		w := fixtureWorld(t)
		w.finishFixture(archive)
		w.saveHistories(fmt.Sprintf("../workflows/testdata/format-%d", *format))
	})
}

func (w *world) openEveryKindOfRun() map[string]result {
	w.addUsualSkills()
	w.addSkill("house-style", "How this team likes things done.")
	w.setMemoryPolicy(memoryPolicy("personal", "reviewed"))
	w.trustChecks(`{checks: [{id: slow, run: 'echo $$ >> ~/checking; until [ -e ~/go ]; do sleep 0.05; done', gates: [review]}], approvals: [release]}`)
	suite := w.sealMoody("concurrency: 1", 10, "one", "wait", "three")
	a, last := w.agent(), map[string]result{}

	a.correctToHouseStyle(migrationRequests, nil)
	last["revision"] = a.call("transition_profile_update", a.previewFirstCandidate().profileDecision("approve"))
	a.correctToHouseStyle(localeRequests, nil)
	w.json("memory", "promote").want("waiting_count", 1)

	last["closed"], last["single"] = a.plan("Rename the cart module"), a.plan(oneFix)
	a.pass(last["closed"], obj{"notes": "Now called basket"})
	a.call("record_work_event", last["single"].event("start"))
	a.call("record_work_event", a.plan(threePhases).event("cancel"))

	last["phased"] = a.pass(a.plan(threePhases), obj{"notes": "Paged by cursor"})
	a.call("evaluate_gate", last["phased"].gate(obj{"succeeded": false, "reported_outcome": "2 tests fail"}))
	a.call("record_work_event", last["phased"].event("pause"))

	locked := a.planLocked("use", "api-designer")
	proposal := a.call("propose_support_consent", locked.proposing("go-coder"))
	last["consent"] = parseResult(w.t, string(models.JSON(locked.inRun(obj{"proposal_id": proposal.str("proposal_id")}))))

	last["approval"] = a.pass(a.call("plan_work", obj{"objective": oneFix, "phases": []string{"implement", "release"}}))

	items := []obj{workItem("schema"), {"id": "api", "objective": threePhases, "depends_on": []string{"schema"}}}
	last["goal"] = a.planGoal(items...)
	a.pass(a.pass(a.claimIn(last["goal"], "one")))
	a.call("plan_work", last["goal"].inRun(obj{"work_items": append(items, workItem("web", "api"))}))
	last["undecomposed"] = a.call("plan_work", obj{"objective": "Launch the shop", "requested_work_mode": "managed-goal"})

	last["evaluation"] = a.call("run_model_evaluation", suite).want("status", "running")
	last["check"] = a.call("plan_work", obj{"objective": oneFix, "phases": []string{"review", "document"}})
	a.inBackground("evaluate_gate", last["check"].gate())
	w.awaitNoted("checking", 1)
	a.Kill()
	w.killDaemon()
	return last
}

func (w *world) packFixture(archive string, last map[string]result) {
	index := fixtureIndex{Recorded: time.Now().UTC(), Answers: map[string]json.RawMessage{}}
	for kind, answer := range last {
		index.Answers[kind] = json.RawMessage(answer.text)
	}
	w.write(filepath.Join(fixtureRoot, "index.json"), string(models.JSON(index)))
	// Secrets, logs and what only names this machine's binary stay out.
	for _, pattern := range []string{"shop/.git", "data/cache", "data/engine/secret.pem", "data/daemon/*.log", "data/daemon/newest*", "data/daemon/state*", "data/web*"} {
		paths, _ := filepath.Glob(filepath.Join(fixtureRoot, pattern))
		for _, path := range paths {
			if err := os.RemoveAll(path); err != nil {
				w.t.Fatal(err)
			}
		}
	}
	var packed bytes.Buffer
	files := zip.NewWriter(&packed)
	if err := errors.Join(files.AddFS(os.DirFS(fixtureRoot)), files.Close(), os.WriteFile(archive, packed.Bytes(), 0o644)); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) saveHistories(dir string) {
	w.temporal(func(ctx context.Context, c client.Client) error {
		listed, err := c.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{})
		if err := errors.Join(err, os.MkdirAll(dir, 0o755)); err != nil {
			return err
		}
		for _, info := range listed.Executions {
			var history historypb.History
			for events := c.GetWorkflowHistory(ctx, info.Execution.WorkflowId, info.Execution.RunId, false, 0); events.HasNext(); {
				event, err := events.Next()
				if err != nil {
					return err
				}
				history.Events = append(history.Events, event)
			}
			text, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(&history)
			var packed bytes.Buffer
			packer := gzip.NewWriter(&packed)
			_, writeErr := packer.Write(text)
			name := info.Type.Name + "-" + strings.NewReplacer("/", "-", ":", "-").Replace(info.Execution.WorkflowId) + ".json.gz"
			if err := errors.Join(err, writeErr, packer.Close(), os.WriteFile(filepath.Join(dir, name), packed.Bytes(), 0o644)); err != nil {
				return err
			}
		}
		return nil
	})
}
