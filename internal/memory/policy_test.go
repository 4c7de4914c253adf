package memory

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
)

const jsonPolicy = `{
	"mode": "reviewed", "scope": "personal", "policy_id": "personal:reviewed",
	"schema_id": "workflow-skill-router/memory-policy", "schema_version": "1.0.0", "artifact_kind": "memory-policy",
	"eligibility": {"minimum_success_rate_reviewed": 1.0, "exclude_risk_levels": ["r3", "r2"]}
}`

func TestAWorkspaceCannotElevateThePersonalPolicy(t *testing.T) {
	for i, personal := range Modes {
		for j, requested := range Modes {
			u := newUser(t, personal)
			u.setWorkspacePolicy(requested)
			if status := u.status(); status.Mode != Modes[min(i, j)] || status.Ceiling != personal {
				t.Errorf("personal %s, workspace %s: got %s", personal, requested, status.Mode)
			}
		}
	}
}

func TestAWorkspaceOnlyTightensAndOnlyWhatItStates(t *testing.T) {
	u := newUser(t, Automatic, "eligibility: {minimum_distinct_days_reviewed: 1}")
	u.setWorkspacePolicy(Automatic,
		"eligibility: {minimum_distinct_runs_reviewed: 1, minimum_distinct_runs_automatic: 9, maximum_correction_rate_reviewed: 0.9, exclude_risk_levels: [r2, r3]}",
		"storage: {retention_days: 900}", "privacy: {free_text_feedback: explicit-opt-in, objective: never}",
		"features: {profile_promotion: {target: workspace-file}, candidate_generation: {mode: on-completion}}")
	want := defaults()
	want.Reviewed.Days, want.Automatic.Runs, want.ExcludedRisks, want.Objective = 1, 9, []Risk{"r2", R3}, never
	if got := effectivePolicy(u.dir, u.root).policy; models.DigestOf(got) != models.DigestOf(want) {
		t.Errorf("got %+v", got)
	}
}

func TestAnInvalidPolicyTurnsMemoryOffAndNamesTheCause(t *testing.T) {
	valid := policyText(profile.Personal, Reviewed)
	for text, want := range map[string]string{
		"":                                                                 "exactly one document",
		"- a":                                                              "expected named fields",
		valid + "---\n" + valid:                                            "exactly one document",
		valid + "mode: observe":                                            `"mode" already defined`,
		valid + "telemetry: true":                                          "line 8: unknown field telemetry",
		valid + "storage: {ttl: 1}":                                        "unknown field storage.ttl",
		valid + "storage.backend: x":                                       "unknown field storage.backend",
		valid + "storage: 3":                                               "expected named fields under storage",
		valid + "storage: &a {}":                                           "anchors, aliases or tags",
		valid + "storage: !!map {}":                                        "anchors, aliases or tags",
		strings.Repeat("[", 60_000):                                        "far more than a policy",
		strings.Repeat("#", 70_000):                                        "the limit is 64 KiB",
		valid[strings.Index(valid, "\n"):]:                                 "schema_id is required",
		policyText(profile.Workspace, Reviewed):                            "policy_id must be personal:NAME",
		policyText(profile.Personal, "Reviewed"):                           `mode must be disabled or observe or reviewed or automatic, not "Reviewed"`,
		valid + "storage: {purge_on_disable: true}":                        "storage.purge_on_disable must be false",
		valid + "storage: {max_observations: 100001}":                      "from 1 to 100000",
		valid + "storage: {retention_days: 1.5}":                           "retention_days must be a number",
		valid + "privacy: {raw_prompt: digest-only}":                       "privacy.raw_prompt must be never",
		valid + "eligibility: {minimum_distinct_runs_automatic: 4}":        "from 5 to",
		valid + "eligibility: {minimum_success_rate_reviewed: .nan}":       "from 0 to 1",
		valid + "eligibility: {exclude_risk_levels: []}":                   "includes r3",
		valid + "notifications: {show_auto_promotion: false}":              "must be true",
		valid + "features: {profile_promotion: {mode: automatic-managed}}": "more than mode reviewed",
		valid + "features: {profile_promotion: {mode: review-required}, profile_versioning: {mode: disabled}}": "profile_versioning disabled",
		policyText(profile.Personal, Observe, "features: {candidate_generation: {mode: on-demand}}"):           "more than mode observe",
	} {
		u := newUser(t, "")
		u.save(personalPolicyPaths(u.dir)[0], text)
		if status := u.status(); status.Mode != Disabled || !slices.Equal(status.Reasons, []Reason{PolicyInvalid}) || !strings.Contains(status.Problem, want) {
			t.Errorf("want %s, got %s %v: %s", want, status.Mode, status.Reasons, status.Problem)
		}
	}
}

