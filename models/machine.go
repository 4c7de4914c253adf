package models

import "slices"

// PhaseStatus is where a phase stands.
type PhaseStatus string

// The phase statuses.
const (
	Pending          PhaseStatus = "pending"
	Ready            PhaseStatus = "ready"
	Active           PhaseStatus = "active"
	Verifying        PhaseStatus = "verifying"
	Paused           PhaseStatus = "paused"
	AwaitingApproval PhaseStatus = "awaiting-approval"
	Rerouting        PhaseStatus = "rerouting"
	Completed        PhaseStatus = "completed"
	Skipped          PhaseStatus = "skipped"
	Failed           PhaseStatus = "failed"
)

// Ended reports whether the phase is over. An ended phase never reopens.
func (s PhaseStatus) Ended() bool { return s == Completed || s == Skipped || s == Failed }

// Trigger is something that happens to a phase.
type Trigger string

// The triggers that a caller may name.
const (
	Start  Trigger = "start"
	Submit Trigger = "submit"
	Pause  Trigger = "pause"
	Resume Trigger = "resume"
	Fail   Trigger = "fail"
	Skip   Trigger = "skip"
	Cancel Trigger = "cancel"
	Gate   Trigger = "gate"
)

// The triggers that only the router or a person causes.
const (
	handOut    Trigger = "hand-out"
	hold       Trigger = "hold"
	release    Trigger = "release"
	backToWork Trigger = "back-to-work"
	passGate   Trigger = "pass-gate"
	failGate   Trigger = "fail-gate"
)

// Events lists the transitions of record_work_event.
var Events = []Trigger{Start, Submit, Pause, Resume, Fail, Skip, Cancel}

var transitions = map[Trigger]struct {
	from []PhaseStatus
	to   PhaseStatus
}{
	handOut:    {[]PhaseStatus{Pending, Rerouting}, Ready},
	hold:       {[]PhaseStatus{Pending}, AwaitingApproval},
	release:    {[]PhaseStatus{AwaitingApproval}, Rerouting},
	backToWork: {[]PhaseStatus{Rerouting}, Active},
	Start:      {[]PhaseStatus{Ready}, Active},
	Submit:     {[]PhaseStatus{Active}, Verifying},
	Gate:       {[]PhaseStatus{Ready, Active, Verifying}, Verifying},
	passGate:   {[]PhaseStatus{Verifying}, Completed},
	failGate:   {[]PhaseStatus{Verifying}, Rerouting},
	Pause:      {[]PhaseStatus{Active, Verifying}, Paused},
	Resume:     {[]PhaseStatus{Paused}, Rerouting},
	// An agent cannot skip its way round an approval.
	Skip:   {[]PhaseStatus{Ready, Active, Verifying, Paused}, Skipped},
	Fail:   {[]PhaseStatus{Ready, Active, Verifying, Paused, AwaitingApproval}, Failed},
	Cancel: {[]PhaseStatus{Pending, Ready, Active, Verifying, Paused, AwaitingApproval, Rerouting}, Skipped},
}

// Transition is the phase state machine. It reports false for a move that is not allowed.
func Transition(from PhaseStatus, trigger Trigger) (PhaseStatus, bool) {
	rule := transitions[trigger]
	if !slices.Contains(rule.from, from) {
		return from, false
	}
	return rule.to, true
}
