package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/memory"
	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/internal/routing"
	"github.com/signalbox-mcp/signalbox/internal/workspace"
	"github.com/signalbox-mcp/signalbox/models"
	"github.com/signalbox-mcp/signalbox/worker"
)

// monthRequest is a request and the skill that the user wants for it, which is empty if any will do.
type monthRequest struct{ text, skill string }

// monthRequests deals the requests out alternately: one to the month, one to afterwards.
func monthRequests(t testing.TB, path string) (during, after []monthRequest) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var skill string
	for line := range strings.Lines(string(text)) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line == "[unrelated]":
			skill = ""
		case line[0] == '[':
			skill = models.SkillPrefix + strings.Trim(line, "[]")
		case len(during) == len(after):
			during = append(during, monthRequest{line, skill})
		default:
			after = append(after, monthRequest{line, skill})
		}
	}
	slices.SortFunc(during, func(a, b monthRequest) int {
		return strings.Compare(models.ShortHash(8, a.text), models.ShortHash(8, b.text))
	})
	return during, after
}

// borrowedEngine is the Temporal of a world's daemon.
type borrowedEngine struct{ client client.Client }

func (e borrowedEngine) Do(ctx context.Context, call func(context.Context, client.Client) error) error {
	return call(ctx, e.client)
}

func (borrowedEngine) Close() {}

func TestAMonthOfHabitsIsLearned(t *testing.T) {
	for _, name := range []string{"1.txt", "4.txt"} {
		t.Run(name, func(t *testing.T) {
			score := simulateMonth(t, filepath.Join("testdata", "months", name))
			t.Log(score)
			if 10*score.promoted < 9*score.habitual || 2*score.before > score.habitual || score.unchanged < score.unrelated {
				t.Error("the habits were not learned, needed no learning, or spread to other requests")
			}
		})
	}
}

var months = flag.String("months", "testdata/months/*.txt", "the files that BenchmarkMonths simulates")

// BenchmarkMonths measures accuracy and not time. With -v it lists the rules and each miss.
func BenchmarkMonths(b *testing.B) {
	paths, err := filepath.Glob(*months)
	if len(paths) == 0 {
		b.Fatal("no file matches ", *months, err)
	}
	for _, path := range paths {
		b.Run(filepath.Base(path), func(b *testing.B) {
			var score monthScore
			for b.Loop() {
				score = simulateMonth(b, path)
			}
			b.Log(score)
		})
	}
}

// The service and its worker run here, on a data directory of their own, so that both see the simulated clock.
func simulateMonth(t testing.TB, path string) monthScore {
	w := newWorld(t)
	t.Setenv("HOME", w.home)
	t.Setenv("USERPROFILE", w.home)
	w.addUsualSkills()
	w.addSkill("sql-expert", "Write SQL, database schemas and migrations, and tune slow queries.")
	w.addSkill("frontend-builder", "Build UI components, forms, modals and pages.")
	w.addSkill("code-reviewer", "Review code and pull requests for bugs and style.")
	w.addSkill("devops", "Docker, deployment, CI and infrastructure work.")
	w.addSkill("doc-writer", "Write documentation, guides and READMEs.")
	during, after := monthRequests(t, path)
	for _, request := range during {
		if request.skill != "" {
			w.addSkill(strings.TrimPrefix(request.skill, models.SkillPrefix), "The conventions of our team.")
		}
	}
	w.cli("plan", "Start the daemon")

	dir, start := datadir.Dir(t.TempDir()), time.Now().AddDate(0, 0, -31)
	var day atomic.Int64
	clock := func() time.Time { return start.AddDate(0, 0, int(day.Load())) }
	if _, err := memory.New(dir, clock).Enable(memory.Automatic); err != nil {
		t.Fatal(err)
	}
	before := monthRoutes(t, dir, w.workspace, after)
	var promoted []string
	w.temporal(func(ctx context.Context, temporal client.Client) error {
		stop, err := worker.Start(ctx, worker.Options{
			Client: temporal, Dir: dir, Log: slog.New(slog.DiscardHandler), Hold: func() func() { return func() {} }, MemoryClock: clock,
		})
		if err != nil {
			return err
		}
		defer stop()
		service, caller := router.NewOn(borrowedEngine{temporal}, dir, config.Config{}), router.Caller{StartDir: w.workspace}
		service.MemoryClock = clock
		defer service.Close()
		for i, request := range during {
			day.Store(int64(30 * i / len(during)))
			if err := workAndCorrect(ctx, service, caller, request); err != nil {
				return err
			}
		}
		if _, err := service.Promote(ctx, caller, router.MemoryArgs{}); err != nil {
			return err
		}
		promoted = monthRoutes(t, dir, w.workspace, after)
		return approveHabits(ctx, service, caller, during)
	})
	if testing.Verbose() {
		t.Log(w.cli("profile", "list", "--data-dir", string(dir)))
	}

	var score monthScore
	for i, route := range monthRoutes(t, dir, w.workspace, after) {
		want := after[i].skill
		if want == "" {
			want = before[i]
			score.unrelated++
			score.unchanged += oneIf(route == want && promoted[i] == want)
		} else {
			score.habitual++
			score.before += oneIf(before[i] == want)
			score.promoted += oneIf(promoted[i] == want)
			score.reviewed += oneIf(route == want)
		}
		if route != want && testing.Verbose() {
			t.Logf("%q got %q, not %q", after[i].text, route, want)
		}
	}
	return score
}

