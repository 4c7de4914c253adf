package memory

import (
	"go/build"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/signalbox-mcp/signalbox/internal/database"
	"github.com/signalbox-mcp/signalbox/models"
)

var everything = Purge{Scope: AllMemoryData, Confirmed: true}

func TestWithoutAPersonalPolicyNothingIsCreated(t *testing.T) {
	u := newUser(t, "")
	u.setWorkspacePolicy(Automatic)
	run := u.repeat(5, "sql", "database")[0]
	if a, b := must(u.Remember(u.ctx, run, harmless)), u.say(Feedback{Type: NoMemory}, run); a.Status != MemoryDisabled || b.Status != MemoryDisabled {
		t.Errorf("got %v and %v", a, b)
	}
	u.expectNo("")
	_, previewErr := u.Preview(u.ctx, u.root, "candidate:1")
	_, reviewErr := u.Review(u.ctx, u.root, models.ProfileReview{Action: models.Approve})
	_, rollbackErr := u.Rollback(u.ctx, u.root, "revision:1", "")
	_, passErr := u.Mine(u.ctx, u.root)
	for _, err := range []error{previewErr, reviewErr, rollbackErr, passErr} {
		if !models.Refused(err, models.CapabilityUnavailable) {
			t.Errorf("got %v", err)
		}
	}
	must(u.Purge(u.ctx, everything))
	must(u.Export(u.ctx))
	if status := u.status(); status.Reasons[0] != PolicyMissing || u.CompletionPrompt(u.root) != "" || len(must(os.ReadDir(string(u.dir)))) > 0 {
		t.Errorf("got %+v and files %v", status, u.files(""))
	}
}

func TestObserveModeMakesNoCandidateAndKeepsItsEvidenceForLater(t *testing.T) {
	u := newUser(t, Observe)
	u.repeat(5, "sql", "database")
	u.expectNo("")
	if status := u.status(); status.Eligible != 5 || status.Proposed != 0 || u.MayPropose(u.root) == nil ||
		status.Activation != "intended-unverified" || status.SkillConsistency != "unavailable" {
		t.Errorf("got %+v", status)
	}
	must(u.Enable(Disabled))
	u.repeat(1, "sql", "database")
	must(u.Enable(Reviewed))
	if got := u.theCandidate(Proposed).Metrics.Runs; got != 5 {
		t.Errorf("got %d runs", got)
	}
}

func TestNoTextOfARunIsStoredOrExported(t *testing.T) {
	const marker = "zq7marker"
	u := newUser(t, Automatic)
	u.root = filepath.Join(u.root, marker)
	runs := u.repeat(5, "sql", "database", aimedAt(ManagedWorkspace), func(run *Run, _ *Assessment) {
		run.ID, run.Objective, run.Phases[0].ID = run.ID+marker, "use the key "+marker, marker
		run.Tags, run.Phases[0].Supports = []string{"/home/" + marker}, []string{"skill:see " + marker}
	})
	receipt := u.say(Feedback{Type: Accepted, PhaseID: marker, ReasonCode: marker, Dimensions: []string{marker}, FreeText: marker, AllowFreeText: true}, runs...)
	if len(u.pass()) != 1 || !slices.Contains(receipt.Reasons, TextNotStored) || !u.stores("skill:sql") {
		t.Fatalf("got %+v and %+v", receipt, u.status())
	}
	if u.stores(marker) || strings.Contains(string(models.JSON(must(u.Export(u.ctx)))), marker) {
		t.Error("the marker was kept")
	}
}

func TestAnExportHasOnlyTheDomainsOfTheVocabulary(t *testing.T) {
	u := newUser(t, Observe)
	u.repeat(1, "sql", "acme-takeover database")
	if got := must(u.Export(u.ctx)).Observations[0].Domains; !slices.Equal(got, []string{"database"}) {
		t.Errorf("got %v", got)
	}
}

func TestMemoryReachesNeitherTheNetworkNorTheDatabaseOfRuns(t *testing.T) {
	for _, folder := range []string{".", "../profile"} {
		for _, path := range must(build.ImportDir(folder, 0)).Imports {
			if strings.HasPrefix(path, "net") || strings.HasPrefix(path, "go.temporal.io") || path == "os/exec" || strings.HasSuffix(path, "/internal/store") {
				t.Errorf("%s imports %s", folder, path)
			}
		}
	}
}

func TestFreeTextNeedsBothOptInsAndIsNeverExported(t *testing.T) {
	u := newUser(t, Observe, "privacy: {free_text_feedback: explicit-opt-in}", "features: {route_feedback: {allow_free_text: true}}")
	runs := u.repeat(2, "sql", "database")
	u.say(Feedback{Type: Accepted, FreeText: "unasked-note"}, runs[0])
	id := u.say(Feedback{Type: Accepted, FreeText: "wanted-note", AllowFreeText: true}, runs[1]).ObservationID
	export := string(models.JSON(must(u.Export(u.ctx))))
	if u.stores("unasked-note") || !u.stores("wanted-note") || strings.Contains(export, "-note") || strings.Contains(export, id) || !strings.Contains(export, "accepted") {
		t.Errorf("got %s", export)
	}
}

func TestDigestsCanBeTurnedOff(t *testing.T) {
	u := newUser(t, Reviewed, "privacy: {objective: never, workspace_identity: never}")
	u.repeat(3, "sql", "database")
	if c := u.theCandidate(Proposed); c.Metrics.Wordings != 0 || must(u.Export(u.ctx)).Observations[0].Workspace != "" {
		t.Errorf("got %+v", c)
	}
}

