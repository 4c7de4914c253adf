package main

import (
	"context"
	"fmt"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
)

// seedClosedRuns finishes a single and a three-phase run, and copies their rows until count runs are stored.
// Temporal's own store stays small, as it is once retention has passed.
func (s signalbox) seedClosedRuns(count int) {
	w := s.window()
	defer w.Close()
	single := plan(w, oneStep)
	pass(w, single)
	ctx, db := context.Background(), must(store.Open(s.data(), ""))
	defer db.Close()
	originals := [][]models.Phase{must(db.Phases(ctx, single.RunID, nil)), must(db.Phases(ctx, threePhaseRun(w), nil))}
	for i := len(originals); i < count; i++ {
		for _, phase := range originals[i%len(originals)] {
			phase.Run.ID, phase.UpdatedAt = fmt.Sprintf("run-copy%06d", i), phase.UpdatedAt.Add(-time.Duration(i)*time.Minute)
			check(db.SavePhase(ctx, &phase))
		}
	}
}

func measureHistory(b *bench) {
	full, empty := b.newSignalbox(usualSkills), b.newSignalbox(usualSkills)
	full.seedClosedRuns(10_000)
	var resume, status, command []trial
	for _, ours := range []signalbox{full, empty} {
		open := plan(ours.window(), threePhases)
		s := ours.window()
		resume = append(resume, s.waiting(0, func() {
			expect(call[step](s, "get_next_work", nil).RunID == open.RunID, "the open run was not resumed")
		}))
		status = append(status, s.waiting(0, func() { call[step](s, "get_router_status", nil) }))
		command = append(command, ours.running("", "status"))
	}
	compare := func(measure string, rounds int, pair []trial) {
		took := interleave(rounds, pair...)
		b.ratio(measure+" / with none", took[0], took[1], atMost(1.5))
	}
	compare("get_next_work", 10*b.rounds, resume)
	compare("get_router_status", 10*b.rounds, status)
	compare("signalbox status", b.rounds, command)
}

func measureGoals(b *bench) {
	largest := 0
	// A gate claims its claimant's next item, so each sample holds one claim and one gate, and a get_next_work besides.
	claimAndGate := func(count int) trial {
		s := b.newSignalbox(usualSkills).window()
		var goal step
		return func() time.Duration {
			if goal.RunID == "" {
				goal = planGoal(s, workItems(count))
			}
			return s.waiting(thinking/4, func() {
				if pass(s, claim(s, goal)).RunStatus == models.RunCompleted {
					goal = step{}
				}
				largest = max(largest, s.largestResult)
			})()
		}
	}
	took := interleave(10*b.rounds, claimAndGate(models.MaxWorkItems), claimAndGate(20))
	b.ratio("Claim and gate at 2,000 items / at 20", took[0], took[1], atMost(2))
	b.row("Largest result", "", float64(largest)/1000, "KB", under(10))
}
