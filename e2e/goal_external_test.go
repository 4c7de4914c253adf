//go:build external && unix

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// Unlike the embedded server, a stock one admits only ten updates in flight, and one query.
func TestExternalBurstIsAbsorbedOnAStockServer(t *testing.T) {
	t.Parallel()
	server, w := startDevServer(t), newWorld(t)
	w.configure("temporal: {address: '" + server.address() + "'}")
	absorbBurst(t, w)
}

func TestExternalWaitingAgentsLeaveRoomForOneThatWorks(t *testing.T) {
	t.Parallel()
	server, w := startDevServer(t), newWorld(t)
	w.configure("temporal: {address: '" + server.address() + "'}")
	a, items := w.agent(), []obj{workItem("base")}
	const waiters = 14
	for i := range waiters {
		items = append(items, workItem(fmt.Sprint("part-", i), "base"))
	}
	goal := a.planGoal(items...)
	base := a.call("get_next_work", goal.inRun())
	a.call("record_work_event", base.event("start"))
	var answers []<-chan result
	for i := range waiters {
		answers = append(answers, a.inBackground("get_next_work", goal.inRun(obj{"claimant": fmt.Sprint("waiter-", i), "wait_seconds": 600})))
	}
	w.eventually("ten waits to arrive", func() bool { return strings.Count(server.history(goal.runID()), "patience") >= 10 })
	a.pass(base)
	for _, answer := range answers {
		(<-answer).want("status", "ready")
	}
}
