package memory

// Reason is the public name of why memory did or did not do something.
type Reason string

// The reasons for the effective mode.
const (
	PolicyMissing     Reason = "personal-policy-missing"
	PolicyInvalid     Reason = "invalid-memory-policy"
	PolicyAmbiguous   Reason = "ambiguous-memory-policy"
	PolicyDisabled    Reason = "memory-disabled"
	WorkspaceLowers   Reason = "workspace-policy-restricts"
	WorkspaceExceeded Reason = "workspace-policy-exceeds-ceiling"
	StoreUnreadable   Reason = "memory-store-unavailable"
)

// The reasons for not storing something.
const (
	FeatureDisabled Reason = "feature-disabled"
	RunKeptOut      Reason = "explicit-no-memory"
	RunOpen         Reason = "workflow-not-terminal"
	RunTooOld       Reason = "past-retention"
	RiskExcluded    Reason = "risk-class-excluded"
	TextNotStored   Reason = "free-text-not-stored"
)

// The reasons that keep evidence from an automatic write.
const (
	SideEffectUnknown Reason = "unknown-side-effect-outcome"
	RiskUnknown       Reason = "unknown-risk-class"
	SkillUnknown      Reason = "unknown-skill"
	WorkspaceReviews  Reason = "workspace-requires-review"
)

// The reasons that block a proposal.
const (
	UnknownProposal  Reason = "profile-proposal-not-found"
	Drifted          Reason = "profile-preview-stale"
	UserRuleConflict Reason = "candidate-conflict"
	AlreadyApplied   Reason = "already-applied"
	AlreadyRejected  Reason = "already-rejected"
	ProposalExpired  Reason = "profile-proposal-expired"
	LintFailed       Reason = "profile-lint-failed"
	NoEffect         Reason = "no-effect"
	PersonNeeded     Reason = "person-approval-required"
)

// Advice says in words what a reason for the mode or for a blocked proposal means, and what would work.
func (r Reason) Advice() string {
	return map[Reason]string{
		PolicyMissing:     "There is no personal policy. `signalbox memory enable observe` writes one.",
		PolicyInvalid:     "A policy file is invalid.",
		PolicyAmbiguous:   "One scope has two policy files.",
		PolicyDisabled:    "The personal policy turns it off.",
		WorkspaceLowers:   "The workspace's policy lowers the personal one.",
		WorkspaceExceeded: "The workspace's policy asks for more, and cannot raise the personal one.",
		StoreUnreadable:   "The database or a profile cannot be read.",

		UnknownProposal:  "No such proposal is open. List the candidates and preview one, or propose the rollback again.",
		Drifted:          "The evidence, the policy or the profile is not as it was previewed. Preview again and have the user review that.",
		UserRuleConflict: "One of the user's own rules speaks for these requests, and memory never overrides it. The user can edit that rule.",
		AlreadyApplied:   "The change has been made already.",
		AlreadyRejected:  "The user rejected this. It returns when there is new evidence.",
		ProposalExpired:  "Nobody reviewed this in time. It returns when there is new evidence.",
		LintFailed:       "The profile would be full or fail `signalbox profile lint`. The user can remove rules from it.",
		NoEffect:         "The change would route nothing differently: the profile is already so, is disabled, or is outranked.",
		PersonNeeded:     "This changes the user's own profile, so they must approve it themselves, by running `signalbox memory review` in a terminal.",
	}[r]
}
