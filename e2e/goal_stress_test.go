package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"github.com/signalbox-mcp/signalbox/models"
)

var largeGoalItems = flag.Int("items", 200, "items in the large goal, from 200 to the limit of 2000")

// watchedItem is a work item with what its claimants have seen of it.
type watchedItem struct {
	needs  []string
	scope  string
	phases []string
	holder string
	// released is set just before the last gate is sent, since others may see its effect before the holder does.
	released bool
}

// graphWatch checks each hand-out against the rules of scheduling.
type graphWatch struct {
	mu    sync.Mutex
	items map[string]*watchedItem
	// busiest is the most items that were held at once.
	busiest int
}

func randomGraph(dice *rand.Rand, size int) (*graphWatch, []obj) {
	watch := &graphWatch{items: map[string]*watchedItem{}}
	var specs []obj
	for i := range size {
		id, item := fmt.Sprint("item-", i), &watchedItem{phases: []string{"single-work"}}
		for _, earlier := range dice.Perm(i)[:min(i, dice.IntN(3))] {
			item.needs = append(item.needs, fmt.Sprint("item-", earlier))
		}
		item.scope = fmt.Sprintf("area%d/", dice.IntN(8)) + []string{"", "api/", "web/", "web/cart/"}[dice.IntN(4)]
		spec := obj{"id": id, "objective": "Rename the field in " + id, "depends_on": item.needs, "write_scopes": []string{item.scope}}
		if dice.IntN(10) == 0 {
			item.phases = []string{"design", "implement"}
			spec["phases"] = item.phases
		}
		watch.items[id], specs = item, append(specs, spec)
	}
	dice.Shuffle(size, func(i, j int) { specs[i], specs[j] = specs[j], specs[i] })
	return watch, specs
}

func (g *graphWatch) take(t testing.TB, id, claimant string) *watchedItem {
	g.mu.Lock()
	defer g.mu.Unlock()
	item := g.items[id]
	if item.holder != "" {
		t.Fatalf("%s went to %s after it had gone to %s", id, claimant, item.holder)
	}
	held := 1
	for otherID, other := range g.items {
		if !other.released && slices.Contains(item.needs, otherID) {
			t.Fatalf("%s was handed out before %s was complete", id, otherID)
		}
		if other.holder == "" || other.released {
			continue
		}
		if held++; strings.HasPrefix(item.scope, other.scope) || strings.HasPrefix(other.scope, item.scope) {
			t.Fatalf("%s in %s was handed out while %s was active in %s", id, item.scope, otherID, other.scope)
		}
	}
	item.holder, g.busiest = claimant, max(g.busiest, held)
	return item
}

func (g *graphWatch) release(item *watchedItem) {
	g.mu.Lock()
	defer g.mu.Unlock()
	item.released = true
}

func TestEightClaimantsFinishAGraphWhileAllAreKilled(t *testing.T) {
	t.Parallel()
	const size = 200
	c := newChaos(t, 8)
	watch, specs := randomGraph(c.dice(graphStream), size)
	goal := c.witness.planGoal(specs...)

	const mostKills = 60
	c.rage(t, time.Second, func() bool { return c.kills() >= mostKills }, func(v *victim, _ func() bool) {
		var at result
		for progressed := time.Now(); at.str("run_status") != "completed" && !t.Failed(); {
			id := at.str("work_item.work_item_id")
			if id == "" {
				if time.Since(progressed) > 3*time.Minute {
					v.t.Fatalf("the goal is stuck: %s", at.text)
				}
				at = v.insist("get_next_work", goal.inRun(obj{"claimant": v.name, "wait_seconds": 5}))
				continue
			}
			item := watch.take(v.t, id, v.name)
			for i, phase := range item.phases {
				at.want("work_item.phase_id", id+"/"+phase)
				time.Sleep(time.Duration(v.dice.IntN(200)) * time.Millisecond)
				if i == len(item.phases)-1 {
					watch.release(item)
				}
				at = v.insist("evaluate_gate", at.gate(obj{"claimant": v.name})).want("passed", true, "resulting_state_version", 2)
			}
			progressed = time.Now()
		}
	})

	status := c.json("status", goal.runID()).want("progress", obj{"total": size, "completed": size, "active": 0, "failed": 0})
	phases := 0
	for i := range size {
		shown := fmt.Sprint("work_items.", i)
		status.want(shown+".attempts", 1)
		item := watch.items[status.str(shown+".id")]
		if phases += len(item.phases); !item.released {
			t.Errorf("%s is complete, but nobody worked on it", status.str(shown+".id"))
		}
	}
	c.awaitWorkflowCount(stillOpen, 0)
	c.awaitWorkflowCount(fmt.Sprintf("WorkflowType = 'Phase' AND WorkflowId STARTS_WITH '%s'", goal.runID()), phases)
	if watch.busiest < 2 || c.clientKills == 0 {
		t.Errorf("the test proved little: at most %d items were active at once, and %d clients were killed", watch.busiest, c.clientKills)
	}
}

func TestABurstOfClaimsAndGatesIsAbsorbed(t *testing.T) {
	t.Parallel()
	absorbBurst(t, newWorld(t))
}

