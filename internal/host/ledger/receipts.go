package ledger

import (
	"crypto/rand"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/signalbox-mcp/signalbox/models"
)

const leaseTime = 5 * time.Minute

// Receipt is a hook's word that a conversation loaded a skill during a phase.
type Receipt struct {
	ID string `json:"id"`
	Load
	Conversation string `json:"conversation"`
	// LeaseID is the lease that the load used up, if any.
	LeaseID string `json:"lease_id,omitempty"`
	// SpentOn identifies the call that presented the receipt.
	SpentOn string `json:"spent_on,omitempty"`
}

// Lease says that a route was valid for one action. The next load of its primary skill uses it up.
type Lease struct {
	ID string `json:"id"`
	Load
	Conversation string    `json:"conversation"`
	ActionDigest string    `json:"action_digest"`
	ExpiresAt    time.Time `json:"expires_at"`
}

// phase holds only the leases that are unused.
type phase struct {
	Receipts []Receipt `json:"receipts,omitempty"`
	Leases   []Lease   `json:"leases,omitempty"`
}

func (l Ledger) phasePath(place Place) string {
	return filepath.Join(l.path(runsDir, place.RunID), models.ShortHash(32, place.PhaseID))
}

func newID(kind string) string { return kind + "-" + strings.ToLower(rand.Text()[:16]) }

// Receipts lists a phase's receipts, oldest first.
func (l Ledger) Receipts(place Place) ([]Receipt, error) {
	p, err := read[phase](l.phasePath(place))
	return p.Receipts, err
}

// Issue makes the receipt for a load. While that is unspent, loading the same content again gives the same one.
func (l Ledger) Issue(place Place, conversation string, load Load, now time.Time) (Receipt, error) {
	receipt := Receipt{ID: newID("receipt"), Load: load, Conversation: conversation}
	err := update(l, l.phasePath(place), func(p *phase) error {
		same := func(r Receipt) bool { return r.Load == load && r.Conversation == conversation }
		if i := slices.IndexFunc(p.Receipts, func(r Receipt) bool { return same(r) && r.SpentOn == "" }); i >= 0 {
			receipt = p.Receipts[i]
			p.Receipts = slices.Delete(p.Receipts, i, i+1)
		}
		if i := slices.IndexFunc(p.Leases, func(lease Lease) bool {
			return lease.Load == load && lease.Conversation == conversation && now.Before(lease.ExpiresAt)
		}); i >= 0 {
			receipt.LeaseID = p.Leases[i].ID
			p.Leases = slices.Delete(p.Leases, i, i+1)
		}
		p.Receipts = keeping(p.Receipts, receipt, keptEntries)
		return nil
	})
	return receipt, err
}

// Lease issues a lease, or returns the unused one for the same action.
func (l Ledger) Lease(place Place, conversation string, primary Load, actionDigest string, now time.Time) (Lease, error) {
	lease := Lease{newID("lease"), primary, conversation, actionDigest, now.Add(leaseTime).UTC().Truncate(time.Second)}
	err := update(l, l.phasePath(place), func(p *phase) error {
		p.Leases = slices.DeleteFunc(p.Leases, func(old Lease) bool { return !now.Before(old.ExpiresAt) })
		if i := slices.IndexFunc(p.Leases, func(old Lease) bool {
			return old.Load == primary && old.Conversation == conversation && old.ActionDigest == actionDigest
		}); i >= 0 {
			lease = p.Leases[i]
		} else {
			p.Leases = keeping(p.Leases, lease, keptEntries)
		}
		return nil
	})
	return lease, err
}

// Claim presents a receipt for a call.
type Claim struct {
	Place
	Conversation, ReceiptID string
	// Call identifies the call, so that its retry is not taken for a second use.
	Call string
	// Current reports whether a skill still has the content that was loaded.
	Current func(Load) bool
}

// Spend uses a receipt up. It returns the function that gives it back, for a call that is then refused.
func (l Ledger) Spend(claim Claim) (refund func() error, err error) {
	var before string
	mark := func(call string, check func(Receipt) string) error {
		return update(l, l.phasePath(claim.Place), func(p *phase) error {
			problem := "no hook issued it for this phase"
			if i := slices.IndexFunc(p.Receipts, func(r Receipt) bool { return r.ID == claim.ReceiptID }); i >= 0 {
				if problem = check(p.Receipts[i]); problem == "" {
					before, p.Receipts[i].SpentOn = p.Receipts[i].SpentOn, call
					return nil
				}
			}
			return models.Refuse(models.CapabilityUnavailable, "activation receipt %q does not count: %s", models.Clip(claim.ReceiptID, 80), problem).
				Needs("activation-receipt-verifier").Try("Load the phase's skill again, and send the receipt that the hook then reports.")
		})
	}
	err = mark(claim.Call, func(r Receipt) string {
		switch {
		case r.Conversation != claim.Conversation:
			return "it belongs to another conversation"
		case r.SpentOn == claim.Call:
		case r.SpentOn != "":
			return "it has been used"
		case !claim.Current(r.Load):
			return r.SkillID + " has changed since it was loaded"
		}
		return ""
	})
	return func() error { return mark(before, func(Receipt) string { return "" }) }, err
}
