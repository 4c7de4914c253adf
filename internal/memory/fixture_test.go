package memory

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// user is a data directory, a workspace and a clock.
type user struct {
	*Memory
	t    testing.TB
	ctx  context.Context
	root string
	time time.Time
	runs int
}

func policyText(scope profile.Scope, mode Mode, more ...string) string {
	text := strings.ReplaceAll(fmt.Sprintf(newPolicy, mode), "personal", string(scope))
	return text + strings.Join(more, "\n")
}

func newUser(t testing.TB, mode Mode, settings ...string) *user {
	u := &user{t: t, ctx: t.Context(), root: t.TempDir(), time: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)}
	u.Memory = New(datadir.Dir(t.TempDir()), func() time.Time { return u.time })
	if mode != "" {
		u.setPolicy(mode, settings...)
	}
	return u
}

func (u *user) save(path, text string) { must(0, datadir.WritePrivate(path, []byte(text))) }

func (u *user) setPolicy(mode Mode, settings ...string) {
	u.save(personalPolicyPaths(u.dir)[0], policyText(profile.Personal, mode, settings...))
}

func (u *user) setWorkspacePolicy(mode Mode, settings ...string) {
	u.save(filepath.Join(u.root, ".signalbox", "workflow-memory.yaml"), policyText(profile.Workspace, mode, settings...))
}

func (u *user) wait(days int) { u.time = u.time.AddDate(0, 0, days) }

// run is a completed single about some domains, for which the user named a skill.
func (u *user) run(skill, domains string) Run {
	u.runs++
	return Run{
		ID: fmt.Sprint("run-", u.runs), Workspace: u.root, Objective: fmt.Sprint("request ", u.runs), Envelope: models.Single,
		Domains: strings.Fields(domains), Completed: true, EndedAt: u.time,
		Phases: []Phase{{ID: models.SinglePhase, Stage: models.Implement, Primary: "skill:" + skill, Source: models.FromLock, Gate: GatePassed}},
	}
}

var harmless = Assessment{Risk: "r1", SideEffect: NoSideEffect}

// repeat ends and assesses n such runs, one a day.
func (u *user) repeat(n int, skill, domains string, changes ...func(*Run, *Assessment)) (runs []Run) {
	for range n {
		u.wait(1)
		run, assessment := u.run(skill, domains), harmless
		for _, change := range changes {
			change(&run, &assessment)
		}
		must(0, u.Observe(u.ctx, run))
		must(u.Remember(u.ctx, run, assessment))
		runs = append(runs, run)
	}
	return runs
}

func builtin(run *Run, _ *Assessment) { run.Phases[0].Source = models.FromBuiltin }

func failed(run *Run, _ *Assessment) { run.Completed, run.Phases[0].Gate = false, GateNotPassed }

func aimedAt(target Target) func(*Run, *Assessment) {
	return func(_ *Run, a *Assessment) { a.Target = target }
}

func inStage(stage models.Stage) func(*Run, *Assessment) {
	return func(run *Run, _ *Assessment) { run.Phases[0].Stage = stage }
}

func (u *user) say(f Feedback, runs ...Run) (receipt Receipt) {
	for _, run := range runs {
		receipt = must(u.RecordFeedback(u.ctx, run, f, f.SkillID != "missing"))
	}
	return receipt
}

func (u *user) status() Status { return must(u.Status(u.ctx, u.root)) }

func (u *user) candidates(status CandidateStatus) []*Candidate {
	return must(u.Candidates(u.ctx, u.root, status)).Candidates
}

func (u *user) theCandidate(status CandidateStatus) *Candidate {
	u.t.Helper()
	candidates := u.candidates(status)
	if len(candidates) != 1 {
		u.t.Fatalf("%d candidates are %s: %s", len(candidates), status, models.JSON(u.status()))
	}
	return candidates[0]
}

func (u *user) expectNo(status CandidateStatus) {
	u.t.Helper()
	if candidates := u.candidates(status); len(candidates) > 0 {
		u.t.Fatalf("got %s", models.JSON(candidates))
	}
}

func (u *user) preview() Proposal {
	u.t.Helper()
	return must(u.Preview(u.ctx, u.root, u.theCandidate(Proposed).ID))
}

func (u *user) decide(p Proposal, action string) models.ReviewOutcome {
	return must(u.Review(u.ctx, u.root, models.ProfileReview{ProposalID: p.ID, Digest: p.Digest, Action: action, Via: models.ViaAgent}))
}

func (u *user) approve(p Proposal) string {
	u.t.Helper()
	outcome := u.decide(p, models.Approve)
	if outcome.Status != models.ReviewApplied {
		u.t.Fatalf("got %+v for %s", outcome, models.JSON(p))
	}
	return outcome.RevisionID
}

// pass is a promotion pass, and returns the revisions that it wrote.
func (u *user) pass() []string {
	ids := must(u.CheckConflicts(u.ctx, u.root, must(u.Mine(u.ctx, u.root)))).Clear
	must(u.Backtest(u.ctx, u.root, ids))
	u.runs++
	return must(u.WriteAutomatic(u.ctx, u.root, ids, fmt.Sprint("pass-", u.runs)))
}

// routed is the skill that the profiles give a single in a stage, without its prefix.
func (u *user) routed(domains string, stage models.Stage) string {
	request := profile.Request{Domains: strings.Fields(domains), Envelope: models.Single, Stages: []models.Stage{stage}}
	match, _ := must(profile.Load(u.dir, u.root)).Match(request)
	return strings.TrimPrefix(routeOf(match)[stage], models.SkillPrefix)
}

func (u *user) expectRoutes(want map[string]string) {
	u.t.Helper()
	for domains, skill := range want {
		if got := u.routed(domains, models.Implement); got != skill {
			u.t.Errorf("%s: got %q, want %q", domains, got, skill)
		}
	}
}

func (u *user) writeOwnRule(place profile.Place, match profile.Conditions) {
	own := profile.New(place.Scope(), "own")
	match.Keywords, match.Domains, match.Tags, match.WorkModes = present(match.Keywords...), present(match.Domains...), present(), append([]models.Envelope{}, match.WorkModes...)
	step := models.SkillStep{PhaseID: "implement", PrimarySkillID: "skill:own", SupportSkillIDs: present(), ExitGate: "done"}
	own.Rules = []profile.Rule{{ID: "mine", Match: match, Route: profile.Route{WorkMode: models.Single, Tree: []models.SkillStep{step}}}}
	u.save(place.Path, own.Text())
}

// files is the content of every file below a folder of the data directory, by path.
func (u *user) files(folder string) map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(u.dir.Path(folder), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = string(must(os.ReadFile(path)))
		}
		return nil
	})
	return files
}

func (u *user) stores(text string) bool {
	for _, content := range u.files("memory") {
		if strings.Contains(strings.ToLower(content), strings.ToLower(text)) {
			return true
		}
	}
	return false
}
