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
	Conversation string
	// ReceiptID is empty to present whichever receipt counts.
	ReceiptID string
	// Call identifies the call, so that its retry is not taken for a second use.
	Call string
	// Current reports whether a skill still has the content that was loaded.
	Current func(Load) bool
}

// Rejection says why no receipt counts for a claim.
type Rejection string

func (r Rejection) Error() string { return "no activation receipt counts: " + string(r) }

func (c Claim) judge(r Receipt) error {
	switch {
	case r.Conversation != c.Conversation:
		return Rejection("it belongs to another conversation")
	case r.SpentOn != "":
		return Rejection("it has been used")
	case !c.Current(r.Load):
		return Rejection(r.SkillID + " has changed since it was loaded")
	}
	return nil
}

// Spend uses a receipt up. It returns the function that gives it back, for a call that is then refused.
func (l Ledger) Spend(claim Claim) (refund func() error, err error) {
	spent := ""
	err = update(l, l.phasePath(claim.Place), func(p *phase) error {
		named := func(r Receipt) bool { return claim.ReceiptID == "" || claim.ReceiptID == r.ID }
		if slices.ContainsFunc(p.Receipts, func(r Receipt) bool {
			return named(r) && r.SpentOn == claim.Call && r.Conversation == claim.Conversation
		}) {
			return nil
		}
		var verdict error = Rejection("no hook has issued it for this phase")
		for i, r := range p.Receipts {
			if !named(r) {
				continue
			}
			if verdict = claim.judge(r); verdict == nil {
				spent, p.Receipts[i].SpentOn = r.ID, claim.Call
				break
			}
		}
		return verdict
	})
	return func() error {
		return update(l, l.phasePath(claim.Place), func(p *phase) error {
			if i := slices.IndexFunc(p.Receipts, func(r Receipt) bool { return r.ID == spent }); i >= 0 {
				p.Receipts[i].SpentOn = ""
			}
			return nil
		})
	}, err
}
