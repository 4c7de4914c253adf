package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/signalbox-mcp/signalbox/internal/database"
	"github.com/signalbox-mcp/signalbox/internal/store"
)

// copyRun stores so many older copies of a closed run, which takes minutes less than running them.
func (w *world) copyRun(runID string, copies int) {
	db, err := database.SQLite(store.Path(w.dir()))
	if err != nil {
		w.t.Fatal(err)
	}
	defer database.Close(db)
	for _, insert := range []string{
		`runs SELECT id || n, machine, root, repository, envelope, title, status, conversation, window_id, created_ms, updated_ms - n,
			CAST(replace(head, id, id || n) AS BLOB) FROM runs, copy WHERE id = @run`,
		`phases SELECT run_id || n, phase_id, attempt_key, position, status, awaits_person, updated_ms, state FROM phases, copy WHERE run_id = @run`,
		`items SELECT run_id || n, item_id, state FROM items, copy WHERE run_id = @run`,
		`blobs SELECT run_id || n, digest, data FROM blobs, copy WHERE run_id = @run`,
	} {
		const numbers = "WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < @copies ) INSERT INTO "
		if err := db.Exec(numbers+insert, obj{"run": runID, "copies": copies}).Error; err != nil {
			w.t.Fatal(err)
		}
	}
}

// BenchmarkBoard times whole requests to a real daemon, at a usual size and at ten times that.
func BenchmarkBoard(b *testing.B) {
	for _, times := range []int{1, 10} {
		w := newWorld(b)
		w.addUsualSkills()
		a, board := w.agent(), w.visitBoard()
		closed := a.plan(threePhases)
		a.pass(a.pass(a.pass(closed)))
		w.copyRun(closed.runID(), 1000*times)
		var phases []string
		for i := range 3 * times {
			phases = append(phases, fmt.Sprint("step-", i))
		}
		run := a.call("plan_work", obj{"objective": threePhases, "phases": phases})
		for range len(phases) - 1 {
			run = a.pass(run)
		}
		for range 3 * times {
			a.awaitConsent("Fix the typo")
		}
		goal, cancelled := a.planBoardGoal(200*times, 20+3*times), a.planBoardGoal(200*times, 10)
		w.cli("cancel", cancelled.runID())
		w.copyRun(cancelled.runID(), 20)

		timed := func(name string, size int, request func() boardPage) {
			b.Run(fmt.Sprint(name, "=", size), func(b *testing.B) {
				page := request()
				for b.Loop() {
					if page = request(); page.status >= http.StatusBadRequest {
						b.Fatal(page.text())
					}
				}
				b.ReportMetric(float64(len(page.html))/1000, "kB")
			})
		}
		timed("runs", 1000*times, func() boardPage { return board.get("") })
		timed("all-runs", 1000*times, func() boardPage { return board.get("./") })
		timed("oldest-runs", 1000*times, func() boardPage { return board.get(fmt.Sprint("./?cursor=list:", 1000*times-100)) })
		timed("phases", 3*times, func() boardPage { return board.get(run.boardLink()) })
		timed("inbox", 3*times, func() boardPage { return board.get("inbox") })
		timed("goal", 200*times, func() boardPage { return board.get(goal.boardLink()) })
		shown := board.settled(w)
		timed("quiet-poll", 1000*times, func() boardPage {
			page := board.poll("", shown)
			if page.status == http.StatusOK {
				shown = page
			}
			return page
		})
		w.stopDaemon()
	}
}
