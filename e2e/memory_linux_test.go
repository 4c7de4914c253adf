package e2e

import "testing"

func TestMemoryReviewAndPurgeAskAtTheTerminal(t *testing.T) {
	w := reviewingWorld(t)
	a := w.agent()
	a.correctToHouseStyle(migrationRequests, obj{"target_profile_class": "user-personal"})
	answer := func(typed string, args ...string) string {
		t.Helper()
		out, err := w.typed(typed, args...)
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return out
	}
	contains(t, answer("", "memory", "review"), "+ learned-migration", "backtest", "3 remembered runs")
	a.plan(migrationRequests[0]).want("route_source", "builtin-default")
	answer("y", "memory", "review")
	a.plan(migrationRequests[0]).want("route_source", "personal-profile")

	a.correctToHouseStyle(localeRequests, nil)
	answer("n", "memory", "review")
	w.json("memory", "candidates", "--status", "rejected").want("candidates.0.status", "rejected")

	if _, err := w.typed("n", "memory", "purge"); err == nil {
		t.Error("a refused purge succeeded")
	}
	w.json("memory", "status").want("observation_count", 6)
	answer("y", "memory", "purge")
	revision := w.json("memory", "status").want("observation_count", 0).str("recent_revisions.0.revision_id")

	w.cli("memory", "enable", "disabled")
	if _, err := w.try("profile", "rollback", revision, "--yes"); err == nil {
		t.Error("a script changed the user's own profile")
	}
	contains(t, answer("y", "profile", "rollback", revision), "- learned-migration")
	a.plan(migrationRequests[0]).want("route_source", "builtin-default")
}
