package profile

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/signalbox-mcp/signalbox/models"
)

func TestLint(t *testing.T) {
	say := func(keywords ...string) Conditions { return Conditions{Keywords: keywords} }
	twin := rule("a", 0, say("css"))
	twin.ID = "b"
	for _, c := range []struct {
		rules       []Rule
		phase, want string
	}{
		{[]Rule{rule("a", 0, say("css")), rule("b", 0, say("sql"))}, "review", ""},
		{[]Rule{rule("a", 0, say("css")), twin}, "", "error duplicate-rule b a"},
		{[]Rule{rule("a", 0, say("css")), rule("a", 1, say("sql"))}, "", "error duplicate-rule"},
		{[]Rule{rule("a", 0, say("css", "sql")), rule("b", 0, say("sql", "git"))}, "", "error equal-rank-conflict b a"},
		{[]Rule{rule("a", 0, say("unit tests")), rule("b", 1, say("test"))}, "", "error shadowed-rule a b"},
		{[]Rule{rule("a", 1, say("unit tests")), rule("b", 0, say("test"))}, "", ""},
		{[]Rule{rule("a", 1, say("rapid")), rule("b", 2, say("pid"))}, "", ""},
		{[]Rule{rule("a", 0, say("css"))}, "design", "error missing-current-phase a"},
		{[]Rule{rule("a", 0, say("API"))}, "", "advisory lexical-alias-omission a"},
	} {
		var got []string
		for _, issue := range Lint(profileOf(Personal, "p", c.rules...).Text(), c.phase, Personal) {
			got = append(got, words(fmt.Sprint(issue.Severity, " ", issue.Code, " ", issue.RuleID, " ", issue.RelatedRuleID))...)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%v: got %v, want %s", c.rules, got, c.want)
		}
	}
}

func TestARuleMatchesAllThatItCovers(t *testing.T) {
	some := func(t *rapid.T, most int) []string {
		return rapid.SliceOfNDistinct(rapid.SampledFrom(words("a b c")), 0, most, rapid.ID).Draw(t, "values")
	}
	draw := func(t *rapid.T) Rule {
		var match Conditions
		for _, list := range []*[]string{&match.Keywords, &match.Domains, &match.Tags, &match.AllDomains, &match.ExceptDomains} {
			if rapid.IntRange(0, 3).Draw(t, "set") == 3 {
				*list = some(t, 2)
			}
		}
		return rule("r", 0, match)
	}
	rapid.Check(t, func(t *rapid.T) {
		wide, narrow := draw(t), draw(t)
		for range 20 {
			request := Request{Objective: strings.Join(some(t, 3), " "), Domains: some(t, 3), Tags: some(t, 3), Envelope: models.Single}
			matches := func(r Rule) bool {
				return winner(new(Layers).With(Place{}, profileOf(Personal, "p", r)), request) != ""
			}
			if wide.Covers(&narrow) && matches(narrow) && !matches(wide) {
				t.Fatalf("%v is said to cover %v but misses %v", wide.Match, narrow.Match, request)
			}
		}
	})
}

func TestDiffSaysWhatChangedInWords(t *testing.T) {
	before := profileOf(Personal, "p", rule("same", 0, Conditions{}), rule("gone", 0, Conditions{Tags: words("x")}), rule("up", 0, Conditions{}))
	after := profileOf(Personal, "p", rule("new", 0, Conditions{Keywords: words("a b")}), rule("up", 2, Conditions{}), rule("same", 0, Conditions{}))
	want := []Change{
		{"gone", "requests tagged x: run as single, review with skill:gone until done (priority 0)", ""},
		{"up", "requests: run as single, review with skill:up until done (priority 0)", "requests: run as single, review with skill:up until done (priority 2)"},
		{"new", "", `requests that say "a" or "b": run as single, review with skill:new until done (priority 0)`},
	}
	if got := Diff(before, after); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
