package envelope

import (
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/signalbox-mcp/signalbox/models"
)

// TestWaysToAskForAStage puts each model-labelled clause into a request of two steps.
func TestWaysToAskForAStage(t *testing.T) {
	data, err := os.ReadFile("testdata/clauses.tsv")
	if err != nil {
		t.Fatal(err)
	}
	right, all := 0, 0
	for line := range strings.Lines(string(data)) {
		name, words, _ := strings.Cut(strings.TrimSpace(line), "\t")
		stage := models.Stage(name)
		frames, want := [2]string{"Refactor the importer and %.", "重構匯入功能，%"}, []models.Stage{models.Implement, stage}
		switch {
		case stage == models.Implement:
			frames, want = [2]string{"Find the cause and %.", "找出原因，%"}, []models.Stage{models.Investigate, stage}
		case preparatory(stage):
			frames, want = [2]string{"%, and fix it.", "%，把它修好"}, []models.Stage{stage, models.Implement}
		}
		a := Analyze(strings.Replace(frames[count(utf8.RuneCountInString(words) < len(words))], "%", words, 1))
		_, got := outcome(a)
		if all++; slices.Equal(got, want) {
			right++
		} else {
			t.Logf("%s: %s gave %v", stage, words, got)
		}
	}
	t.Logf("%d of %d clauses", right, all)
	if right*100 < 95*all {
		t.Error("under 95% of the clauses give their stage")
	}
}
