package routing

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

const threePhases = "Design the orders API, implement it, then verify it"

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := datadir.WritePrivate(path, []byte(content)); err != nil {
		t.Fatal(err)
	}
}

// profileOf has one rule for "api", with a step "phase=skill" for each phase.
func profileOf(scope string, mode models.Envelope, steps ...string) string {
	var tree []models.SkillStep
	for _, step := range steps {
		phase, skill, _ := strings.Cut(step, "=")
		tree = append(tree, models.SkillStep{PhaseID: phase, PrimarySkillID: "skill:" + skill, SupportSkillIDs: []string{}, ExitGate: phase + "-ok"})
	}
	return fmt.Sprintf(`{"schema_id": "workflow-skill-router/routing-profile", "schema_version": "1.0.0", "artifact_kind": "routing-profile",
		"profile_id": "%[1]s:p", "scope": "%[1]s", "enabled": true, "rules": [{"rule_id": "r", "priority": 1,
		"match": {"objective_keywords": ["api"], "domains": [], "tags": [], "work_modes": []},
		"route": {"work_mode": %[2]q, "skill_tree": %[3]s}}]}`, scope, mode, models.JSON(tree))
}

func setUp(t *testing.T) (*Router, models.Site) {
	t.Helper()
	site := models.Site{Workspace: t.TempDir(), Home: t.TempDir()}
	write(t, filepath.Join(site.Workspace, ".agents", "skills", "test-writer", "SKILL.md"),
		"---\nname: test-writer\ndescription: Verify behaviour with unit and integration tests.\n---\n")
	return New(datadir.Dir(t.TempDir()), config.Config{}), site
}

// summary is "envelope source: gate=skill(layer) …".
func summary(t *testing.T, r *Router, req Request) string {
	t.Helper()
	preview, err := r.Preview(req)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s %s:", preview.Decision.Envelope, preview.Decision.Source)
	for _, phase := range preview.Routes {
		fmt.Fprintf(&text, " %s=%s(%s)", phase.ExitGate, strings.ReplaceAll(strings.Join(phase.Route.SkillIDs(), "+"), models.SkillPrefix, ""), phase.Route.Source)
	}
	return text.String()
}

func TestTheOrderOfPrecedence(t *testing.T) {
	phased, single := profileOf("workspace", models.Phased, "design=d", "build=b"), profileOf("workspace", models.Single, "work=w")
	for name, c := range map[string]struct {
		profile string
		req     Request
		want    string
	}{
		"a question comes before everything":    {phased, Request{Objective: "are you done with the api yet?", NativeGoal: true, Mode: models.Single}, " deterministic-analyzer:"},
		"a native Goal comes before the caller": {phased, Request{Objective: threePhases, NativeGoal: true, Mode: models.Single}, "managed-goal native-goal-binding:"},
		"two long-running tags make a goal":     {"", Request{Objective: "Rename the cart", Tags: []string{"cross-repo", "resumable"}}, "managed-goal deterministic-analyzer:"},
		"the fallback is a single":              {phased, Request{Objective: "Rename the cart"}, "single builtin-fallback: router-local-single-completed=(builtin-default)"},
		"a profile decides what the analyzer does not": {
			phased, Request{Objective: "Rename the api package"},
			"phased profile-route: design-ok=d(workspace-profile) build-ok=b(workspace-profile)",
		},
		"a profile of the decided envelope gives the phases": {
			phased, Request{Objective: threePhases},
			"phased deterministic-analyzer: design-ok=d(workspace-profile) build-ok=b(workspace-profile)",
		},
		"a phased profile gives a single only the skill of its stage": {
			phased, Request{Objective: "Rename the api package", Mode: models.Single},
			"single caller-work-mode-hint: router-local-single-completed=b(workspace-profile)",
		},
		"a single profile leaves the analyzer's phases": {
			single, Request{Objective: threePhases},
			"phased deterministic-analyzer: design-done=(builtin-default) implement-done=w(workspace-profile) verify-done=test-writer(builtin-default)",
		},
		"the caller's phases stay": {
			phased, Request{Objective: "Rename the api package", Phases: []models.PhaseRequest{{PhaseID: "build"}, {PhaseID: "plan"}}},
			"phased caller-work-mode-hint: build-ok=b(workspace-profile) plan-done=d(workspace-profile)",
		},
		"a lock outranks a profile": {
			phased, Request{Objective: "Rename the api package", Lock: models.Lock{Mode: models.LockUse, SkillIDs: []string{"skill:z", "skill:a"}}},
			"single builtin-fallback: router-local-single-completed=z+a(user-explicit)",
		},
		"an item is never a question": {"", Request{Objective: "any news?", IsItem: true}, "single builtin-fallback: router-local-single-completed=(builtin-default)"},
	} {
		t.Run(name, func(t *testing.T) {
			r, site := setUp(t)
			if c.profile != "" {
				write(t, filepath.Join(site.Workspace, ".signalbox", "profile.json"), c.profile)
			}
			c.req.Site = site
			if got := summary(t, r, c.req); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestLayersNeverMerge(t *testing.T) {
	r, site := setUp(t)
	req := Request{Objective: threePhases, Site: site}
	inWorkspace := filepath.Join(site.Workspace, ".codex", "workflow-skill-router.json")
	write(t, inWorkspace, profileOf("workspace", models.Single, "work=w"))
	write(t, r.dir.Path("profiles", "personal", "p.json"), profileOf("personal", models.Phased, "design=mine", "verify=test-writer"))
	if got := summary(t, r, req); strings.Contains(got, "mine") {
		t.Errorf("the personal profile filled a gap: %s", got)
	}
	if err := os.Remove(inWorkspace); err != nil {
		t.Fatal(err)
	}
	preview, err := r.Preview(req)
	if err != nil || len(preview.Routes) != 2 {
		t.Fatalf("%+v, %v", preview, err)
	}
	// A skill that is intended but missing stays, without a path.
	if missing, installed := preview.Routes[0].Route, preview.Routes[1].Route; missing.Source != models.FromPersonal ||
		missing.Skills[0] != (models.RoutedSkill{ID: "skill:mine"}) || installed.Skills[0].Path == "" {
		t.Errorf("got %+v and %+v", missing, installed)
	}
}
