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
	Objective string         `json:"objective"`
	Envelope  string         `json:"envelope"`
	Stages    []models.Stage `json:"stages"`
	// composed marks an example that was put together from clauses, and says nothing of whole requests.
	composed bool
}

const fittedExamples, heldOutExamples = "testdata/*.jsonl", "testdata/heldout/*.jsonl"

func readExamples(t testing.TB, pattern string) []example {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	var examples []example
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			var e example
			if err := json.Unmarshal([]byte(line), &e); err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			examples = append(examples, e)
		}
	}
	if len(examples) == 0 {
		t.Fatalf("no examples in %s", pattern)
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

// TestAccuracy holds the examples to the targets: the held-out ones, which no pattern or
// weight was made from, and the others. With -v it lists the figures, and the misses of the others.
func TestAccuracy(t *testing.T) {
	for name, pattern := range map[string]string{
		"voices": "testdata/heldout/voices.jsonl", "requests": "testdata/heldout/requests.jsonl", "dev": "testdata/dev.jsonl", "fitted": fittedExamples,
	} {
		t.Run(name, func(t *testing.T) {
			examples := readExamples(t, pattern)
			var right, singles, heavier, phased, exact, dropped, staged, rightStage int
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
				if e.Envelope == "single" && len(e.Stages) > 0 {
					staged++
					rightStage += count(envelope == "single" && slices.Equal(stages, e.Stages))
				}
				if name == "fitted" && (envelope != e.Envelope || e.Envelope == "phased" && !sameStages) {
					t.Logf("%q: want %s %v, got %s %v", e.Objective, e.Envelope, e.Stages, envelope, stages)
				}
			}
			t.Logf("envelopes %d/%d, singles made heavier %d/%d, exact stages %d/%d, work taken for a question %d, singles' stages %d/%d",
				right, len(examples), heavier, singles, exact, phased, dropped, rightStage, staged)
			if rightStage*100 < 80*staged {
				t.Error("under 80% of singles have their stage")
			}
			if right*100 < 90*len(examples) || heavier*100 > 5*singles || exact*100 < 75*phased || dropped*100 > len(examples) {
				t.Error("below target: 90% of envelopes, at most 5% of singles made heavier, 75% of stage lists, at most 1% taken for a question")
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
