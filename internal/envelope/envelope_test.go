package envelope

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/signalbox-mcp/signalbox/models"
)

func TestTheContractsExample(t *testing.T) {
	api := []string{"ecommerce", "api"}
	want := Analysis{
		Envelope:    models.Phased,
		Signals:     models.Signals{DistinctStages: 3, DependencyEdges: 2},
		ReasonCodes: []string{"multiple-distinct-stages"},
		Phases:      []Phase{{models.Design, "Design the orders API", api}, {models.Implement, "implement it", api}, {models.Verify, "verify it", api}},
		Domains:     api,
		Evidence:    []Evidence{{"design", "Design the orders API"}, {"implement", "implement it"}, {"verify", "verify it"}},
	}
	if diff := cmp.Diff(want, Analyze("Design the orders API, implement it, then verify it")); diff != "" {
		t.Error(diff)
	}
}

func TestEachPhaseKeepsItsWords(t *testing.T) {
	for objective, want := range map[string][]string{
		"Checkout is slow. Find out why, then fix it. Keep the API as it is.": {"investigate Checkout is slow. Find out why", "implement fix it. Keep the API as it is"},
		"Deploy to staging. Once it's up, smoke test login.":                  {"release Deploy to staging", "verify Once it's up, smoke test login"},
		"Ship it, but run the tests first":                                    {"verify run the tests first", "release Ship it"},
		"Publish the package after updating the changelog":                    {"document updating the changelog", "release Publish the package"},
		"先釐清需求，再修復登入問題":                                                       {"clarify 先釐清需求", "implement 修復登入問題"},
		"Backend: add a field. Frontend: show it in the form.":                {"implement Backend: add a field", "implement Frontend: show it in the form"},
		"後端新增收藏 API，前端加一顆按鈕":                                                  {"implement 後端新增收藏 API", "implement 前端加一顆按鈕"},
		" fix the typo in the test code\n":                                    {"implement fix the typo in the test code"},
		"Add a flag, no need for a design doc":                                {"implement Add a flag, no need for a design doc"},
		"\x1b[1;32mFind out why\x1b[0m, then fix it":                          {"investigate Find out why", "implement fix it"},
		"Before you publish the package, run the tests.":                      {"verify run the tests", "release you publish the package"},
		"Write a spec before we write any code":                               {"design Write a spec before we write any code"},
		"Add dark mode. Design it, then build it.":                            {"design Add dark mode. Design it", "implement build it"},
		"Rename the test folder to tests":                                     {"implement Rename the test folder to tests"},
		"Where's the config for the dev server?":                              {"investigate Where's the config for the dev server?"},
		"Trial accounts should expire after 14 days":                          {"implement Trial accounts should expire after 14 days"},
		"Add a modal to confirm deletion and centre it":                       {"implement Add a modal to confirm deletion and centre it"},
		"Can you add a migration for the audit table?":                        {"implement Can you add a migration for the audit table?"},
		"Debounce the button interrupt in the firmware":                       {"implement Debounce the button interrupt in the firmware"},
		"why is it slow?": {"investigate why is it slow?"},
		"":                {"implement "},
	} {
		var got []string
		for _, phase := range Analyze(objective).Phases {
			got = append(got, string(phase.Stage)+" "+phase.Objective)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q gave %q, want %q", objective, got, want)
		}
	}
}

func TestGoalSignals(t *testing.T) {
	for objective, want := range map[string]models.Signals{
		"跨專案修正登入問題":                                           {CrossRepository: true},
		"修正登入問題，請保留進度":                                        {Resumable: true},
		"修正登入問題，不用保留進度":                                       {},
		"Fix it. This is not a multi-week effort":             {},
		"Build it in three milestones":                        {Milestones: true},
		"Do them all: #2 depends on #1, and #3 depends on #2": {DependencyGraph: true},
	} {
		a := Analyze(objective)
		if diff := cmp.Diff(want, a.Signals, cmpopts.IgnoreFields(want, "DistinctStages", "DependencyEdges")); diff != "" {
			t.Errorf("%q: %s", objective, diff)
		}
		if managed := want != (models.Signals{}); managed != (a.Envelope == models.ManagedGoal) {
			t.Errorf("%q is %s", objective, a.Envelope)
		}
	}
}