func TestABrokenOrDoubledPolicyInEitherScopeTurnsMemoryOff(t *testing.T) {
	for path, want := range map[string]Reason{".codex/workflow-memory.yml": PolicyAmbiguous, ".signalbox/workflow-memory.yaml": PolicyInvalid, "": PolicyAmbiguous} {
		u := newUser(t, Automatic)
		u.setWorkspacePolicy(Automatic)
		if path == "" {
			u.save(personalPolicyPaths(u.dir)[2], jsonPolicy)
		} else {
			u.save(filepath.Join(u.root, path), "mode: [")
		}
		if status := u.status(); status.Mode != Disabled || status.Reasons[0] != want {
			t.Errorf("%s: got %+v", path, status)
		}
	}
}

func TestJSONAndYAMLHaveTheSameDigest(t *testing.T) {
	yaml, json := newUser(t, Reviewed, "eligibility:", "  exclude_risk_levels:", "    - r2", "    - r3", "  minimum_success_rate_reviewed: 1"), newUser(t, "")
	json.save(personalPolicyPaths(json.dir)[2], "\ufeff"+strings.ReplaceAll(jsonPolicy, "\n", "\r\n"))
	if a, b := yaml.status(), json.status(); a.PolicyDigest != b.PolicyDigest || a.PolicyDigest == newUser(t, Reviewed).status().PolicyDigest {
		t.Errorf("got %+v and %+v", a, b)
	}
}

func TestEnableChangesOnlyTheMode(t *testing.T) {
	u := newUser(t, "")
	if must(u.Enable(Observe)); u.status().Mode != Observe || u.status().StoreExists {
		t.Errorf("got %+v", u.status())
	}
	u = newUser(t, "")
	path := personalPolicyPaths(u.dir)[2]
	u.save(path, jsonPolicy)
	must(u.Enable(Automatic))
	if got := string(must(os.ReadFile(path))); got != strings.Replace(jsonPolicy, "reviewed", "automatic", 1) {
		t.Errorf("got %s", got)
	}
	u = newUser(t, Automatic, "features: {profile_promotion: {mode: automatic-managed}}")
	if _, err := u.Enable(Observe); err == nil || !strings.Contains(err.Error(), "profile_promotion.mode") || u.status().Mode != Automatic {
		t.Errorf("got %v", err)
	}
	if must(u.Enable(Disabled)); u.status().Reasons[0] != PolicyDisabled {
		t.Errorf("got %+v", u.status())
	}
}

func FuzzPolicy(f *testing.F) {
	f.Add(jsonPolicy)
	f.Add(policyText(profile.Personal, Automatic, "eligibility:\n  minimum_distinct_runs_automatic: 5 # least\n  exclude_risk_levels:\n  - r3"))
	f.Fuzz(func(t *testing.T, text string) {
		file, err := parsePolicy("p.yaml", text, profile.Personal)
		if err != nil {
			return
		}
		if floor := defaults().Automatic; file.Automatic.Runs < floor.Runs || !slices.Contains(file.ExcludedRisks, R3) {
			t.Errorf("the policy is looser than any may be: %+v", file.policy)
		}
		if text, err := file.withMode(Disabled); err == nil && must(parsePolicy("p.yaml", text, profile.Personal)).Mode != Disabled {
			t.Errorf("still enabled: %s", text)
		}
	})
}
