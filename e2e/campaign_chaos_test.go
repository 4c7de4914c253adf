package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/signalbox-mcp/signalbox/internal/stdioclient"
)

var chaosSeed = flag.Uint64("seed", 1, "seed of the graphs, the load and the kills; 0 picks one")

// chaos kills the daemon and the servers of its victims. The seed fixes every choice, but not the timing.
type chaos struct {
	*world
	seed    uint64
	victims []*victim
	// witness is never killed. It pauses and resumes its run to time the recovery from each kill of the daemon.
	witness    *agent
	watched    result
	recoveries []time.Duration

	clientKills int
	// cutOff counts the calls whose server was killed under them.
	cutOff atomic.Int64
}

func newChaos(t *testing.T, victims int) *chaos {
	c := &chaos{world: newWorld(t), seed: *chaosSeed}
	if c.seed == 0 {
		c.seed = rand.Uint64()
	}
	t.Logf("-seed %d", c.seed)
	c.addUsualSkills()
	for i := range victims {
		c.victims = append(c.victims, &victim{chaos: c, name: fmt.Sprint("agent-", i), dice: c.dice(uint64(i))})
	}
	c.witness = c.agent()
	c.watched = c.witness.plan("Rename the cart module")
	c.witness.call("record_work_event", c.watched.event("start"))
	return c
}

// The streams of random choices besides those of the victims.
const (
	killerStream = 1000 + iota
	graphStream
)

func (c *chaos) dice(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(c.seed, stream)) }

func (c *chaos) kills() int { return c.clientKills + len(c.recoveries) }

// rage has each victim work, and kills at random, at most gap apart, until enough says so or all have finished.
// work learns from calm that the kills are over.
func (c *chaos) rage(t *testing.T, gap time.Duration, enough func() bool, work func(v *victim, calm func() bool)) {
	var workers sync.WaitGroup
	var over atomic.Bool
	var finished atomic.Int64
	for _, v := range c.victims {
		workers.Go(func() {
			defer finished.Add(1)
			t.Run(v.name, func(t *testing.T) {
				v.t = t
				work(v, over.Load)
			})
		})
	}
	func() {
		defer workers.Wait()
		defer over.Store(true)
		for dice := c.dice(killerStream); !enough() && !t.Failed() && int(finished.Load()) < len(c.victims); {
			time.Sleep(time.Duration(dice.Int64N(int64(gap))))
			if dice.IntN(4) == 0 {
				c.crashDaemon()
			} else if server := c.victims[dice.IntN(len(c.victims))].server.Swap(nil); server != nil {
				server.Kill()
				c.clientKills++
			}
		}
	}()
	if t.Failed() {
		t.FailNow()
	}
	c.crashDaemon()
	c.witness.call("record_work_event", c.watched.event("cancel"))
	slices.Sort(c.recoveries)
	at := func(percent int) time.Duration {
		return c.recoveries[(len(c.recoveries)-1)*percent/100].Round(time.Millisecond)
	}
	t.Logf("%d kills of clients, which cut off %d calls, and %d of the daemon; first answer after those: median %s, 95th percentile %s, worst %s",
		c.clientKills, c.cutOff.Load(), len(c.recoveries), at(50), at(95), at(100))
}

func (c *chaos) crashDaemon() {
	killed := time.Now()
	if !c.killDaemon() {
		c.t.Fatal("the daemon died by itself")
	}
	done := len(c.recoveries)
	c.witness.call("record_work_event", c.watched.event([]string{"pause", "resume"}[done%2])).want("resulting_state_version", 3+done)
	c.recoveries = append(c.recoveries, time.Since(killed))
}

// victim is an agent whose host starts a new server whenever the last one has died.
type victim struct {
	chaos  *chaos
	t      testing.TB
	name   string
	dice   *rand.Rand
	server atomic.Pointer[agent]
	keys   int
}

// insist repeats a call until a server lives to answer it. No refusal is excused: a dead daemon must not show.
func (v *victim) insist(tool string, args obj) result {
	v.t.Helper()
	for {
		server := v.server.Load()
		if server == nil {
			own := *v.chaos.world
			own.t = v.t
			server = own.agent()
			v.server.Store(server)
		}
		r, err := server.send(tool, args)
		if errors.Is(err, stdioclient.ErrClosed) && v.server.Load() != server {
			v.chaos.cutOff.Add(1)
			continue
		}
		if err != nil || r.isError {
			v.t.Fatalf("%s %.400s: %v %s", tool, fmt.Sprint(args), err, r.text)
		}
		return r
	}
}

// keyed gives a call the idempotency key that makes it safe to repeat.
func (v *victim) keyed(args obj) obj {
	v.keys++
	args["idempotency_key"] = fmt.Sprint(v.name, "-", v.keys)
	return args
}

// awaitWorkflowCount waits until Temporal lists exactly that many workflows for a query.
func (w *world) awaitWorkflowCount(query string, want int) {
	w.t.Helper()
	w.temporal(func(ctx context.Context, c client.Client) error {
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
			counted, err := c.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{Query: query})
			if err != nil || counted.Count == int64(want) {
				return err
			}
			if time.Now().After(deadline) {
				listed, err := c.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: query, PageSize: 3})
				return errors.Join(err, fmt.Errorf("%d workflows match %s, want %d; among them %v", counted.Count, query, want, listed.GetExecutions()))
			}
		}
	})
}

const stillOpen = "ExecutionStatus = 'Running' AND WorkflowType IN ('Run', 'Phase', 'Goal')"
