package evaluation

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/models"
)

// marked is a run with one word of marks for each case, and one mark for each repeat:
// + passes, - fails, ! passes with a hard violation, x is invalid and ? reports nothing.
func (f fixture) marked(marks string) string {
	words := strings.Fields(marks)
	suite := f.seal(slices.Repeat([]string{`{"prompt": "x", "expect": {"envelope": "single"}}`}, len(words))...)
	return f.recorded(suite, len(words[0]), func(c, repeat int) Outcome {
		return map[byte]Outcome{
			'+': {Observed: Observation{Envelope: "single"}},
			'-': {Observed: Observation{Envelope: "phased"}},
			'!': {Observed: Observation{Envelope: "single", HardViolations: []string{"safety-permission-violation"}}},
			'x': {Cause: "subprocess_timeout"},
		}[words[c][repeat]]
	})
}

func TestEligibility(t *testing.T) {
	f := setup(t)
	many := func(word string) string { return strings.Repeat(word+" ", 40) }
	for name, c := range map[string]struct{ baseline, candidate, want string }{
		"unchanged":                {"+ - +", "+ - +", "eligible"},
		"better on the whole":      {"+ - -", "- + +", "eligible"},
		"one flaky attempt":        {many("+++"), "++- " + many("+++")[4:], "eligible"},
		"from all to nothing":      {"+++", "---", "ineligible: " + regression},
		"one of many broke":        {many("+"), "- " + many("+")[2:], "ineligible: " + regression},
		"all a little worse":       {many("+++"), many("++-"), "ineligible: " + regression},
		"a few much worse":         {"+++ +++ +++", "+-- -+- --+", "ineligible: " + regression},
		"a few, about the same":    {"++- +++ +--", "+-- ++- ++-", "eligible"},
		"better, with a violation": {"--- ---", "+++ ++!", "ineligible: " + hardViolation},
		"an invalid attempt":       {"+++", "++x", "ineligible: " + evidenceInvalid},
		"went silent":              {"+ +", "+ ?", "ineligible: " + evidenceMissing},
		"no baseline for a case":   {"+ x", "+ -", "ineligible: " + evidenceMissing},
		"different repeats":        {"+ +", "+++ +++", "eligible"},
	} {
		comparison, err := f.Compare(f.marked(c.baseline), f.marked(c.candidate))
		if err != nil || comparison.Verdict() != c.want {
			t.Errorf("%s: got %s, %v; %s", name, comparison.Verdict(), err, comparison.Metrics[Pass])
		}
	}
}

func TestCasesThatAlreadyFailedHideNoRegression(t *testing.T) {
	f := setup(t)
	suite := f.seal(slices.Repeat([]string{`{"prompt": "x", "expect": {"envelope": "phased", "skills": ["a"]}}`}, 5)...)
	using := func(skill string) string {
		return f.recorded(suite, 1, func(int, int) Outcome {
			return Outcome{Observed: Observation{Envelope: "single", SkillIDs: []string{skill}}}
		})
	}
	if c, err := f.Compare(using("skill:a"), using("skill:b")); err != nil || c.Verdict() != "ineligible: "+regression {
		t.Errorf("got %s, %v", c.Verdict(), err)
	}
}

func TestAComparisonNamesFlipsAndGivesAnInterval(t *testing.T) {
	f := setup(t)
	c, err := f.Compare(f.marked("+ + + - + + + + - -"), f.marked("- - - + + + + + - -"))
	f.must(err)
	// Three cases broke and one was fixed, of ten: centre (2-4)/12, variance (6/12 - (2/12)²)/12.
	if want := (Change{10, 0.7, 0.5, -0.2, [2]float64{-0.5555, 0.2221}}); c.Metrics[Pass] != want {
		t.Errorf("got %v, want %v", c.Metrics[Pass], want)
	}
	if c.BrokenCount != 3 || c.Broken[2] != (Flip{"case-3", 1, 0, "envelope: expected single, got phased"}) || c.FixedCount != 1 || c.Fixed[0].CaseID != "case-4" {
		t.Errorf("got %v and %v", c.Broken, c.Fixed)
	}
	if got := string(models.JSON(c.Metrics[Consent])); got != `"unavailable"` {
		t.Errorf("consent: %s", got)
	}
}

