package models

import (
	"slices"
	"time"
)

// earmarkFor covers the moment between an offer and its claim, also on a busy machine.
const earmarkFor = 10 * time.Second

// earmark notes that a claimant is about to claim an item. It binds nobody, so it need not outlive a rollover.
type earmark struct {
	claimant Holder
	itemID   string
	until    time.Time
}

// Earmark picks the best ready item that no other claimant is about to take, or nil. Without
// it, claimants who ask at once all race for one item, and their tries grow with the square of their number.
func (g *Goal) Earmark(claimant Holder, now time.Time) *Offer {
	g.earmarks = slices.DeleteFunc(g.earmarks, func(e earmark) bool {
		return e.claimant.same(claimant) || !e.until.After(now) || g.Item(e.itemID) == nil
	})
	s := g.schedule()
	best := s.ready(func(item *Item) bool {
		return slices.ContainsFunc(g.earmarks, func(e earmark) bool {
			return e.itemID == item.ID || scopesOverlap(item.Scopes, g.Item(e.itemID).Scopes)
		})
	})
	if len(best) == 0 {
		return nil
	}
	g.earmarks = append(g.earmarks, earmark{claimant, best[0].ID, now.Add(earmarkFor)})
	return new(s.offer(best[0]))
}

// dropEarmarks forgets what a claim has settled.
func (g *Goal) dropEarmarks(claimant Holder, itemID string) {
	g.earmarks = slices.DeleteFunc(g.earmarks, func(e earmark) bool { return e.claimant.same(claimant) || e.itemID == itemID })
}