// monthScore counts the new requests of habitual kinds that get the user's route, and the unrelated ones that keep theirs.
type monthScore struct{ habitual, before, promoted, reviewed, unrelated, unchanged int }

func (s monthScore) String() string {
	return fmt.Sprintf("of %d new requests, %d got the user's route before, %d after the pass and %d after review; %d of %d unrelated ones were routed as before",
		s.habitual, s.before, s.promoted, s.reviewed, s.unchanged, s.unrelated)
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// approveHabits reviews what a pass left waiting. The user approves the proposals that name one of their skills.
func approveHabits(ctx context.Context, service *router.Service, caller router.Caller, requests []monthRequest) error {
	for {
		proposals, err := service.Proposals(ctx, caller, router.MemoryArgs{})
		i := slices.IndexFunc(proposals, func(p memory.Proposal) bool {
			return slices.ContainsFunc(requests, func(r monthRequest) bool { return r.skill != "" && strings.Contains(p.Evidence.Route, r.skill) })
		})
		if err != nil || i < 0 {
			return err
		}
		result, err := service.DecideProposal(ctx, caller, router.ReviewArgs{ProposalID: proposals[i].ID, Action: models.Approve}, models.ViaCLI)
		if err != nil || result.Status != models.ReviewApplied {
			return errors.Join(err, fmt.Errorf("the approval gave %+v", result))
		}
	}
}

// workAndCorrect takes a request through all its phases as an agent would, with the user correcting a wrong skill.
func workAndCorrect(ctx context.Context, service *router.Service, caller router.Caller, request monthRequest) error {
	planned, err := service.Plan(ctx, caller, router.PlanArgs{Objective: request.text})
	// A goal would be split into items, whose wording this file does not have.
	if err != nil || planned.Decision.Envelope == models.ManagedGoal {
		return err
	}
	run := router.RunMemoryArgs{RunID: planned.WorkItem.RunID}
	for item := planned.WorkItem; item != nil; {
		if request.skill != "" && item.PrimarySkillID != request.skill {
			correction := memory.Feedback{Type: memory.Corrected, PhaseID: item.PhaseID, SkillID: request.skill}
			if _, err := service.RecordFeedback(ctx, caller, router.FeedbackArgs{RunMemoryArgs: run, Feedback: correction}); err != nil {
				return err
			}
		}
		gate, err := service.Gate(ctx, caller, models.GateArgs{RunID: run.RunID, PhaseID: item.PhaseID, CheckIDs: []string{item.ExitGate}})
		if err != nil {
			return err
		}
		item = gate.WorkItem
	}
	_, err = service.Remember(ctx, caller, router.RememberArgs{RunMemoryArgs: run, Assessment: memory.Assessment{Risk: "r1", SideEffect: memory.NoSideEffect}})
	return err
}

// monthRoutes is the skills that each request's phases would get.
func monthRoutes(t testing.TB, dir datadir.Dir, root string, requests []monthRequest) []string {
	var routes []string
	dryRun := routing.New(dir, config.Config{})
	for _, request := range requests {
		preview, err := dryRun.Preview(routing.Request{Objective: request.text, Site: workspace.Site(root, root, "")})
		if err != nil {
			t.Fatal(err)
		}
		var skills []string
		for _, phase := range preview.Routes {
			skills = append(skills, strings.Join(phase.Route.SkillIDs(), "+"))
		}
		routes = append(routes, strings.Join(slices.Compact(skills), ", "))
	}
	return routes
}

// BenchmarkMemoryOverhead takes turns between a machine with memory off and one with it on.
func BenchmarkMemoryOverhead(b *testing.B) {
	for name, objective := range map[string]string{"single": migrationRequests[0], "three-phases": threePhases} {
		b.Run(name, func(b *testing.B) {
			var agents [2]*agent
			var times [2][]time.Duration
			for i, mode := range []string{"disabled", "automatic"} {
				w := newWorld(b)
				w.addUsualSkills()
				w.cli("memory", "enable", mode)
				agents[i] = w.agent()
			}
			for b.Loop() {
				for i, a := range agents {
					began := time.Now()
					for step := a.plan(objective); step.get("work_item") != nil; {
						step = a.pass(step)
					}
					times[i] = append(times[i], time.Since(began))
				}
			}
			var medians [2]float64
			for i := range times {
				slices.Sort(times[i])
				medians[i] = times[i][len(times[i])/2].Seconds() * 1000
			}
			b.ReportMetric(medians[0], "ms-off")
			b.ReportMetric(medians[1], "ms-on")
			b.ReportMetric(100*(medians[1]/medians[0]-1), "%-added")
		})
	}
}
