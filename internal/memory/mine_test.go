package memory

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
)

func TestACandidateFormsOnlyAtTheThresholds(t *testing.T) {
	for want, history := range map[string]func(*user){
		"2 of 3 runs": func(u *user) { u.repeat(2, "sql", "database") },
		"1 of 2 days": func(u *user) {
			day := u.time
			u.repeat(4, "sql", "database", func(run *Run, _ *Assessment) { run.EndedAt = day })
		},
		"success rate 0.75, needs 0.80": func(u *user) { u.repeat(3, "sql", "database"); u.repeat(1, "sql", "database", failed) },
		"success rate 0.60, needs 0.80": func(u *user) {
			u.say(Feedback{Type: GateFailed}, u.repeat(4, "sql", "database")[0])
			u.repeat(1, "sql", "database", func(_ *Run, a *Assessment) { a.SideEffect = KnownFailure })
		},
		"correction rate 0.25, allows 0.20":  func(u *user) { u.say(Feedback{Type: RouteRejected}, u.repeat(4, "sql", "database")[0]) },
		"route consistency 0.60, needs 0.75": func(u *user) { u.repeat(3, "sql", "database"); u.repeat(2, "orm", "database") },
	} {
		u := newUser(t, Reviewed)
		history(u)
		u.expectNo("")
		if got := u.status().Patterns[0]; !slices.Equal(got.Needs, []string{want}) {
			t.Errorf("want %s, got %+v", want, got)
		}
	}
	u := newUser(t, Reviewed)
	u.repeat(3, "sql", "database")
	want := Metrics{Matched: 3, Runs: 3, Days: 3, Wordings: 3, SuccessRate: 1, Consistency: 1, followed: 3}
	if c := u.theCandidate(Proposed); c.Confidence != Medium || c.Metrics != want {
		t.Errorf("got %+v", c)
	}
	u.setPolicy(Reviewed, "features: {candidate_generation: {confidence_required: high}}")
	u.expectNo("")
}

func TestTheCorrectedRouteGathersTheEvidence(t *testing.T) {
	u := newUser(t, Automatic)
	u.repeat(9, "generic", "database", builtin)
	u.say(Feedback{Type: Corrected, SkillID: "sql"}, u.repeat(5, "generic", "database", builtin)...)
	u.pass()
	u.expectRoutes(map[string]string{"database": "sql"})

	u.say(Feedback{Type: Corrected, SkillID: "orm"}, u.repeat(5, "sql", "database")...)
	u.pass()
	u.expectRoutes(map[string]string{"database": "orm"})
	if len(u.pass()) > 0 {
		t.Error("a pass without new evidence wrote again")
	}
}

func TestACorrectionCanComeBeforeTheRunEnds(t *testing.T) {
	u := newUser(t, Reviewed)
	u.repeat(3, "generic", "api", func(run *Run, _ *Assessment) {
		run.Envelope = models.Phased
		run.Phases = []Phase{
			{ID: "plan", Stage: models.Design, Primary: "skill:" + run.ID, Source: models.FromBuiltin, Gate: GatePassed},
			{ID: "build", Stage: models.Implement, Primary: "skill:go", Supports: []string{"skill:style", "skill:" + run.ID}, Source: models.FromBuiltin, Gate: GatePassed},
			{ID: "check", Stage: models.Verify, Source: models.FromBuiltin, Gate: GatePassed},
		}
		open := *run
		open.EndedAt = Run{}.EndedAt
		if _, err := u.RecordFeedback(u.ctx, open, Feedback{Type: Corrected, SkillID: "contracts"}, true); !models.Refused(err, models.InvalidArguments) {
			t.Errorf("a correction without its phase gave %v", err)
		}
		u.say(Feedback{Type: Corrected, PhaseID: "check", SkillID: "contracts"}, open)
	})
	if c := u.theCandidate(Proposed); c.Requests != "phased requests about api" || c.Route != "implement with skill:go + skill:style, verify with skill:contracts" {
		t.Errorf("got %+v", c)
	}
}

func TestARuleReachesOnlyAsFarAsItsEvidence(t *testing.T) {
	u := newUser(t, Automatic)
	u.repeat(3, "migrations", "migration database")
	u.repeat(3, "migrations", "database migration billing")
	u.repeat(5, "docs", "database", inStage(models.Document))
	for _, domains := range []string{"i18n", "email i18n", "frontend i18n", "i18n forms", "billing i18n"} {
		u.repeat(1, "locales", domains)
	}
	u.pass()
	u.expectRoutes(map[string]string{"api database migration": "migrations", "database": "", "migration build": "", "chat i18n": "locales", "email": ""})
	if u.routed("migration database", models.Review) != "" || u.routed("database", models.Document) != "docs" {
		t.Error("a rule crossed into another stage")
	}
}

