package ledger

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

var (
	design = Place{"run", "design"}
	api    = Load{"skill:api", "sha256:1"}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func issued(t *testing.T) (Ledger, Claim) {
	l := Ledger{datadir.Dir(t.TempDir())}
	receipt, err := l.Issue(design, "c", api, time.Now())
	must(t, err)
	if again, err := l.Issue(design, "c", api, time.Now()); err != nil || again != receipt {
		t.Fatalf("a hook that fired twice issued %+v after %+v: %v", again, receipt, err)
	}
	return l, Claim{Place: design, Conversation: "c", ReceiptID: receipt.ID, Call: "start", Current: func(Load) bool { return true }}
}

func TestAReceiptCountsOnlyWhereItWasIssued(t *testing.T) {
	l, claim := issued(t)
	for _, c := range []struct {
		cause  string
		change func(*Claim)
	}{
		{"no hook has issued it", func(c *Claim) { c.ReceiptID = "receipt-made-up" }},
		{"no hook has issued it", func(c *Claim) { c.PhaseID = "implement" }},
		{"no hook has issued it", func(c *Claim) { c.RunID = "other" }},
		{"another conversation", func(c *Claim) { c.Conversation = "d" }},
		{"has changed", func(c *Claim) { c.Current = func(Load) bool { return false } }},
	} {
		wrong := claim
		c.change(&wrong)
		if _, err := l.Spend(wrong); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("want %q, got %v", c.cause, err)
		}
	}
	refund, err := l.Spend(claim)
	must(t, err)
	must(t, refund())
	claim.Call = "pause"
	_, err = l.Spend(claim)
	must(t, err)
}

func TestOneOfManyRacingCallsSpendsAReceipt(t *testing.T) {
	l, claim := issued(t)
	var wins atomic.Int32
	var racers sync.WaitGroup
	for i := range 12 {
		racers.Go(func() {
			mine := claim
			mine.Call = fmt.Sprint(i)
			if _, err := l.Spend(mine); err == nil {
				wins.Add(1)
				if _, err := l.Spend(mine); err != nil {
					t.Errorf("the winner's retry: %v", err)
				}
			}
		})
	}
	if racers.Wait(); wins.Load() != 1 {
		t.Errorf("%d calls spent it", wins.Load())
	}
}

func TestALeaseIsUsedByOneTimelyLoadOfItsContent(t *testing.T) {
	l, now := Ledger{datadir.Dir(t.TempDir())}, time.Now()
	lease, err := l.Lease(design, "c", api, "action", now)
	must(t, err)
	for i, c := range []struct {
		conversation string
		load         Load
		after        time.Duration
		want         string
	}{
		{"d", api, 0, ""}, {"c", Load{api.SkillID, "sha256:2"}, 0, ""}, {"c", api, leaseTime, ""}, {"c", api, 0, lease.ID}, {"c", api, 0, ""},
	} {
		receipt, err := l.Issue(design, c.conversation, c.load, now.Add(c.after))
		if err != nil || receipt.LeaseID != c.want {
			t.Errorf("load %d: %+v, %v", i, receipt, err)
		}
		_, err = l.Spend(Claim{design, c.conversation, receipt.ID, "call", func(Load) bool { return true }})
		must(t, err)
	}
}

func TestRecordsAreBoundedPrunedAndDistrustedWhenDamaged(t *testing.T) {
	l, now := Ledger{datadir.Dir(t.TempDir())}, time.Now()
	for _, id := range []string{"../old", "damaged", "live"} {
		must(t, l.Observe(models.Claude, id, "stop", now, func(c *Conversation) {
			for i := range 2 * keptEntries {
				c.NoteLoad(Load{SkillID: fmt.Sprint(i)}, false)
			}
		}))
	}
	must(t, os.Chtimes(l.path(conversationsDir, "../old"), now, now.AddDate(0, -2, 0)))
	must(t, os.WriteFile(l.path(conversationsDir, "damaged"), []byte(`{"host":"claude","loaded":7}`), 0o600))
	must(t, l.Prune(now))
	for id, want := range map[string]int{"../old": 0, "damaged": 0, "live": keptEntries} {
		if c, err := l.Conversation(id); err != nil || len(c.Loaded) != want || (c.Host != "") != (want > 0) {
			t.Errorf("%s: %+v, %v", id, c, err)
		}
	}
}
