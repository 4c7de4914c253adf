package envelope

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/models"
)

// example is a model-labelled request.
type example struct {
	ID        string         `json:"id"`
	Objective string         `json:"objective"`
	Envelope  string         `json:"envelope"`
	Stages    []models.Stage `json:"stages"`
}

func readExamples(t testing.TB, path string) []example {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var examples []example
	for line := range strings.Lines(string(data)) {
		var e example
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		examples = append(examples, e)
	}
	return examples
}

func outcome(a Analysis) (string, []models.Stage) {
	var stages []models.Stage
	for _, phase := range a.Phases {
		stages = append(stages, phase.Stage)
	}
	if a.Control {
		return "control", nil
	}
	return string(a.Envelope), slices.Compact(stages)
}

// TestAccuracy holds each set of examples to the targets. With -v it lists the misses.
func TestAccuracy(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.jsonl")
	if len(paths) == 0 {
		t.Fatal("no examples")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".jsonl"), func(t *testing.T) {
			examples := readExamples(t, path)
			var right, singles, heavier, phased, exact, dropped int
			for _, e := range examples {
				a := Analyze(e.Objective)
				envelope, stages := outcome(a)
				sameStages := e.Envelope == "phased" && envelope == "phased" && slices.Equal(stages, e.Stages)
				right += count(envelope == e.Envelope)
				singles += count(e.Envelope == "single")
				heavier += count(e.Envelope == "single" && !a.Control && envelope != "single")
				phased += count(e.Envelope == "phased")
				exact += count(sameStages)
				dropped += count(a.Control && e.Envelope != "control")
				if envelope != e.Envelope || e.Envelope == "phased" && !sameStages {
					t.Logf("%q\n  want %s %v, got %s %v", e.Objective, e.Envelope, e.Stages, envelope, a.Evidence)
				}
			}
			t.Logf("envelopes %d/%d, singles made heavier %d/%d, exact stages %d/%d, work taken for a question %d",
				right, len(examples), heavier, singles, exact, phased, dropped)
			if right*100 < 90*len(examples) || heavier*100 > 5*singles || exact*100 < 75*phased || dropped > 0 {
				t.Error("below target: 90% of envelopes, at most 5% of singles made heavier, 75% of stage lists, no work taken for a question")
			}
		})
	}
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
