package models

import (
	"strings"
	"time"
	"unicode"
)

// ApproveCommand is what a person runs to approve a phase or a proposal. An agent chose part of the ID, so it is quoted.
func ApproveCommand(id string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:@", r)
	}
	if strings.ContainsFunc(id, special) {
		id = "'" + strings.ReplaceAll(id, "'", `'\''`) + "'"
	}
	return "signalbox approve " + id
}

// AdmitApproval decides, without changing anything, whether a person can decide the phase so.
// It reports true when that decision has been made already.
func (p *Phase) AdmitApproval(ruling Ruling) (bool, error) {
	if err := CheckAction(ruling.Action); err != nil {
		return false, err
	}
	switch {
	case p.Approval != nil && p.Approval.Approved == (ruling.Action == Approve):
		return true, nil
	case p.Status != AwaitingApproval:
		return false, Refuse(TransitionNotAllowed, "phase %s is %s, not awaiting approval", p.ID(), p.standing()).
			Try("See what is waiting with: signalbox status %s", p.Run.ID)
	}
	return false, nil
}

// DecideApproval releases a phase that awaits approval, or fails it.
func (p *Phase) DecideApproval(ruling Ruling, now time.Time) {
	p.Approval, p.UpdatedAt = &Approval{Approved: ruling.Action == Approve, DecidedVia: ruling.Via}, now
	if p.Approval.Approved {
		p.move(release)
		p.RerouteCause = OnApproval
		return
	}
	p.move(Fail)
	p.Reason = "a person rejected this phase"
	p.end(RunFailed)
}

// AwaitsPerson reports whether an approval or a consent is open.
func (p *Phase) AwaitsPerson() bool {
	return p.Status == AwaitingApproval || p.Consent.Pending() != nil
}
