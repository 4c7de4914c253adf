package checklist

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/signalbox-mcp/signalbox/models"
)

const launch = `---
owner: web
---
# Launch

Some context.

## Alpha
- [x] Create the schema
- [ ] api: Build the API (depends on Create the schema; writes: api/, go.mod)
  - keep it RESTful

## **Beta**
- [ ] Build the web app {#web}
  - Blocked by: api
  - writes: web/**
- [ ] Drop the code that depends on jQuery

` + "```\n- [ ] an example, not a task\n```\n"

func TestParseReadsAChecklistHoweverItIsSaved(t *testing.T) {
	want := List{Title: "Launch", Items: []Item{
		{ID: "create-schema", Objective: "Create the schema", Milestone: "Alpha", Done: true},
		{ID: "api", Objective: "Build the API\n- keep it RESTful", Milestone: "Alpha", DependsOn: []string{"create-schema"}, WriteScopes: []string{"api/", "go.mod"}},
		{ID: "web", Objective: "Build the web app", Milestone: "Beta", DependsOn: []string{"api"}, WriteScopes: []string{"web/**"}},
		{ID: "drop-code-that-depends-on-jquery", Objective: "Drop the code that depends on jQuery", Milestone: "Beta"},
	}}
	for name, markdown := range map[string]string{
		"clean":           launch,
		"windows":         "\ufeff" + strings.ReplaceAll(launch, "\n", "\r\n"),
		"trailing blanks": strings.ReplaceAll(launch, "\n", "  \n"),
		"upper-case tick": strings.ReplaceAll(launch, "[x]", "[X]"),
		"no blank":        strings.ReplaceAll(launch, "\n- [", "\n-["),
	} {
		got, err := Parse(markdown)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestParseResolvesDependencies(t *testing.T) {
	for markdown, want := range map[string]string{
		"No list here.": "",
		"1. one\n2. two (depends on 1)\n3. three — blocked by #1 and #2":          "one two<one three<one,two",
		"1. one\n1. two\n1. three (depends on step 2)":                            "one two three<two",
		"1. one\n5. two\n9. three, depends on 5":                                  "one two three<two",
		"- [ ] T001 one\n- [ ] T002 [P] two\n- [ ] T003 x (depends on T001-T002)": "T001 T002 T003<T001,T002",
		"- #31 model\n- #32 saves depends on #31":                                 "31 32<31",
		"- Search and replace\n- Undo (depends on search and replace)":            "search-and-replace undo<search-and-replace",
		"- Write the parser for dates\n- Ship (Depends On: write the parser)":     "write-parser-for-dates ship<write-parser-for-dates",
		"- [ ] fix: one\n- [ ] fix: two (depends on: none)":                       "fix-one fix-two",
		"- same\n- same": "same same-2",
		"- a: x\n- b: y (after a)\n- c: z (after lunch)":                   "a b<a c",
		"## M1: Base\n- one\n- two\n## M2\n- three (depends on M1)":        "one two three<one,two",
		"# A\n1. one\n2. two\n# B\n1. six\n2. ten (depends on 1)":          "one two six ten<six",
		"- [ ] base\n- [ ] top (depends on base)\n  - [ ] sub\n- a remark": "base top<base,sub sub<base",
		"1、a：建表\n2、b：同步（依賴 1）\n3、c：查询，依赖任务一和任务二\n4、d：升级依赖版本":               "a b<a c<a,b d",
		"- one\n- two (id: x) (depends on\n  one)":                         "one x<one",
		"- one\n- show `depends on: x` in the UI":                          "one show-depends-on-x-in-ui",
	} {
		list, err := Parse(markdown)
		var got []string
		for _, item := range list.Items {
			got = append(got, strings.TrimSuffix(item.ID+"<"+strings.Join(item.DependsOn, ","), "<"))
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q gave %q, %v; want %q", markdown, got, err, want)
		}
	}
}

func TestAnIDSurvivesEditsAroundIt(t *testing.T) {
	before, _ := Parse("- 建立資料表\n- 寫同步程式")
	after, _ := Parse("- 先訪談\n- 寫同步程式（依賴 建立資料表）\n- 建立資料表")
	if after.Items[1].ID != before.Items[1].ID || !cmp.Equal(after.Items[1].DependsOn, []string{before.Items[0].ID}) {
		t.Errorf("before %v, after %v", before, after)
	}
}

func TestRepeatedHeadingsStayApart(t *testing.T) {
	list, _ := Parse("## v1\n### Tests\n- one\n## v2\n### Tests\n- two\n### Docs\n- three")
	for i, want := range []string{"v1 / Tests", "v2 / Tests", "Docs"} {
		if got := list.Items[i].Milestone; got != want {
			t.Errorf("milestone %d is %q, want %q", i, got, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, c := range []struct {
		markdown, message string
		code              models.Code
	}{
		{"# T\n\n- one\n- two (depends on thre)", `line 4 depends on "thre"`, models.InvalidArguments},
		{"- one\n- two depends on T9", `line 2 depends on "T9"`, models.InvalidArguments},
		{"- add x\n- add y\n- z (depends on add)", "line 3", models.InvalidArguments},
		{"- one (id: a)\n- two (id: A)", "line 2 repeats", models.InvalidArguments},
		{"- one (id: a/b)", "not a valid ID", models.InvalidArguments},
		{strings.Repeat("- x\n", models.MaxWorkItems+1), "2000 items", models.LimitExceeded},
		{strings.Repeat("- ", 5000) + "x", "nested", models.LimitExceeded},
		{strings.Repeat("\n", maxLines+1), "lines", models.LimitExceeded},
		{strings.Repeat("x", models.MaxRequestBytes+1), "8 MiB", models.LimitExceeded},
	} {
		if _, err := Parse(c.markdown); !models.Refused(err, c.code) || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%.40q gave %v, want %s with %q", c.markdown, err, c.code, c.message)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(launch)
	f.Add("1. 建表\n2. 同步（依賴 1）\n   - [ ] T1 x (after #1, 2; id: y)")
	f.Fuzz(func(t *testing.T, markdown string) {
		list, _ := Parse(markdown)
		ids := map[string]bool{}
		for _, item := range list.Items {
			if !validID().MatchString(item.ID) || ids[item.ID] || item.Objective == "" {
				t.Fatalf("bad item %+v", item)
			}
			ids[item.ID] = true
		}
		for _, item := range list.Items {
			for _, id := range item.DependsOn {
				if !ids[id] {
					t.Fatalf("%s depends on the unknown %s", item.ID, id)
				}
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, items := range []int{200, 2000} {
		var markdown strings.Builder
		for i := range items {
			fmt.Fprintf(&markdown, "- [ ] Task %d: build it (depends on %d)\n  %s\n", i, i/2, strings.Repeat("Some more detail. ", 220))
		}
		b.Run(fmt.Sprint(items), func(b *testing.B) {
			b.SetBytes(int64(markdown.Len()))
			for b.Loop() {
				if _, err := Parse(markdown.String()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
