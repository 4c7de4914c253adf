package models

import (
	"slices"
	"time"
)

// What passes between memory and the Promotion workflow. Purge cannot reach a
// workflow's history, so these hold only IDs, digests, codes and counts.

// ReviewStatus is where a proposed change of a profile stands.
type ReviewStatus string

// The review statuses.
const (
	ReviewPending  ReviewStatus = "pending"
	ReviewApplied  ReviewStatus = "applied"
	ReviewRejected ReviewStatus = "rejected"
	ReviewBlocked  ReviewStatus = "blocked"
)

// ProfileReview is a decision on a proposed change of a profile: the payload of the review signal.
type ProfileReview struct {
	ProposalID string `json:"proposal_id"`
	Digest     string `json:"expected_proposal_digest,omitempty"`
	// ProfileDigest is optional, since Digest covers it.
	ProfileDigest string `json:"expected_profile_digest,omitempty"`
	Action        string `json:"action"`
	// Via is empty in a signal sent by hand.
	Via string `json:"decided_via,omitempty"`
	// RequestID is the same when a decision is sent again, which then gets the same outcome.
	RequestID string `json:"request_id,omitempty"`
}

// InPerson reports whether someone was shown the change and answered, with no model in between.
func (r ProfileReview) InPerson() bool {
	return r.Via == ViaCLI || r.Via == ViaBoard || r.Via == ViaElicitation
}

// ReviewOutcome is what came of a ProfileReview.
type ReviewOutcome struct {
	Status     ReviewStatus `json:"status"`
	RevisionID string       `json:"revision_id,omitempty"`
	Reason     string       `json:"reason_code,omitempty"`
	Replayed   bool         `json:"replayed,omitempty"`
}

// ConflictCheck parts candidates by whether one of the user's own rules stands in their way.
type ConflictCheck struct {
	Clear      []string `json:"clear,omitempty"`
	Suppressed []string `json:"suppressed,omitempty"`
}

// OpenProposal is a backtested proposal that could be applied.
type OpenProposal struct {
	CandidateID   string `json:"candidate_id"`
	ProposalID    string `json:"proposal_id"`
	Digest        string `json:"proposal_digest"`
	MatchesGained int    `json:"matches_gained"`
	MatchesLost   int    `json:"matches_lost"`
	// Automatic says that the policy lets a pass write it without review.
	Automatic bool `json:"automatic,omitempty"`
	// SecondsLeft is how long it had to be reviewed when it was made.
	SecondsLeft int64 `json:"seconds_left"`
}

// PassRequest is the payload of the promote signal, which may be empty.
type PassRequest struct {
	RequestID string `json:"request_id,omitempty"`
}

// PassReport is what one promotion pass did.
type PassReport struct {
	Candidates int      `json:"candidate_count"`
	Suppressed []string `json:"suppressed_candidate_ids,omitempty"`
	Written    []string `json:"written_revision_ids,omitempty"`
	Waiting    int      `json:"waiting_count"`
}

// Handled is the answer to one signal, kept for whoever sent it.
type Handled struct {
	RequestID string `json:"request_id"`
	// Subject tells a repeated review from another one under the same request ID.
	Subject string         `json:"subject,omitempty"`
	At      time.Time      `json:"at"`
	Pass    *PassReport    `json:"pass,omitempty"`
	Review  *ReviewOutcome `json:"review,omitempty"`
	Refusal *Refusal       `json:"refusal,omitempty"`
}

// Subject is what the review decides and how.
func (r ProfileReview) Subject() string { return ShortHash(16, r.ProposalID, r.Digest, r.Action) }

// WaitingProposal is a proposal that waits for a review.
type WaitingProposal struct {
	OpenProposal
	ExpiresAt time.Time `json:"expires_at"`
}

// keptAnswers is how many signals' answers a Promotion keeps.
const keptAnswers = 30

// Promotion is the whole state of a workspace's Promotion workflow: its input and its explain query.
type Promotion struct {
	Workspace string            `json:"workspace"`
	Waiting   []WaitingProposal `json:"waiting,omitempty"`
	Signals   int               `json:"signal_count"`
	Expired   int               `json:"expired_count"`
	Handled   []Handled         `json:"handled,omitempty"`
	Refused   []RefusedSignal   `json:"refused_signals,omitempty"`
}

// PromotionWorkflowID names the Promotion workflow of a workspace on a machine.
func PromotionWorkflowID(machine, workspace string) string {
	return "promotion-" + ShortHash(12, machine, workspace)
}

// Answer is that of the signal with the request ID, if it has been handled.
func (p *Promotion) Answer(requestID string) *Handled {
	if i := slices.IndexFunc(p.Handled, func(h Handled) bool { return h.RequestID == requestID }); i >= 0 {
		return &p.Handled[i]
	}
	return nil
}

// Record keeps a signal's answer.
func (p *Promotion) Record(answer Handled) {
	p.Handled = slices.DeleteFunc(p.Handled, func(h Handled) bool { return h.RequestID == answer.RequestID })
	p.Handled = append(p.Handled[max(0, len(p.Handled)+1-keptAnswers):], answer)
}

// Refuse records a signal that changed nothing.
func (p *Promotion) Refuse(signal RefusedSignal) {
	p.Refused = append(p.Refused[max(0, len(p.Refused)+1-keptRefusals):], signal)
}

// Await replaces the waiting proposals.
func (p *Promotion) Await(proposals []OpenProposal, now time.Time) {
	p.Waiting = nil
	for _, proposal := range proposals {
		p.Waiting = append(p.Waiting, WaitingProposal{proposal, now.Add(time.Duration(proposal.SecondsLeft) * time.Second)})
	}
}

// Expire drops the proposals whose time is up, and returns when the next one's is, if any wait.
func (p *Promotion) Expire(now time.Time) (next time.Time) {
	var left []WaitingProposal
	for _, proposal := range p.Waiting {
		if !now.Before(proposal.ExpiresAt) {
			p.Expired++
		} else if left = append(left, proposal); next.IsZero() || proposal.ExpiresAt.Before(next) {
			next = proposal.ExpiresAt
		}
	}
	p.Waiting = left
	return next
}

// WaitingIDs lists the candidates of the waiting proposals.
func (p *Promotion) WaitingIDs() []string {
	var ids []string
	for _, proposal := range p.Waiting {
		ids = append(ids, proposal.CandidateID)
	}
	return ids
}
