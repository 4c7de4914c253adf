package models

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// shownOffers is how many ready items an outlook lists, so that a claimant who loses a race has others to try.
const shownOffers = 8

const shownHoldings = 32

// Offer is an item that may be claimed now.
type Offer struct {
	Attempt Attempt `json:"attempt"`
	Spec    string  `json:"spec"`
	// Lapsed is set when the attempt before left progress to take over.
	Lapsed bool `json:"lapsed,omitempty"`
	// Owed is set on the last item to start, which must give the rest of an `all` lock their phases.
	Owed []string `json:"owed_skill_ids,omitempty"`
}

// Holding is an attempt that someone holds.
type Holding struct {
	Attempt Attempt `json:"attempt"`
	Holder  Holder  `json:"holder"`
}

// Outlook is what one visitor needs to know of a goal. Its size does not grow with the graph.
type Outlook struct {
	Status   RunStatus `json:"run_status"`
	Revision int       `json:"plan_revision"`
	// Held is the visitor's own item; for a visitor with no name, those taken up without one.
	Held []Holding `json:"held,omitempty"`
	// Named is for a visitor with no name, which may have forgotten it: what is claimed by name on its machine.
	Named  []Holding `json:"named,omitempty"`
	Offers []Offer   `json:"offers,omitempty"`
	// Lost is an item of the visitor's that went to another.
	Lost      string           `json:"lost,omitempty"`
	Progress  Progress         `json:"progress"`
	Candidate *StatusCandidate `json:"candidate,omitempty"`
}

// Progress counts a goal's items.
type Progress struct {
	Total     int `json:"total"`
	Completed int `json:"completed"`
	Active    int `json:"active"`
	Failed    int `json:"failed"`
}

// Count adds one item.
func (p *Progress) Count(status ItemStatus) {
	p.Total++
	switch status {
	case ItemCompleted:
		p.Completed++
	case ItemActive:
		p.Active++
	case ItemFailed:
		p.Failed++
	}
}

// StatusCandidate is the router's view that a goal is complete or blocked. It changes no native Goal.
type StatusCandidate struct {
	Status string `json:"status"`
	// Evidence counts the completed items by how each is known to be done.
	Evidence  map[EvidenceClass]int `json:"evidence,omitempty"`
	BlockedBy []string              `json:"blocked_by,omitempty"`
}

// schedule is a goal's state arranged for deciding what may start.
type schedule struct {
	goal     *Goal
	done     Set
	active   []*Item
	progress Progress
}

func (g *Goal) schedule() schedule {
	s := schedule{goal: g}
	for i := range g.Items {
		item := &g.Items[i]
		s.progress.Count(item.Status)
		switch item.Status {
		case ItemCompleted:
			s.done = s.done.With(i)
		case ItemActive:
			s.active = append(s.active, item)
		}
	}
	return s
}

func (s schedule) unblocked(item *Item) bool {
	return item.Lapsed || (item.Status == ItemPending && item.Needs.Within(s.done))
}

// rival is an active item whose write scopes overlap those of item.
func (s schedule) rival(item *Item) *Item {
	for _, other := range s.active {
		if other != item && scopesOverlap(item.Scopes, other.Scopes) {
			return other
		}
	}
	return nil
}

// ready lists the best items that may be claimed and are not passed over: longest remaining path first, then in plan order.
func (s schedule) ready(passOver func(*Item) bool) []*Item {
	var best []*Item
	for i := range s.goal.Items {
		item := &s.goal.Items[i]
		if len(best) == shownOffers && item.Rank <= best[shownOffers-1].Rank {
			continue
		}
		if s.unblocked(item) && s.rival(item) == nil && !passOver(item) {
			best = append(best, item)
			slices.SortStableFunc(best, func(a, b *Item) int { return cmp.Compare(b.Rank, a.Rank) })
			best = best[:min(len(best), shownOffers)]
		}
	}
	return best
}

func (s schedule) offer(item *Item) Offer {
	offer := Offer{Attempt: Attempt{ID: item.ID, Number: item.Attempts + 1}, Spec: item.Spec, Lapsed: item.Lapsed}
	if p := s.progress; !item.Lapsed && p.Total-p.Completed-p.Active-p.Failed == 1 {
		offer.Owed = s.goal.Owed
	}
	return offer
}

// Outlook is the goal as one visitor finds it.
func (g *Goal) Outlook(visitor Holder) Outlook {
	s := g.schedule()
	outlook := Outlook{Status: g.Status, Revision: g.Revision().Number, Progress: s.progress}
	if g.Status == RunRunning {
		for _, item := range s.active {
			switch held := (Holding{Attempt{ID: item.ID, Number: item.Attempts}, item.Holder}); {
			case item.Holder.same(visitor):
				outlook.Held = append(outlook.Held, held)
			case visitor.Claimant == "" && visitor.Machine == item.Holder.Machine:
				outlook.Named = append(outlook.Named, held)
			}
		}
		outlook.Held, outlook.Named = outlook.Held[:min(len(outlook.Held), shownHoldings)], outlook.Named[:min(len(outlook.Named), shownHoldings)]
		for _, item := range s.ready(func(*Item) bool { return false }) {
			outlook.Offers = append(outlook.Offers, s.offer(item))
		}
	}
	if lost := g.lostBy(visitor); lost != nil {
		outlook.Lost = lost.ID
	}
	if g.Status == RunCompleted || (g.Status == RunRunning && len(g.Items) > 0 && len(s.active)+len(outlook.Offers) == 0) {
		outlook.Candidate = g.candidate()
	}
	return outlook
}

func (h Holder) same(other Holder) bool {
	return h.Claimant == other.Claimant && h.Machine == other.Machine
}

func (g *Goal) lostBy(visitor Holder) *Item {
	for i := range g.Items {
		if visitor.Claimant != "" && g.Items[i].TakenFrom == visitor.Claimant {
			return &g.Items[i]
		}
	}
	return nil
}

func (g *Goal) candidate() *StatusCandidate {
	candidate := &StatusCandidate{Status: "complete", Evidence: map[EvidenceClass]int{}}
	for _, item := range g.Items {
		switch {
		case item.Status == ItemCompleted:
			candidate.Evidence[item.Evidence]++
		case item.Status == ItemFailed && len(candidate.BlockedBy) < 2*shownOffers:
			candidate.BlockedBy = append(candidate.BlockedBy, fmt.Sprintf("%s failed: %s", item.ID, item.Failure))
		}
	}
	if g.Status != RunCompleted {
		candidate.Status = "blocked"
		if len(candidate.BlockedBy) == 0 {
			candidate.BlockedBy = []string{"no item has used " + strings.Join(g.Owed, ", ")}
		}
	}
	return candidate
}

// Shown is each item's status for people, which tells ready from pending.
func (g *Goal) Shown() []ItemStatus {
	s := g.schedule()
	statuses := make([]ItemStatus, len(g.Items))
	for i := range g.Items {
		statuses[i] = g.Items[i].Status
		if g.Status == RunRunning && statuses[i] == ItemPending && s.unblocked(&g.Items[i]) {
			statuses[i] = ItemReady
		}
	}
	return statuses
}

// Idle reports whether the goal goes on but has nothing to offer until something changes.
func (o Outlook) Idle() bool { return o.Status == RunRunning && len(o.Offers) == 0 }
