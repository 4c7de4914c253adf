package memory

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/signalbox-mcp/signalbox/models"
)

// busyUser has count runs over 80 days and 90 domains, with a habit in each of the first 20.
func busyUser(b *testing.B, count int) *user {
	u := newUser(b, Automatic, "storage: {max_observations: 100000}")
	s, random := u.session(u.root), rand.New(rand.NewPCG(1, 2))
	rows := make([]observation, count)
	for i := range rows {
		subject := random.IntN(90)
		run := u.run(fmt.Sprint("habit-", subject), fmt.Sprintf("d%d d%d", subject, 20+random.IntN(70)))
		if subject >= 20 {
			run.Phases[0] = Phase{Stage: models.Stages[random.IntN(8)], Primary: fmt.Sprint("skill:s", random.IntN(40)), Source: models.FromBuiltin, Gate: GatePassed}
		}
		run.EndedAt, run.Completed = u.time.Add(time.Duration(i-count)*(80*24*time.Hour/time.Duration(count))), random.IntN(30) > 0
		rows[i] = s.observationOf(run)
		rows[i].Risk, rows[i].SideEffect = harmless.Risk, harmless.SideEffect
	}
	must(0, s.change(u.ctx, func(tx *gorm.DB) error { return tx.CreateInBatches(rows, 20).Error }))
	return u
}

func BenchmarkPass(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			u := busyUser(b, count)
			for b.Loop() {
				b.ReportMetric(float64(len(u.pass())), "rules")
				b.StopTimer()
				must(u.Purge(u.ctx, Purge{Scope: CandidatesOnly, Confirmed: true}))
				must(0, os.RemoveAll(u.dir.Path("profiles")))
				b.StartTimer()
			}
		})
	}
}

func BenchmarkObserve(b *testing.B) {
	u := busyUser(b, 1000)
	for b.Loop() {
		must(0, u.Observe(u.ctx, u.run("sql", "database")))
	}
}
