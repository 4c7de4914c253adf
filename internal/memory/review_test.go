package memory

import (
	"maps"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
)

func (u *user) expectBlocked(p Proposal, reason Reason) {
	u.t.Helper()
	before := u.files("profiles")
	if got := u.decide(p, models.Approve); got != blocked(reason) || reason.Advice() == "" || !maps.Equal(before, u.files("profiles")) {
		u.t.Errorf("got %+v, want %s and no write", got, reason)
	}
}

func TestReviewedModeWritesOnlyWhatIsApproved(t *testing.T) {
	u := newUser(t, Reviewed)
	u.repeat(7, "sql", "database")
	u.repeat(1, "orm", "database")
	if len(u.pass()) > 0 || len(u.files("profiles")) > 0 {
		t.Fatal("a pass wrote without approval")
	}
	id := u.theCandidate(Proposed).ID
	before := u.files("")
	p := must(u.Preview(u.ctx, u.root, id))
	if !maps.Equal(before, u.files("")) {
		t.Error("the preview wrote something")
	}
	if b := p.Backtest; b.Gained != 8 || b.Agree != 7 || b.Disagree != 1 || b.Lost != 0 || len(p.Changes) != 1 {
		t.Errorf("got %s", models.JSON(p))
	}
	revision := must(profile.FindRevision(u.dir, u.root, u.approve(p)))
	if revision.Digest != p.NextDigest || revision.Source != models.FromManagedPersonal {
		t.Errorf("got %+v", revision)
	}
	u.expectRoutes(map[string]string{"database": "sql"})
	u.theCandidate(Applied)
	u.expectBlocked(p, AlreadyApplied)
}

func TestApprovalRefusesDrift(t *testing.T) {
	for name, drift := range map[string]func(*user, *Proposal){
		"evidence": func(u *user, _ *Proposal) { u.repeat(1, "sql", "database") },
		"policy":   func(u *user, _ *Proposal) { u.setWorkspacePolicy(Reviewed, "storage: {retention_days: 80}") },
		"profile":  func(u *user, p *Proposal) { u.writeOwnRule(p.Place, profile.Conditions{Domains: []string{"chat"}}) },
		"layout":   func(u *user, p *Proposal) { u.save(p.Place.Path, p.From.Text+"\n") },
		"digest":   func(_ *user, p *Proposal) { p.Digest = models.Digest(nil) },
		"no digest": func(u *user, p *Proposal) {
			p.Digest = ""
			u.save(p.Place.Path, p.From.Text+"\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, Reviewed)
			u.repeat(3, "css", "frontend")
			u.approve(u.preview())
			u.repeat(3, "sql", "database")
			p := u.preview()
			drift(u, &p)
			u.expectBlocked(p, Drifted)
		})
	}
}

func TestOfTwoConcurrentApprovalsOneWins(t *testing.T) {
	u := newUser(t, Reviewed)
	u.repeat(3, "sql", "database")
	u.repeat(3, "css", "frontend")
	var proposals []Proposal
	for _, c := range u.candidates(Proposed) {
		proposals = append(proposals, must(u.Preview(u.ctx, u.root, c.ID)))
	}
	statuses := make([]models.ReviewStatus, 4)
	var approvals sync.WaitGroup
	for i := range statuses {
		approvals.Go(func() { statuses[i] = u.decide(proposals[i%2], models.Approve).Status })
	}
	approvals.Wait()
	if slices.Sort(statuses); !slices.Equal(statuses, []models.ReviewStatus{"applied", "blocked", "blocked", "blocked"}) {
		t.Errorf("got %v", statuses)
	}
	u.approve(u.preview())
	u.expectRoutes(map[string]string{"database": "sql", "frontend": "css"})
}

func TestADecisionCutOffAfterItsWriteIsFoundAgain(t *testing.T) {
	u := newUser(t, Reviewed)
	u.repeat(3, "sql", "database")
	review := models.ProfileReview{ProposalID: u.preview().ID, Action: models.Approve, RequestID: "once"}
	path := u.session("").path()
	before := must(os.ReadFile(path))
	first := must(u.Review(u.ctx, u.root, review))
	u.save(path, string(before))
	if again := must(u.Review(u.ctx, u.root, review)); !again.Replayed || again.RevisionID != first.RevisionID {
		t.Errorf("got %+v after %+v", again, first)
	}
	u.theCandidate(Applied)
}

func TestARejectedOrExpiredCandidateIsQuietUntilItsEvidenceChanges(t *testing.T) {
	u := newUser(t, Automatic)
	u.repeat(3, "sql", "database")
	p := u.preview()
	u.wait(30)
	u.theCandidate(Expired)
	u.expectBlocked(p, ProposalExpired)
	u.repeat(2, "sql", "database")
	p = u.preview()
	u.decide(p, models.Reject)
	u.repeat(1, "css", "frontend")
	u.expectNo("")
	u.expectBlocked(p, AlreadyRejected)
	u.repeat(1, "sql", "database")
	if u.theCandidate(Proposed).Confidence != High || len(u.pass()) > 0 {
		t.Error("what the user rejected was written without them")
	}
}

func TestAutomaticModeWritesOnlyInAPassAndReportsIt(t *testing.T) {
	u := newUser(t, Automatic)
	if u.repeat(4, "sql", "database"); len(u.pass()) > 0 {
		t.Fatal("four runs were enough")
	}
	u.repeat(1, "sql", "database")
	id := u.theCandidate(Proposed).ID
	if u.wait(5); len(u.files("profiles")) > 0 {
		t.Fatal("a profile was written without a pass")
	}
	written := must(u.WriteAutomatic(u.ctx, u.root, []string{id}, "pass"))
	if again := must(u.WriteAutomatic(u.ctx, u.root, []string{id}, "pass")); len(written) != 1 || !slices.Equal(written, again) {
		t.Fatalf("got %v, then %v", written, again)
	}
	if got := u.status().Revisions; len(got) != 1 || got[0].ID != written[0] || got[0].Cause != profile.Automatic {
		t.Errorf("got %+v", got)
	}
}