func absorbBurst(t *testing.T, w *world) {
	const claimants = 64
	windows := []*agent{w.agent(), w.agent(), w.agent(), w.agent()}
	var items []obj
	for i := range claimants {
		items = append(items, workItem(fmt.Sprint("item-", i)))
	}
	goal := windows[0].planGoal(items...)

	answers := make([]result, claimants)
	burst := func(tool string, args func(i int) obj) {
		var group errgroup.Group
		for i := range claimants {
			group.Go(func() (err error) {
				if answers[i], err = windows[i%len(windows)].send(tool, args(i)); answers[i].isError {
					return fmt.Errorf("%s was refused: %s", tool, answers[i].text)
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
	}
	burst("get_next_work", func(i int) obj { return goal.inRun(obj{"claimant": fmt.Sprint("agent-", i)}) })
	taken := map[string]bool{"": true}
	for _, answer := range answers {
		id := answer.str("work_item.work_item_id")
		if taken[id] {
			t.Fatalf("a claimant got no item of its own: %s", answer.text)
		}
		taken[id] = true
	}
	burst("evaluate_gate", func(i int) obj { return answers[i].gate() })
	for _, answer := range answers {
		answer.want("passed", true, "replayed", false)
	}
	windows[0].claimIn(goal, "late").want("run_status", "completed", "progress.completed", claimants)
}

// rollovers follows a workflow's history back through each continue-as-new.
func (w *world) rollovers(workflowID string) (count int) {
	w.t.Helper()
	w.temporal(func(ctx context.Context, c client.Client) error {
		for runID := ""; ; count++ {
			first, err := c.GetWorkflowHistory(ctx, workflowID, runID, false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT).Next()
			if runID = first.GetWorkflowExecutionStartedEventAttributes().GetContinuedExecutionRunId(); runID == "" {
				return err
			}
		}
	})
	return count
}

// wordyTree is a binary tree of items with objectives of 2 KB, besides item-0, which stands alone.
func wordyTree(size int) []obj {
	items := make([]obj, size)
	for i := range items {
		items[i] = obj{"id": fmt.Sprint("item-", i), "objective": fmt.Sprintf("Rename the field in module %d. ", i) + strings.Repeat("The old name is misleading here. ", 62)}
		if i > 1 {
			items[i]["depends_on"] = []string{fmt.Sprint("item-", i/2)}
		}
	}
	return items
}

// agent.send fails any result of 10 KB or more.
func TestALargeGoalRunsToTheEndAcrossRollovers(t *testing.T) {
	t.Parallel()
	size := *largeGoalItems
	w := newWorld(t)
	a := w.agent()
	items := wordyTree(size)
	goal := a.planGoal(items[:size-1]...)
	// An idempotency key and a live child must both be carried through every rollover.
	steer := goal.inRun(obj{"work_items": items, "idempotency_key": "steer"})
	a.call("plan_work", steer).want("plan_revision", 2)
	goal = a.claimIn(goal, "quick")
	held := a.call("record_work_event", goal.event("start", obj{"phase_id": "item-0/single-work", "claimant": "slow"})).want("status", "active")

	at := goal
	for done := 1; done < size; done++ {
		at = a.pass(at, obj{"notes": "Renamed"}).want("progress.completed", done)
		if done%100 == 0 {
			a.call("get_router_status", goal.inRun())
		}
	}
	a.call("plan_work", steer).want("plan_revision", 2, "replayed", true)
	a.pass(a.claimIn(goal, "slow").want("work_item.phase_id", held.str("phase_id"), "work_item.status", "active")).
		want("run_status", "completed", "progress.completed", size)

	rollovers := w.rollovers(goal.runID())
	if t.Logf("%d items took %d rollovers", size, rollovers); rollovers < 2 {
		t.Error("the goal must continue as new at least twice")
	}
}

// BenchmarkClaimPlusGate times the gate that ends an item and claims the next. A goal of 2,000 items takes turns with
// fresh goals of 20, so that both meet the same noise. -benchtime 100x covers the large one's life, rollovers included.
func BenchmarkClaimPlusGate(b *testing.B) {
	const small = 20
	type lane struct {
		size  int
		agent *agent
		at    result
		spent time.Duration
	}
	lanes := []*lane{{size: small}, {size: models.MaxWorkItems}}
	for _, l := range lanes {
		w := newWorld(b)
		w.addUsualSkills()
		l.agent = w.agent()
	}
	for b.Loop() {
		for _, l := range lanes {
			if l.at.get("work_item") == nil {
				l.at = l.agent.claimIn(l.agent.planGoal(wordyTree(l.size)...), "worker")
			}
			began := time.Now()
			for range small {
				l.at = l.agent.pass(l.at, obj{"notes": "Renamed"})
			}
			l.spent += time.Since(began)
		}
	}
	for _, l := range lanes {
		b.ReportMetric(l.spent.Seconds()*1000/float64(small*b.N), fmt.Sprint("ms/item-at-", l.size))
	}
	b.ReportMetric(float64(lanes[1].spent)/float64(lanes[0].spent), "ratio")
	b.ReportMetric(0, "ns/op")
}