func TestAFewUnknownWordsAreWork(t *testing.T) {
	for _, objective := range []string{"Something else", "Another one", "The other thing", "dark mode", "另一件事"} {
		if Analyze(objective).Control {
			t.Errorf("%q is taken for a status question", objective)
		}
	}
}

func TestFaultReportsAndCodeQuestionsAreWork(t *testing.T) {
	for _, objective := range []string{
		"still broken on safari", "you left a console.log in", "你剛剛加的那行縮排不對",
		"where do we set the cookie domain", "Do we still use lodash anywhere?", "Where are the email templates?",
	} {
		if Analyze(objective).Control {
			t.Errorf("%q is taken for a status question", objective)
		}
	}
}

func TestPastedTextAsksForNothing(t *testing.T) {
	const orders = "Design it, then test it and deploy to prod across all repos"
	for _, frame := range []string{"Fix this:\n```\n%s\n```", "Change the label to \"%s\"", "Remove `%s`", "Fix this\n> %s", "Fix this\nfunction f(a) { %s }", "Fix this\nERROR %s", "改掉「%s」", "Fix this <!-- %s -->", "- [x] %s\n- [ ] fix it"} {
		if a := Analyze(fmt.Sprintf(frame, orders)); a.Envelope != models.Single {
			t.Errorf("%q is %s: %v", frame, a.Envelope, a.Evidence)
		}
	}
}

func TestTheWayTextIsSavedChangesNothing(t *testing.T) {
	for _, e := range readExamples(t, "testdata/dev.jsonl") {
		envelope, stages := outcome(Analyze(e.Objective))
		for _, variant := range []string{"\ufeff" + e.Objective + "\n", strings.ReplaceAll(e.Objective, "\n", " \r\n"), strings.ReplaceAll(e.Objective, "'", "’"), e.Objective + "\x1b[0m"} {
			if got, gotStages := outcome(Analyze(variant)); got != envelope || !slices.Equal(gotStages, stages) {
				t.Errorf("%q gave %s %v, not %s %v", variant, got, gotStages, envelope, stages)
			}
		}
	}
}

func TestDomains(t *testing.T) {
	for objective, want := range map[string][]string{
		"Cache the login endpoints; each endpoint hits Postgres": {"api", "caching", "auth", "database"},
		"資料庫遷移之後寄信":                                              {"database", "migration", "email"},
		"Fix the login, no docs needed":                          {"auth"},
		"Never cache invoices":                                   {"caching", "billing"},
		"Remove the N+1 queries":                                 {"performance"},
		"Sharpen the image":                                      {"images"},
		"Return a map of names":                                  nil,
		"Zoom the map":                                           {"maps"},
		"Shrink the image in the Dockerfile":                     {"containers"},
		"Restrict invoices to the finance role":                  {"permissions", "billing"},
		"fix the capitalization":                                 nil,
	} {
		if got := Analyze(objective).Domains; !slices.Equal(got, want) {
			t.Errorf("%q gave %v, want %v", objective, got, want)
		}
	}
}

func TestStageOf(t *testing.T) {
	for name, want := range map[string]models.Stage{
		"write-tests": models.Verify, "Deploy": models.Release, "測試": models.Verify, "fix_tests": models.Implement, "designReview": models.Review,
		"release-notes": models.Document, "api-design": models.Design, "釐清需求": models.Clarify, "phase-2": "", "latest": "", "": "",
	} {
		if got, ok := StageOf(name); got != want || ok != (want != "") {
			t.Errorf("%q gave %q, want %q", name, got, want)
		}
	}
	for _, stage := range models.Stages {
		if got, _ := StageOf(string(stage)); got != stage {
			t.Errorf("%s gave %q", stage, got)
		}
	}
}

