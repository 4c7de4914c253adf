package profile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

// rule routes a single to the skill that shares its ID.
func rule(id string, priority int, match Conditions) Rule {
	for _, list := range []*[]string{&match.Keywords, &match.Domains, &match.Tags} {
		*list = append([]string{}, *list...)
	}
	match.WorkModes = append([]models.Envelope{}, match.WorkModes...)
	step := models.SkillStep{PhaseID: "review", PrimarySkillID: "skill:" + id, SupportSkillIDs: []string{}, ExitGate: "done"}
	return Rule{id, priority, match, Route{models.Single, []models.SkillStep{step}}}
}

func profileOf(scope Scope, name string, rules ...Rule) *Profile {
	profile := New(scope, name)
	profile.Rules = rules
	return profile
}

func save(t testing.TB, path, text string) {
	t.Helper()
	if err := datadir.WritePrivate(path, []byte(text)); err != nil {
		t.Fatal(err)
	}
}

func winner(layers *Layers, request Request) string {
	match, _ := layers.Match(request)
	return match.RuleID
}

func words(text string) []string { return strings.Fields(text) }

func TestKeywordsMatchWholeWordsAndTheirInflections(t *testing.T) {
	for _, c := range []struct{ keyword, yes, no string }{
		{"api", "the API|two APIs|api's shape|REST-API|orders_api|設計API介面|ＡＰＩ|/api/v1", "capitalization|rapid|apiary"},
		{"test", "tests|Testing|tested", "latest|contest|testament"},
		{"migrations", "one migration", "migrant"},
		{"migrate", "migrating|migrated|a migration", "immigrate"},
		{"query", "slow queries|querying", "jquery"},
		{"debugging", "debug it|debugged", "bug"},
		{"production", "in production", "product page"},
		{"ios", "the iOS app", "io.Reader|radios"},
		{"pr", "open PRs", "print"},
		{"go", "write Go", "google|ago"},
		{"pull request", "Pull  Requests|pull-request", "pull the request"},
		{"c++", "in C++20", "c and c#|objc++"},
		{".net", "ASP.NET app", "the net result"},
		{"資料庫", "修復資料庫連線", "資料倉庫"},
		{"api文件", "更新 API 文件", "rapi文件"},
		{"café", "CAFÉ menu|cafe\u0301", "cafeteria"},
	} {
		layers := new(Layers).With(Place{}, profileOf(Personal, "p", rule("r", 0, Conditions{Keywords: []string{c.keyword}})))
		for want, objectives := range map[string]string{"r": c.yes, "": c.no} {
			for objective := range strings.SplitSeq(objectives, "|") {
				if got := winner(layers, Request{Objective: objective}); got != want {
					t.Errorf("%q in %q: matched is %t", c.keyword, objective, got != "")
				}
			}
		}
	}
}

func TestEveryConditionMustHold(t *testing.T) {
	request := Request{Objective: "tune it", Domains: words("database api"), Tags: words("Urgent"), Envelope: models.Single}
	for _, c := range []struct {
		match Conditions
		unmet string
	}{
		{Conditions{}, ""},
		{Conditions{Keywords: words("fix tune"), Domains: words("css api"), Tags: words("urgent"), WorkModes: models.Envelopes}, ""},
		{Conditions{AllDomains: words("api database"), ExceptDomains: words("css")}, ""},
		{Conditions{Keywords: words("fix"), Domains: words("api")}, "objective_keywords"},
		{Conditions{Keywords: words("tune"), Domains: words("css")}, "domains"},
		{Conditions{Tags: words("later")}, "tags"},
		{Conditions{WorkModes: []models.Envelope{models.Phased}}, "work_modes"},
		{Conditions{AllDomains: words("api css")}, "all_domains"},
		{Conditions{ExceptDomains: words("css api")}, "except_domains"},
	} {
		layers := new(Layers).With(Place{}, profileOf(Personal, "p", rule("r", 0, c.match)))
		if got := layers.Explain(request)[0].Unmet; got != c.unmet || (winner(layers, request) == "r") != (c.unmet == "") {
			t.Errorf("%v: unmet is %q, want %q", c.match, got, c.unmet)
		}
	}
}

func TestASkillsOnlyRuleLeavesOtherStagesToOtherRules(t *testing.T) {
	reviews := rule("reviews", 9, Conditions{})
	reviews.Route.WorkMode = AsClassified
	layers := new(Layers).With(Place{}, profileOf(Personal, "p", reviews, rule("rest", 0, Conditions{})))
	if a, b := winner(layers, Request{Stages: []models.Stage{models.Design, models.Review}}), winner(layers, Request{}); a != "reviews" || b != "rest" {
		t.Errorf("got %s and %s", a, b)
	}
}

