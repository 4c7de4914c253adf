package workflows_test

import (
	"compress/gzip"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	sdkworker "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/signalbox-mcp/signalbox/worker"
)

func readHistory(t *testing.T, path string) *historypb.History {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	history, err := client.HistoryFromJSON(text, client.HistoryJSONOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return history
}

func TestRecordedHistoriesReplay(t *testing.T) {
	replayer := sdkworker.NewWorkflowReplayer()
	worker.Register(replayer)
	quiet := log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	replayed := map[string]bool{}
	paths, _ := filepath.Glob("testdata/*/*.json.gz")
	for _, path := range paths {
		history := readHistory(t, path)
		started := history.Events[0].GetWorkflowExecutionStartedEventAttributes()
		replayed[started.WorkflowType.Name] = true
		options := sdkworker.ReplayWorkflowHistoryOptions{OriginalExecution: workflow.Execution{ID: started.WorkflowId, RunID: started.OriginalExecutionRunId}}
		if err := replayer.ReplayWorkflowHistoryWithOptions(quiet, history, options); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	if got := slices.Sorted(maps.Keys(replayed)); !slices.Equal(got, []string{"Evaluation", "Goal", "Phase", "Promotion", "Run"}) {
		t.Errorf("there are histories only of %v", got)
	}
}
