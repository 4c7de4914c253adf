package evaluation

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

const profileFor = `{"schema_id": "workflow-skill-router/routing-profile", "schema_version": "1.0.0", "artifact_kind": "routing-profile",
"profile_id": "workspace:test", "scope": "workspace", "enabled": true, "rules": [{"rule_id": "notes", "priority": 0,
"match": {"objective_keywords": %s, "domains": [], "tags": [], "work_modes": []},
"route": {"work_mode": "single", "skill_tree": [{"phase_id": "write", "primary_skill_id": "skill:release-notes", "support_skill_ids": [], "exit_gate": "written"}]}}]}`

// runExample runs the shipped suite in a workspace with this profile.
func (f fixture) runExample(profile string) Results {
	example, err := filepath.Abs("../../examples/suite")
	f.must(err)
	suite, err := ReadSuite(filepath.Join(example, "routing.jsonl"))
	f.must(err)
	sealed, err := f.Seal(suite)
	f.must(err)
	grant, err := GrantFor(config.Adapter{Kind: config.BuiltinAdapter, Skills: filepath.Join(example, "skills")})
	f.must(err)
	site := models.Site{Workspace: f.TempDir()}
	f.must(datadir.WritePrivate(filepath.Join(site.Workspace, ".signalbox", "profile.json"), []byte(profile)))
	return f.finish(f.start(Request{Grant: grant, Suite: sealed.Digest, Site: site}))
}

func TestAWorseProfileIsNamedByTheCasesThatItBreaks(t *testing.T) {
	f := setup(t)
	baseline := f.runExample(fmt.Sprintf(profileFor, `["release notes"]`))
	if err := baseline.Gate(1); err != nil || baseline.EvidenceClass != RouterEvidence || baseline.Metrics[Consent].Measured != 0 {
		t.Fatalf("%v: %+v", err, baseline.Summary)
	}
	candidate := f.runExample(fmt.Sprintf(profileFor, `["release notes", "typo", "crash"]`))
	c, err := f.Compare(baseline.RunID, candidate.RunID)
	f.must(err)
	want := []Flip{{"typo", 1, 0, "skills: expected none, got release-notes"}, {"crash", 1, 0, "skills: expected bug-hunter, got release-notes"}}
	if c.Eligible || fmt.Sprint(c.Broken) != fmt.Sprint(want) || candidate.Gate(0.9) == nil {
		t.Errorf("%s: %v", c.Verdict(), c.Broken)
	}
}

func TestAnInvalidProfileMakesAttemptsInvalid(t *testing.T) {
	results := setup(t).runExample("{")
	if results.Status != Invalid || results.Invalid[0].What != "router_profile-invalid" || !strings.Contains(results.Invalid[0].Detail, "profile.json") {
		t.Errorf("got %+v", results.Summary)
	}
}

func TestAMisspeltSkillInNotSkillsIsNamedAndFailsAThreshold(t *testing.T) {
	f := setup(t)
	skills, err := filepath.Abs("../../examples/suite/skills")
	f.must(err)
	grant, err := GrantFor(config.Adapter{Kind: config.BuiltinAdapter, Skills: skills})
	f.must(err)
	suite := f.seal(`{"id": "crash", "prompt": "Find the root cause of the crash", "expect": {"not_skills": ["bug-huntr", "Release-Notes"]}}`)
	results := f.finish(f.start(Request{Grant: grant, Suite: suite, Site: models.Site{Workspace: t.TempDir()}}))
	want := []Finding{{What: "bug-huntr", Attempts: 1, CaseIDs: []string{"crash"}}}
	if fmt.Sprint(results.UnknownSkills) != fmt.Sprint(want) || results.Gate(0.5) == nil || results.Gate(0) != nil {
		t.Errorf("got %+v", results.Summary)
	}
}
