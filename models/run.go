package models

import (
	"strconv"
	"strings"
	"time"
)

// RunStatus is where a whole run stands.
type RunStatus string

// The run statuses. Dormant is never stored: see RunStatus.At.
const (
	RunRunning   RunStatus = "running"
	RunDormant   RunStatus = "dormant"
	RunCompleted RunStatus = "completed"
	RunFailed    RunStatus = "failed"
	RunCancelled RunStatus = "cancelled"
	RunAbandoned RunStatus = "abandoned"
)

// How long a run may go without events.
const (
	DormantAfter = 24 * time.Hour
	AbandonAfter = 30 * 24 * time.Hour
)

// Open reports whether the run can still change.
func (s RunStatus) Open() bool { return s == RunRunning || s == RunDormant }

// At is the status as shown at a moment, given the run's last event.
func (s RunStatus) At(now, lastEvent time.Time) RunStatus {
	if s == RunRunning && now.Sub(lastEvent) > DormantAfter {
		return RunDormant
	}
	return s
}

// The phase of a single that no profile or caller names, and its exit gate.
const (
	SinglePhase = "single-work"
	SingleGate  = "router-local-single-completed"
)

// PhaseSpec is a planned phase.
type PhaseSpec struct {
	Name  string `json:"name"`
	Stage Stage  `json:"stage"`
	// Objective is this phase's part of the run's objective. Empty means all of it.
	Objective string `json:"objective,omitempty"`
	ExitGate  string `json:"exit_gate"`
	// Covers are the request's stages that the caller's plan gave no phase. Their checks and approvals apply here.
	Covers []Stage `json:"covered_stages,omitempty"`
}

// CallContext is a caller's own naming of its session. It grants nothing.
type CallContext struct {
	SessionID        string `json:"session_id"`
	Actor            string `json:"actor"`
	PolicySnapshotID string `json:"runtime_policy_snapshot_id"`
}

// ProfileMatch is the profile rule that matched a request when it was planned.
type ProfileMatch struct {
	Source        RouteSource `json:"source"`
	ProfileID     string      `json:"profile_id"`
	ProfileDigest string      `json:"profile_digest"`
	RuleID        string      `json:"rule_id"`
	Tree          []SkillStep `json:"tree"`
}

// Traits are what profiles are matched on, besides the objective: the request as classified before any profile had a say.
type Traits struct {
	Envelope Envelope `json:"envelope"`
	Stages   []Stage  `json:"stages,omitempty"`
	// Domains has the analyzer's first, then the caller's.
	Domains []string `json:"domains,omitempty"`
	Tags    []string `json:"tags,omitempty"`
}

// Run is what was settled when a request was planned; it never changes. Each
// attempt at a goal's item has a Run of its own, with the goal's ID and an Item.
type Run struct {
	ID        string        `json:"id"`
	Item      *Attempt      `json:"item,omitempty"`
	Objective string        `json:"objective"`
	Decision  Decision      `json:"decision"`
	Signals   Signals       `json:"signals"`
	Phases    []PhaseSpec   `json:"phases,omitempty"`
	Lock      Lock          `json:"lock,omitzero"`
	Profile   *ProfileMatch `json:"profile,omitempty"`

	Traits Traits `json:"traits"`
	// Approvals name the phases that waited for a person when the run was planned. Editing the checks file drops none.
	Approvals []string `json:"approvals,omitempty"`

	Place         Place       `json:"place"`
	Context       CallContext `json:"context,omitzero"`
	GoalBindingID string      `json:"goal_binding_id,omitempty"`
	NoMemory      bool        `json:"no_memory,omitempty"`
	// RequestDigest tells a repeated idempotency key from a reused one.
	RequestDigest string    `json:"request_digest,omitempty"`
	CreatedAt     time.Time `json:"created_at"`
}

// Place is the checkout that a run belongs to.
type Place struct {
	// Machine is the data directory's ID. Only its worker reads the checkout.
	Machine string `json:"machine"`
	// Root is the git root of Workspace, by which runs are listed.
	Root      string `json:"root"`
	Workspace string `json:"workspace"`
	// Repository recognises the checkout on a teammate's machine. It is set only for teams.
	Repository string `json:"repository,omitempty"`
}

// TaskQueue is where a machine's worker polls.
func TaskQueue(machine string) string { return "signalbox-" + machine }

// TeamTaskQueue carries the goals that teammates share.
const TeamTaskQueue = "signalbox-team"

// Attempt is one try at a goal's item. A new claimant or a retry makes a new one.
type Attempt struct {
	ID     string `json:"id"`
	Number int    `json:"number"`
	// DependsOn names some of the item's dependencies, for display.
	DependsOn []string `json:"depends_on,omitempty"`
}

// Key is "api" for an item's first attempt and "api@2" for its second. It is empty outside a goal.
func (a *Attempt) Key() string {
	switch {
	case a == nil:
		return ""
	case a.Number > 1:
		return a.ID + "@" + strconv.Itoa(a.Number)
	default:
		return a.ID
	}
}

// AttemptOf reads the attempt out of a goal's phase ID, such as "api@2/design".
func AttemptOf(phaseID string) (Attempt, bool) {
	key, _, inGoal := strings.Cut(phaseID, "/")
	id, number, numbered := strings.Cut(key, "@")
	if !numbered {
		return Attempt{ID: id, Number: 1}, inGoal
	}
	n, err := strconv.Atoi(number)
	return Attempt{ID: id, Number: n}, inGoal && err == nil && n > 1
}

// PhaseID is the public ID of the phase at index.
func (r Run) PhaseID(index int) string {
	if r.Item == nil {
		return r.Phases[index].Name
	}
	return r.Item.Key() + "/" + r.Phases[index].Name
}

// HasParent reports whether a Run workflow starts the phases. A single is one Phase by itself.
func (r Run) HasParent() bool { return len(r.Phases) > 1 }

// WorkflowID names the run's outermost workflow.
func (r Run) WorkflowID() string {
	switch {
	case len(r.Phases) == 1:
		return PhaseWorkflowID(r.ID, r.PhaseID(0))
	case r.Item != nil:
		return r.ID + "/" + r.Item.Key()
	default:
		return r.ID
	}
}

// PhaseWorkflowID names a phase's workflow. It is also the ID under which a person approves the phase.
func PhaseWorkflowID(runID, phaseID string) string { return runID + "/" + phaseID }

// SplitPhaseWorkflowID is the inverse of PhaseWorkflowID.
func SplitPhaseWorkflowID(id string) (runID, phaseID string) {
	runID, phaseID, _ = strings.Cut(id, "/")
	return runID, phaseID
}