func TestRequestsThatKeepGoingAnotherWayBecomeAnException(t *testing.T) {
	u := newUser(t, Automatic)
	u.repeat(3, "sql", "database")
	u.repeat(3, "sql", "api database")
	u.pass()
	u.expectRoutes(map[string]string{"database performance": "sql"})
	u.say(Feedback{Type: Corrected, SkillID: "profiler"}, u.repeat(2, "sql", "database performance")...)
	u.pass()
	u.expectRoutes(map[string]string{"database performance": "", "database": "sql"})
	u.repeat(3, "profiler", "performance database")
	u.pass()
	u.expectRoutes(map[string]string{"database performance": "profiler", "database": "sql"})
}

func TestEvidenceIsPooledOnlyWithinAFamilyOfDomains(t *testing.T) {
	u := newUser(t, Automatic)
	u.repeat(2, "apps", "ios")
	u.repeat(2, "apps", "android")
	u.repeat(1, "apps", "mobile")
	u.repeat(3, "mixed", "games")
	u.repeat(2, "mixed", "search")
	u.repeat(5, "sql", "migration")
	u.repeat(1, "sql", "database")
	u.repeat(9, "mail", "email")
	u.repeat(2, "mail", "notifications")
	u.repeat(1, "push", "notifications")
	u.pass()
	u.expectRoutes(map[string]string{
		"ios": "apps", "android": "apps", "mobile": "apps", "games": "", "search": "", "migration": "sql", "database": "", "email": "mail", "notifications": "",
	})
}

func TestAHabitDoesNotCarryAnotherSkillFromOtherRuns(t *testing.T) {
	u := newUser(t, Automatic)
	for _, other := range []string{"email", "search", "chat", "pdf", "maps", "cms"} {
		u.repeat(1, "deflaker", "testing "+other)
	}
	u.repeat(1, "tester", "testing parsing", builtin)
	u.repeat(2, "tester", "testing", builtin, inStage(models.Verify))
	u.pass()
	if u.expectRoutes(map[string]string{"testing email": "deflaker"}); u.routed("testing", models.Verify) != "" {
		t.Error("a skill that nobody chose was pinned")
	}
}

func TestAHabitOfSinglesReachesPhasedRequestsUntilOneGoesAnotherWay(t *testing.T) {
	u := newUser(t, Automatic)
	reachesPhased := func() bool {
		u.pass()
		request := profile.Request{Domains: []string{"database"}, Envelope: models.Phased, Stages: []models.Stage{models.Design, models.Implement}}
		_, matched := must(profile.Load(u.dir, u.root)).Match(request)
		return matched
	}
	if u.repeat(5, "sql", "database"); !reachesPhased() {
		t.Error("the rule kept to singles")
	}
	u.say(Feedback{Type: Corrected, SkillID: "orm"}, u.repeat(1, "sql", "database", func(run *Run, _ *Assessment) { run.Envelope = models.Phased })...)
	if reachesPhased() {
		t.Error("the rule outlived a correction")
	}
	u.expectRoutes(map[string]string{"database": "sql"})
}

func TestAnOwnRuleForPhasedRequestsLeavesRoomForAHabitOfSingles(t *testing.T) {
	u := newUser(t, Reviewed)
	u.writeOwnRule(profile.PersonalPlace(u.dir, "own"), profile.Conditions{WorkModes: []models.Envelope{models.Phased}})
	u.repeat(3, "sql", "database")
	if got := u.theCandidate(Proposed).Requests; got != "single requests about database" {
		t.Errorf("got %s", got)
	}
}

func TestARuleTakesACloseRelativeThatKeepsComingWithItsTopic(t *testing.T) {
	u := newUser(t, Automatic)
	u.repeat(3, "sheets", "spreadsheets")
	u.repeat(2, "sheets", "spreadsheets import-export")
	u.repeat(1, "sheets", "spreadsheets reports")
	u.pass()
	u.expectRoutes(map[string]string{"spreadsheets": "sheets", "import-export": "sheets", "reports": ""})
	u.say(Feedback{Type: Corrected, SkillID: "etl"}, u.repeat(1, "sheets", "import-export")...)
	u.pass()
	u.expectRoutes(map[string]string{"spreadsheets": "sheets", "import-export": ""})
}