func TestARunCanBeKeptOut(t *testing.T) {
	u := newUser(t, Observe)
	runs := u.repeat(1, "planned-out", "database", func(run *Run, _ *Assessment) { run.NoMemory = true })
	runs = append(runs, u.repeat(1, "asked-out", "database", func(_ *Run, a *Assessment) { a.OneShot = KeepOut })...)
	runs = append(runs, u.repeat(1, "risky", "database", func(_ *Run, a *Assessment) { a.Risk = R3 })...)
	runs = append(runs, u.run("early", "database"))
	u.say(Feedback{Type: NoMemory}, runs[3])
	for _, run := range runs {
		must(0, u.Observe(u.ctx, run))
		if receipt := must(u.Remember(u.ctx, run, harmless)); receipt.Status != NotRecorded || u.stores(run.Phases[0].Primary) {
			t.Errorf("%s: got %+v", run.Phases[0].Primary, receipt)
		}
	}
}

func TestConcurrentWindowsLeaveOneObservationForEachRun(t *testing.T) {
	u := newUser(t, Observe)
	var windows sync.WaitGroup
	for range 6 {
		run := u.run("sql", "database")
		for range 2 {
			windows.Go(func() { must(0, New(u.dir, u.now).Observe(u.ctx, run)) })
		}
	}
	windows.Wait()
	if got := u.status().Observations; got != 6 {
		t.Errorf("got %d", got)
	}
}

func TestRetention(t *testing.T) {
	u := newUser(t, Observe, "storage: {retention_days: 10, max_observations: 4}")
	u.say(Feedback{Type: Corrected, SkillID: "oldest"}, u.repeat(1, "sql", "database")...)
	u.repeat(4, "sql", "database")
	if status := u.status(); status.Observations != 4 || status.PastRetention != 1 || u.stores("oldest") {
		t.Errorf("got %+v", status)
	}
	u.root = t.TempDir()
	u.setWorkspacePolicy(Observe, "storage: {retention_days: 1, max_observations: 1}")
	if u.repeat(2, "css", "frontend"); u.status().Observations != 4 {
		t.Errorf("a workspace's limits reached other rows: %+v", u.status())
	}
	u.wait(10)
	if u.status().Eligible != 0 {
		t.Error("old runs still count")
	}
	if u.repeat(1, "css", "frontend"); u.stores("skill:sql") {
		t.Error("old runs are still stored")
	}
}

func TestPurgeErasesTheBytesAndKeepsSchemaAndProfiles(t *testing.T) {
	u := newUser(t, Automatic)
	id := u.say(Feedback{Type: Accepted}, u.repeat(6, "sql", "database")...).ObservationID
	u.pass()
	// An open connection keeps SQLite from removing the log when memory closes its own.
	other := must(database.SQLite(u.session("").path()))
	defer database.Close(other)
	must(database.Version(other))
	u.repeat(1, "sql", "database")
	profiles, digest := u.files("profiles"), u.status().SummaryDigest
	for _, refused := range []Purge{{Scope: AllMemoryData}, {Confirmed: true}, {Scope: AllMemoryData, Confirmed: true, ExpectedDigest: "sha256:old"}} {
		if _, err := u.Purge(u.ctx, refused); err == nil || !u.stores(id) {
			t.Fatalf("%+v was carried out", refused)
		}
	}
	must(u.Enable(Disabled))
	for scope, want := range map[PurgeScope]Purged{AnalyticsOnly: {Status: "purged", Analytics: 1}, CandidatesOnly: {Status: "purged", Candidates: 1}} {
		if got := must(u.Purge(u.ctx, Purge{Scope: scope, Confirmed: true})); got != want {
			t.Errorf("%s: got %+v", scope, got)
		}
	}
	if got := must(u.Purge(u.ctx, Purge{HistoryOnly, digest, true})); got.Observations != 7 || got.Feedback != 6 {
		t.Errorf("got %+v", got)
	}
	if u.stores(id) || u.stores("skill:sql") || !u.stores("CREATE TABLE observations") || !maps.Equal(profiles, u.files("profiles")) {
		t.Error("the purge left bytes, or took the schema or a profile")
	}
}

func TestADamagedDatabaseIsReportedAndAPurgeMendsIt(t *testing.T) {
	u := newUser(t, Automatic)
	u.repeat(5, "sql", "database")
	u.pass()
	u.save(u.session("").path(), strings.Repeat("damage", 1000))
	if _, err := u.Candidates(u.ctx, u.root, ""); !damaged(err) || !strings.Contains(u.status().Problem, "memory purge") {
		t.Errorf("got %v and %+v", err, u.status())
	}
	must(u.Purge(u.ctx, everything))
	u.repeat(1, "sql", "database")
	if status := u.status(); status.Observations != 1 || len(status.Revisions) != 1 || u.routed("database", models.Implement) != "sql" {
		t.Errorf("got %+v", status)
	}
}

func TestAnObservationThatIsStillBeingWrittenIsKeptUntilAPurge(t *testing.T) {
	u := newUser(t, Observe)
	s := u.session(u.root)
	path, whole := filepath.Join(s.inboxPath(), "new"), string(models.JSON(s.arrivalOf(u.run("sql", "database"))))
	u.save(path, whole[:len(whole)-1])
	u.status()
	if !u.stores("skill:sql") {
		t.Fatal("it was taken for damaged")
	}
	if must(u.Purge(u.ctx, everything)); u.stores("skill:sql") {
		t.Error("the purge left it")
	}
}