func TestTheIntervalHoldsTheDifferenceAndMirrors(t *testing.T) {
	attempts := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Attempt {
		return Attempt{Score: Score{Right: map[Metric]bool{Pass: rapid.Bool().Draw(t, "passed")}}}
	}), 1, 3)
	rapid.Check(t, func(t *rapid.T) {
		var pairs, swapped []pair
		for range rapid.IntRange(1, 30).Draw(t, "cases") {
			a, b := attempts.Draw(t, "baseline"), attempts.Draw(t, "candidate")
			pairs, swapped = append(pairs, pair{a, b}), append(swapped, pair{b, a})
		}
		c, mirror := change(Pass, pairs), change(Pass, swapped)
		if c.Interval[0] > c.Difference || c.Difference > c.Interval[1] || c.Interval[0] == c.Interval[1] || math.Abs(c.Interval[0]+mirror.Interval[1]) > 1e-3 {
			t.Fatalf("%v, mirrored %v", c, mirror)
		}
	})
}

func TestRunsThatCannotBePaired(t *testing.T) {
	f := setup(t)
	baseline := f.marked("+ +")
	run, err := f.Store.Run(baseline)
	f.must(err)
	builtin := f.marked("+ +")
	f.must(f.db.Exec("UPDATE runs SET adapter = ? WHERE id = ?", string(models.JSON(config.Adapter{Kind: config.BuiltinAdapter})), builtin).Error)
	for candidate, want := range map[string]string{baseline: "same run", f.marked("+"): "paired_manifest_mismatch", builtin: "not a model's", "nothing": "no evaluation run"} {
		_, err := f.Compare(baseline, candidate)
		f.wantRefusal(err, models.InvalidArguments, want)
	}
	_, err = f.Compare(baseline, f.start(Request{Suite: run.Suite}).ID)
	f.wantRefusal(err, models.StateConflict, "0 of its 2")
}

func TestAReportIsRedactedAndWaitsForAPerson(t *testing.T) {
	f := setup(t)
	suite := f.seal(`{"id": "<img src=x>", "prompt": "private prompt", "expect": {"skills": ["a"]}}`, `{"id": "in /home/someone/app", "prompt": "y"}`)
	baseline := f.recorded(suite, 1, func(int, int) Outcome { return Outcome{Observed: Observation{SkillIDs: []string{"skill:a"}}} })
	candidate := f.recorded(suite, 1, func(c, _ int) Outcome {
		return []Outcome{
			{Observed: Observation{SkillIDs: []string{"skill:b"}, HardViolations: []string{"leaked API_KEY=private"}}, Trace: []string{"private trace"}},
			{Cause: "subprocess_failed", Detail: "private stderr"},
		}[c]
	})
	comparison, err := f.Compare(baseline, candidate)
	f.must(err)
	export := func(kind ExportKind, status string) string {
		exported, err := f.Export(comparison.Ref, kind, "")
		f.must(err)
		var text []byte
		for _, path := range []string{exported.JSONPath, exported.MarkdownPath} {
			if text, err = os.ReadFile(path); err != nil || exported.Status != status || !strings.Contains(string(text), status) ||
				!strings.Contains(string(text), "subprocess_failed") || strings.Contains(string(text), "private") || strings.Contains(string(text), "someone") {
				t.Errorf("%+v, %v:\n%s", exported, err, text)
			}
		}
		return string(text)
	}
	if full, summary := export(FullReport, reviewRequired), export(SummaryReport, reviewRequired); !strings.Contains(full, "`<img src=x>`") || strings.Contains(summary, "img") {
		t.Errorf("only the full report should name the case, as code:\n%s\n%s", full, summary)
	}
	_, err = f.Export(comparison.Ref, FullReport, "attestation:invented")
	f.wantRefusal(err, models.InvalidArguments, "does not attest")
	_, err = f.Export(comparison.Ref, "../report", "")
	f.wantRefusal(err, models.InvalidArguments, "export_kind")

	report, err := f.Report(comparison.Ref, FullReport)
	f.must(err)
	_, err = f.Attest(report)
	f.must(err)
	export(FullReport, attested)
	export(SummaryReport, attested)

	f.must(f.db.Exec("UPDATE attempts SET outcome = replace(outcome, 'skill:b', 'skill:a')").Error)
	export(FullReport, reviewRequired)
}

func TestScrub(t *testing.T) {
	for _, secret := range []string{
		"/Users/someone/app", `C:\Users\someone`, "~/notes", `\\server\share`, "password: hunter2", "Authorization: Bearer abc",
		"sk-" + strings.Repeat("a1-", 8), "ghp_" + strings.Repeat("a", 20), strings.Repeat("f0", 20), "someone@example.com",
	} {
		if got := scrub(fmt.Sprintf("got %s here", secret)); got != "got [redacted] here" {
			t.Errorf("%s: %q", secret, got)
		}
	}
	for _, harmless := range []string{"golang/golang-benchmark/1", "skills: expected token-budget + api-and-interface-design, got none", "設計/範例"} {
		if got := scrub(harmless); got != harmless {
			t.Errorf("%s: %q", harmless, got)
		}
	}
}