func TestLeftoverRunsThatShareADomainByChanceMakeNoRule(t *testing.T) {
	u := newUser(t, Reviewed)
	u.repeat(4, "flags", "experiments")
	u.repeat(1, "flags", "experiments frontend")
	u.repeat(2, "flags", "frontend")
	if got := u.theCandidate(Proposed).Requests; !strings.HasSuffix(got, "about experiments") {
		t.Errorf("got %s", got)
	}
}

func TestAStageNeedsMoreThanOneRun(t *testing.T) {
	u := newUser(t, Automatic)
	u.repeat(5, "notes", "changelog", inStage(models.Document))
	u.repeat(2, "notes", "changelog")
	u.repeat(1, "notes", "changelog", inStage(models.Review))
	u.pass()
	if u.expectRoutes(map[string]string{"changelog": "notes"}); u.routed("changelog", models.Review) != "" {
		t.Error("one run added its stage")
	}
}

func TestPhasesThatTheUserAlwaysGivesArePartOfTheHabit(t *testing.T) {
	testFirst := func(imposed bool) func(*Run, *Assessment) {
		return func(run *Run, _ *Assessment) {
			check := run.Phases[0]
			check.Stage, check.Primary = models.Verify, "skill:tester"
			run.Envelope, run.Imposed, run.Phases = models.Phased, imposed, append([]Phase{check}, run.Phases...)
		}
	}
	const skillsOnly = "implement with skill:sql, verify with skill:tester"
	expectRoute := func(u *user, want string) {
		t.Helper()
		if got := u.theCandidate("").Route; got != want {
			t.Errorf("got %s", got)
		}
	}
	u := newUser(t, Reviewed)
	u.repeat(3, "sql", "database", testFirst(false))
	expectRoute(u, skillsOnly)

	u = newUser(t, Reviewed)
	u.repeat(3, "sql", "database", testFirst(true), aimedAt(ManagedWorkspace))
	expectRoute(u, "run as phased, verify with skill:tester until verify-done, then implement with skill:sql until implement-done")
	own := profile.PersonalPlace(u.dir, "own")
	u.writeOwnRule(own, profile.Conditions{Domains: []string{"database"}, WorkModes: []models.Envelope{models.Single}})
	u.theCandidate(Suppressed)
	must(0, os.Remove(own.Path))
	u.repeat(1, "docs", "database", inStage(models.Document), aimedAt(ManagedWorkspace))
	expectRoute(u, skillsOnly)
}

func TestBuiltInChoicesAreNeverPinnedAgainstEachOther(t *testing.T) {
	u := newUser(t, Automatic)
	u.repeat(9, "react", "frontend", builtin)
	u.theCandidate(Proposed)
	u.repeat(1, "vue", "frontend", builtin)
	u.expectNo("")
}

func TestTagsCarryAHabitThatHasNoDomain(t *testing.T) {
	u := newUser(t, Reviewed)
	u.repeat(3, "triage", "", func(run *Run, _ *Assessment) { run.Tags = []string{"Inbox"} })
	u.repeat(3, "anything", "")
	if got := u.theCandidate(Proposed).Requests; got != "single or phased requests tagged inbox" {
		t.Errorf("got %s", got)
	}
}

func TestHabitsThatDifferByWorkspaceStayInTheirs(t *testing.T) {
	u := newUser(t, Automatic)
	first := u.root
	u.repeat(5, "pytest", "testing")
	u.root = t.TempDir()
	u.repeat(5, "jest", "testing")
	u.pass()
	u.expectRoutes(map[string]string{"testing": "jest"})
	u.root = first
	u.expectRoutes(map[string]string{"testing": ""})
	if c := u.theCandidate(Proposed); c.Target != ManagedWorkspace || !strings.HasSuffix(c.Route, "pytest") {
		t.Errorf("got %+v", c)
	}
}

func TestAWorkspacesPolicyFollowsItsRunsElsewhere(t *testing.T) {
	for mode, candidates := range map[Mode]int{Observe: 0, Reviewed: 1} {
		u := newUser(t, Automatic)
		u.setWorkspacePolicy(mode)
		u.repeat(6, "sql", "database")
		u.root = t.TempDir()
		if len(u.pass()) > 0 || len(u.candidates(Proposed)) != candidates {
			t.Errorf("%s: got %+v", mode, u.status())
		}
	}
}

func TestMiningOnCompletionAnswersWithTheCandidate(t *testing.T) {
	u := newUser(t, Reviewed, "features: {candidate_generation: {mode: on-completion}, history_analytics: {run: on-completion}}")
	receipt := must(u.Remember(u.ctx, u.repeat(3, "sql", "database")[2], harmless))
	if receipt.CandidateID != u.theCandidate(Proposed).ID || receipt.Pattern.Metrics.Runs != 3 {
		t.Errorf("got %+v", receipt)
	}
}
