package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestProfileCommands(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	text, err := os.ReadFile("../internal/profile/testdata/backend.json")
	if err != nil {
		t.Fatal(err)
	}
	w.write("backend.json", "\ufeff"+string(text))
	digest := w.json("profile", "validate", "backend.json").want("status", "valid").str("profile_digest")
	w.json("profile", "lint", "backend.json", "--current-phase", "design").want("issues", []string{})
	if out, err := w.try("profile", "lint", "backend.json", "--current-phase", "release"); err == nil || !strings.Contains(out, "missing-current-phase") {
		t.Errorf("got %v: %s", err, out)
	}
	w.cli("profile", "install", "backend.json")
	w.json("profile", "list").want("profiles.0.profile_digest", digest, "profiles.0.route_source", "personal-profile")

	w.json("profile", "preview", "--objective", "Extend the orders APIs", "--current-phase", "implement").
		want("matched_profile_rule_id", "endpoints", "decision.classification_source", "profile-route", "routes.0.exit_gate", "tests-pass", "routes.1", nil)
	w.json("profile", "preview", "Extend the orders API", "--work-mode", "single").
		want("decision.envelope", "single", "routes.0.route.skills.0.id", "skill:go-service")
	w.json("profile", "preview", "--explain", "Fix the capitalization").want("route_source", "builtin-default", "rules.0.unmet", "objective_keywords")

	w.write(".signalbox/profile.json", string(text))
	for _, args := range [][]string{{"validate", ".signalbox/profile.json"}, {"list"}, {"preview", "Fix it"}} {
		if _, err := w.try(append([]string{"profile"}, args...)...); err == nil || !strings.Contains(err.Error(), "profile.json, line 6, scope") {
			t.Errorf("%v: got %v", args, err)
		}
	}
}