func TestWhatNeverReachesAnAutomaticWrite(t *testing.T) {
	for name, c := range map[string]struct {
		change     func(*Run, *Assessment)
		reviewable int
	}{
		"r3":                  {func(_ *Run, a *Assessment) { a.Risk = R3 }, 0},
		"unknown side effect": {func(_ *Run, a *Assessment) { a.SideEffect = UnknownSideEffect }, 1},
		"never assessed":      {func(_ *Run, a *Assessment) { *a = Assessment{} }, 1},
		"unknown skill":       {func(run *Run, _ *Assessment) { run.Phases[0].UnknownSkill = true }, 1},
		"nobody's choice":     {builtin, 1},
		"personal file":       {aimedAt(UserPersonal), 1},
		"workspace file":      {aimedAt(WorkspaceFile), 1},
	} {
		u := newUser(t, Automatic)
		u.repeat(6, "sql", "database", c.change)
		if len(u.pass()) > 0 || u.routed("database", models.Implement) != "" || len(u.candidates(Proposed)) != c.reviewable {
			t.Errorf("%s: got %+v", name, u.status())
		}
	}
	u := newUser(t, Automatic)
	u.say(Feedback{Type: Corrected, SkillID: "missing"}, u.repeat(6, "sql", "database")...)
	u.repeat(5, "css", "frontend", builtin, func(_ *Run, a *Assessment) { a.OneShot = RememberOnce })
	u.pass()
	u.expectRoutes(map[string]string{"database": "", "frontend": "css"})
}

func TestAUsersOwnProfileNeedsThemInPerson(t *testing.T) {
	for _, target := range []Target{UserPersonal, WorkspaceFile} {
		u := newUser(t, Reviewed)
		u.writeOwnRule(must(u.session(u.root).place(target)), profile.Conditions{Domains: []string{"chat"}})
		u.repeat(3, "sql", "database", aimedAt(target))
		p := u.preview()
		u.expectBlocked(p, PersonNeeded)
		must(u.Review(u.ctx, u.root, models.ProfileReview{ProposalID: p.ID, Action: models.Approve, Via: models.ViaCLI}))
		u.expectRoutes(map[string]string{"database": "sql", "database chat": "own"})
		u.theCandidate(Applied)
	}
}

func TestAConflictWithTheUsersRuleSuppressesAndDoesNotRedirect(t *testing.T) {
	for _, match := range []profile.Conditions{{Domains: []string{"database"}}, {Keywords: []string{"postgres"}}, {Keywords: []string{"request"}}} {
		for _, target := range []Target{ManagedPersonal, ManagedWorkspace} {
			u := newUser(t, Automatic)
			place := profile.PersonalPlace(u.dir, "own")
			u.writeOwnRule(place, match)
			before := u.files("profiles")
			u.repeat(6, "sql", "database", aimedAt(target))
			c := u.theCandidate("")
			if c.Status != Suppressed || !slices.Equal(c.Conflicts, []string{"personal:own/mine"}) || len(u.pass()) > 0 || !maps.Equal(before, u.files("profiles")) {
				t.Fatalf("%v: got %+v", match, c)
			}
			u.expectBlocked(must(u.Preview(u.ctx, u.root, c.ID)), UserRuleConflict)
			must(0, os.Remove(place.Path))
			u.theCandidate(Proposed)
		}
	}
}

func TestRollbackIsReviewedAndMovesForward(t *testing.T) {
	u := newUser(t, Automatic)
	u.repeat(5, "sql", "database")
	first := u.pass()[0]
	u.repeat(5, "css", "frontend")
	u.pass()
	history := must(profile.Revisions(u.dir, u.root))

	p := must(u.Rollback(u.ctx, u.root, first, ""))
	if u.decide(p, models.Reject); p.Status != models.ReviewPending || p.Backtest.Lost != 5 {
		t.Errorf("got %s", models.JSON(p))
	}
	u.expectBlocked(p, UnknownProposal)
	u.approve(must(u.Rollback(u.ctx, u.root, first, "")))
	u.expectRoutes(map[string]string{"database": "sql", "frontend": ""})
	// The profile is now as the first revision left it, so this undoes that one.
	u.approve(must(u.Rollback(u.ctx, u.root, first, "")))
	u.expectRoutes(map[string]string{"database": ""})

	now := must(profile.Revisions(u.dir, u.root))
	if len(now) != len(history)+2 || models.DigestOf(now[:len(history)]) != models.DigestOf(history) {
		t.Errorf("history was rewritten: %+v", now)
	}
	u.expectNo("")
	if u.repeat(1, "css", "frontend"); len(u.pass()) > 0 {
		t.Error("a pass wrote again what was rolled back")
	}
	u.approve(u.preview())
	u.expectRoutes(map[string]string{"frontend": "css"})
}

func TestALearnedRuleThatWasDeletedByHandStaysDeleted(t *testing.T) {
	u := newUser(t, Automatic)
	u.repeat(5, "sql", "database")
	u.pass()
	must(0, os.Remove(profile.ManagedPersonalPlace(u.dir).Path))
	if u.repeat(2, "sql", "database"); len(u.pass()) > 0 {
		t.Error("the rule came back")
	}
}
