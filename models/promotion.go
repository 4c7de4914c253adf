package models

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
	Action     string `json:"action"`
	// Via is empty in a signal sent by hand.
	Via string `json:"decided_via,omitempty"`
	// RequestID is the same when a decision is sent again, which then gets the same outcome.
	RequestID string `json:"request_id,omitempty"`
}

// InPerson reports whether someone was shown the change and answered, with no model in between.
func (r ProfileReview) InPerson() bool { return r.Via == ViaCLI || r.Via == ViaElicitation }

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