func TestRanking(t *testing.T) {
	dir, root := datadir.Dir(t.TempDir()), t.TempDir()
	api := Conditions{Domains: words("api")}
	off := profileOf(Personal, "off", rule("disabled", 1000, api))
	off.Enabled = false
	for place, profile := range map[Place]*Profile{
		must(WorkspacePlace(root)):                      profileOf(Workspace, "w", rule("workspace", -9, Conditions{})),
		ManagedWorkspacePlace(dir, WorkspaceKey(root)):  profileOf(Workspace, "m", rule("managed-workspace", -5, Conditions{})),
		ManagedWorkspacePlace(dir, WorkspaceKey("/xy")): profileOf(Workspace, "m", rule("elsewhere", 0, Conditions{})),
		PersonalPlace(dir, "1"):                         profileOf(Personal, "b", rule("a-later-profile", 0, Conditions{}), rule("specific", 0, api)),
		PersonalPlace(dir, "2"):                         profileOf(Personal, "a", rule("z", 0, Conditions{}), rule("y", 0, Conditions{}), rule("urgent", 1, Conditions{})),
		PersonalPlace(dir, "3"):                         off,
		ManagedPersonalPlace(dir):                       profileOf(Personal, "m", rule("managed-personal", 1000, api)),
	} {
		save(t, place.Path, profile.Text())
	}
	layers, beaten := must(Load(dir, root)), []string{""}
	for beaten[len(beaten)-1] != "managed-personal" && len(beaten) < 12 {
		beaten = append(beaten, winner(layers.Only(func(id string) bool { return !slices.Contains(beaten, id) }), Request{Domains: words("api")}))
	}
	if want := words("workspace managed-workspace urgent specific y z a-later-profile managed-personal"); !slices.Equal(beaten[1:], want) {
		t.Errorf("got %v, want %v", beaten[1:], want)
	}
}

func TestLoadReadsFilesAsPeopleSaveThemAndNoticesEdits(t *testing.T) {
	dir, root := datadir.Dir(t.TempDir()), t.TempDir()
	save(t, filepath.Join(root, ".codex"), "")
	save(t, dir.Path("profiles", "personal", "._mine.json"), "\x00")
	utf16 := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample()))
	for i, text := range []string{"\ufeff" + sample(), strings.ReplaceAll(sample(), "\n", "\r\n"), utf16, strings.Replace(sample(), "endpoints", "endpointz", 1)} {
		save(t, dir.Path("profiles", "personal", "Mine.JSON"), text)
		if got := winner(must(Load(dir, root)), Request{Objective: "改應用程式介面"}); got != "endpoint"+"sssz"[i:i+1] {
			t.Errorf("text %d: got %q", i, got)
		}
	}
}

func TestLoadFailsClosed(t *testing.T) {
	valid := profileOf(Workspace, "w", rule("r", 0, Conditions{})).Text()
	for want, prepare := range map[string]func(dir datadir.Dir, ours, theirs string){
		"has two profiles":     func(_ datadir.Dir, ours, theirs string) { save(t, ours, valid); save(t, theirs, valid) },
		`must be "workspace"`:  func(_ datadir.Dir, _, theirs string) { save(t, theirs, sample()) },
		"the limit is 256 KiB": func(_ datadir.Dir, ours, _ string) { save(t, ours, valid+strings.Repeat(" ", models.MaxProfileBytes)) },
		"not a regular file":   func(_ datadir.Dir, ours, _ string) { save(t, filepath.Join(ours, "x"), "") },
		"bad.json, line 1": func(dir datadir.Dir, ours, _ string) {
			save(t, ours, valid)
			save(t, PersonalPlace(dir, "bad").Path, "")
		},
		"symbolic link": func(_ datadir.Dir, ours, _ string) {
			save(t, ours+".real", valid)
			must(0, os.Symlink(ours+".real", ours))
		},
		"the limit is 32": func(dir datadir.Dir, _, _ string) {
			for i := range 33 {
				save(t, PersonalPlace(dir, fmt.Sprint(i)).Path, sample())
			}
		},
	} {
		dir, root := datadir.Dir(t.TempDir()), t.TempDir()
		prepare(dir, filepath.Join(root, ".signalbox", "profile.json"), filepath.Join(root, ".codex", "workflow-skill-router.json"))
		if _, err := Load(dir, root); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func BenchmarkLoadAndMatch(b *testing.B) {
	for _, files := range []int{0, 4} {
		dir, root := datadir.Dir(b.TempDir()), b.TempDir()
		for i := range files {
			profile := New(Personal, fmt.Sprint("p", i))
			for r := range 16 {
				profile.Rules = append(profile.Rules, rule(fmt.Sprint("r", r), r, Conditions{Keywords: words("deploy schema flaky")}))
			}
			save(b, PersonalPlace(dir, profile.Name()).Path, profile.Text())
		}
		b.Run(fmt.Sprint(files*16, "-rules"), func(b *testing.B) {
			for b.Loop() {
				must(Load(dir, root)).Match(Request{Objective: "Design the orders API, implement it, then verify it"})
			}
		})
	}
}

func TestOfEqualSkillsOnlyRulesTheRequestsFirstSubjectWins(t *testing.T) {
	var rules []Rule
	for _, domain := range words("caching containers") {
		about := rule(domain, 0, Conditions{Domains: words(domain)})
		about.Route.WorkMode = AsClassified
		rules = append(rules, about)
	}
	layers := new(Layers).With(Place{}, profileOf(Personal, "p", rules...))
	for _, domains := range [][]string{words("caching containers"), words("containers caching")} {
		request := Request{Domains: domains, Stages: []models.Stage{models.Review}}
		if got := winner(layers, request); got != domains[0] || layers.Explain(request)[0].RuleID != got {
			t.Errorf("%v: got %s", domains, got)
		}
	}
}
