package models

import (
	"slices"
	"time"
)

// Access decides whether a call may act on an attempt. If nobody has claimed
// that attempt yet and the caller may, it returns the offer to claim first.
func (g *Goal) Access(attempt Attempt, caller Holder) (*Offer, error) {
	item := g.Item(attempt.ID)
	next := NextCall(g.Run.ID)
	switch {
	case g.Status == RunCancelled:
		return nil, g.CheckOpen()
	case item == nil:
		return nil, Refuse(InvalidArguments, "goal %s has no work item %q", g.Run.ID, Clip(attempt.ID, 80)).Try("%s", next)
	case attempt.Number > item.Attempts+1:
		return nil, Refuse(InvalidArguments, "work item %s has no attempt %d", item.ID, attempt.Number).Try("%s", next)
	case attempt.Number < item.Attempts:
		return nil, Refuse(StateConflict, "work item %s went to another claimant%s, so this attempt cannot complete it", item.ID, parenthesised(item.Holder.Claimant)).
			Try("Stop working on it, then: %s", next)
	case attempt.Number == item.Attempts && caller.Claimant != "" && item.Holder.Claimant != "" && caller.Claimant != item.Holder.Claimant:
		return nil, Refuse(StateConflict, "work item %s is claimed by %s", item.ID, item.Holder.Claimant).Try("%s with your claimant", next)
	case attempt.Number == item.Attempts:
		return nil, nil
	}
	s := g.schedule()
	if err := s.whyNotReady(item); err != nil {
		return nil, err.Try("%s", next)
	}
	offer := s.offer(item)
	return &offer, nil
}

func parenthesised(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

func (s schedule) whyNotReady(item *Item) *Refusal {
	if item.Status != ItemPending && !item.Lapsed {
		return Refuse(StateConflict, "work item %s is already %s%s", item.ID, item.Status, parenthesised(item.Holder.Claimant))
	}
	for need := range item.Needs.All() {
		if dependency := s.goal.Items[need]; dependency.Status != ItemCompleted {
			return Refuse(TransitionNotAllowed, "work item %s depends on %s, which is %s", item.ID, dependency.ID, dependency.Status)
		}
	}
	if rival := s.rival(item); rival != nil {
		return Refuse(TransitionNotAllowed, "work item %s shares a write scope with %s, which is active", item.ID, rival.ID)
	}
	return nil
}

// Claim asks a goal for an offered item. Phase is the attempt's first phase,
// classified and routed on the claimant's machine.
type Claim struct {
	Holder Holder `json:"holder"`
	Spec   string `json:"spec"`
	Phase  Phase  `json:"phase"`
}

// AdmitClaim decides, without changing anything, whether a claim wins.
func (g *Goal) AdmitClaim(claim Claim) error {
	attempt := *claim.Phase.Run.Item
	offer, err := g.Access(attempt, claim.Holder)
	if err != nil {
		return err
	}
	holdsAnother := claim.Holder.Claimant != "" && slices.ContainsFunc(g.Items, func(item Item) bool {
		return item.Status == ItemActive && item.Holder.same(claim.Holder) && item.ID != attempt.ID
	})
	switch {
	case holdsAnother:
		return Refuse(StateConflict, "%s already holds another work item", claim.Holder.Claimant).Try("%s with your claimant", NextCall(g.Run.ID))
	case offer == nil || offer.Spec != claim.Spec || (!offer.Lapsed && !slices.Equal(offer.Owed, claim.Phase.Owed)):
		return Refuse(StateConflict, "work item %s was claimed or changed just now", attempt.ID).Try("%s", NextCall(g.Run.ID))
	}
	return nil
}

// Grant applies an admitted claim and returns the items that changed, the claimed one first.
func (g *Goal) Grant(claim Claim, now time.Time) []*Item {
	item := g.Item(claim.Phase.Run.Item.ID)
	g.dropEarmarks(claim.Holder, item.ID)
	changed := []*Item{item}
	if lost := g.lostBy(claim.Holder); lost != nil && lost != item {
		lost.TakenFrom, changed = "", append(changed, lost)
	}
	takenFrom := ""
	if item.Lapsed && item.Holder.Claimant != claim.Holder.Claimant {
		takenFrom = item.Holder.Claimant
	}
	item.ItemState = ItemState{
		Status: ItemActive, Attempts: item.Attempts + 1, Holder: claim.Holder, TakenFrom: takenFrom,
		WorkflowID: claim.Phase.Run.WorkflowID(), LeaseUntil: now.Add(g.Lease),
	}
	g.Origin, g.UpdatedAt = claim.Phase.Origin, now
	return changed
}

// Renew extends the leases that a call vouches for: the named attempt's, or else the named visitor's.
func (g *Goal) Renew(visitor Holder, attempt *Attempt, now time.Time) []*Item {
	var renewed []*Item
	for i := range g.Items {
		item := &g.Items[i]
		theirs := visitor.Claimant != "" && item.Holder.same(visitor)
		if attempt != nil {
			theirs = item.ID == attempt.ID && item.Attempts == attempt.Number
		}
		if item.Status == ItemActive && theirs {
			item.LeaseUntil, item.Lapsed, g.UpdatedAt = now.Add(g.Lease), false, now
			item.Holder.Window = visitor.Window
			renewed = append(renewed, item)
		}
	}
	return renewed
}

// Lapse frees the items whose leases have run out, and tells when the next one does.
func (g *Goal) Lapse(now time.Time) (lapsed []*Item, next time.Time) {
	for i := range g.Items {
		switch item := &g.Items[i]; {
		case item.Status != ItemActive || item.Lapsed:
		case !item.LeaseUntil.After(now):
			item.Lapsed, lapsed = true, append(lapsed, item)
		case next.IsZero() || item.LeaseUntil.Before(next):
			next = item.LeaseUntil
		}
	}
	return lapsed, next
}