// TestHeadingsAreKnown catches a slip in a vocabulary file, which would otherwise just never match.
func TestHeadingsAreKnown(t *testing.T) {
	const stage = "(clarify|investigate|design|implement|verify|review|document|release)"
	for file, heading := range map[string]string{
		"stages":  "none silent|" + stage + " (implied|weak|bare|plain|firm|sure)( (yields|cause|wish|gauge|enquiry|nounlike|guess|same))*",
		"names":   stage,
		"goals":   `(against|resumable|cross-repository|milestones|dependency-graph) -?\d( x\d)?`,
		"control": `(against|status|side-question) -?\d`,
		"domains": `[a-z0-9][a-z0-9._-]*( hint| faint)?`,
		"joints":  "none|then|done|before|after|plus|and|comma|colon|stop|aside|resume",
		"leads":   "none|address|order|first|also|once|wish|filler",
		"moods":   "none|dismissal|negation|questioning|reporting|describing|chaining|muting|locating|additional|first|order",
	} {
		data, err := fs.ReadFile(vocabularyFiles, "vocabulary/"+file+".txt")
		if err != nil {
			t.Fatal(err)
		}
		known := regexp.MustCompile(`^\[(@.*|` + heading + `)\]\s*$`)
		for line := range strings.Lines(string(data)) {
			if line[0] == '[' && !known.MatchString(line) {
				t.Errorf("%s.txt has the unknown heading %s", file, line)
			}
		}
	}
}

func TestEveryPhraseCanMatch(t *testing.T) {
	if phrases := loadVocabulary().Unreachable(); len(phrases) > 0 {
		t.Errorf("no request is ever read as %q", phrases)
	}
}

func FuzzAnalyze(f *testing.F) {
	for _, e := range readExamples(f, "testdata/dev.jsonl") {
		f.Add(e.Objective)
	}
	f.Add(strings.Repeat("fix it, then test it, then ", 40))
	f.Fuzz(func(t *testing.T, objective string) {
		a := Analyze(objective)
		if n := len(a.Phases); n == 0 || n > models.MaxPhases || a.Envelope == models.Single && n > 1 || a.Envelope == models.Phased && n < 2 {
			t.Fatalf("%s with %d phases", a.Envelope, n)
		}
		for _, phase := range a.Phases {
			if !slices.Contains(models.Stages, phase.Stage) || !strings.Contains(objective, phase.Objective) || len(phase.Domains) > maxDomains {
				t.Fatalf("bad phase %+v", phase)
			}
			if utf8.ValidString(objective) && !utf8.ValidString(phase.Objective) {
				t.Fatalf("%q splits a character", phase.Objective)
			}
		}
		StageOf(objective)
	})
}

func BenchmarkFirstCall(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		compileVocabulary()
		parseWeights(weightsFile)
	}
}

func BenchmarkAnalyze(b *testing.B) {
	examples := readExamples(b, "testdata/dev.jsonl")
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		Analyze(examples[i%len(examples)].Objective)
	}
}

// BenchmarkLong shows that eight times the text costs about eight times as much, whatever it repeats.
func BenchmarkLong(b *testing.B) {
	for name, unit := range map[string]string{
		"prose": "Find out why the API is slow, then fix the page and add tests. ", "chinese": "先查一下原因再把它改好", "clauses": "test, ",
		"quotes": "“a ", "word": "a-", "list": "- fix it\n", "cues": "the ", "leads": "please ", "marks": "*", "numbers": "1. 2. ",
	} {
		for _, size := range []int{models.MaxObjectiveBytes / 8, models.MaxObjectiveBytes} {
			objective := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprintf("%s/%dKiB", name, size>>10), func(b *testing.B) {
				for b.Loop() {
					Analyze(objective)
				}
			})
		}
	}
}
