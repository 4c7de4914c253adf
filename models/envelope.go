// Package models holds Signalbox's domain types, its stored rows, the phase
// state machine and the work graph. Nothing here does I/O or reads a clock.
package models

// Envelope is the amount of structure that a request is given.
type Envelope string

// The envelopes, lightest first.
const (
	Single      Envelope = "single"
	Phased      Envelope = "phased"
	ManagedGoal Envelope = "managed-goal"
)

// Envelopes lists every envelope, lightest first.
var Envelopes = []Envelope{Single, Phased, ManagedGoal}

// Stage is the kind of work that a phase does.
type Stage string

// The stages, in their usual order.
const (
	Clarify     Stage = "clarify"
	Investigate Stage = "investigate"
	Design      Stage = "design"
	Implement   Stage = "implement"
	Verify      Stage = "verify"
	Review      Stage = "review"
	Document    Stage = "document"
	Release     Stage = "release"
)

// Stages lists every stage in its usual order.
var Stages = []Stage{Clarify, Investigate, Design, Implement, Verify, Review, Document, Release}

// Signals is the structure that the analyzer found in an objective.
type Signals struct {
	DistinctStages  int  `json:"distinct_stages"`
	DependencyEdges int  `json:"dependency_edges"`
	Resumable       bool `json:"resumable"`
	// The rest are sent only when found, to keep the usual answer short.
	CrossRepository bool `json:"cross_repository,omitempty"`
	Milestones      bool `json:"milestones,omitempty"`
	DependencyGraph bool `json:"dependency_graph,omitempty"`
}

// ExecutionKind tells work from a question about work.
type ExecutionKind string

// The execution kinds.
const (
	RoutedWork   ExecutionKind = "routed-work"
	ControlQuery ExecutionKind = "control-query"
)

// ClassificationSource names what decided an envelope.
type ClassificationSource string

// The classification sources, in order of precedence.
const (
	ByNativeGoal ClassificationSource = "native-goal-binding"
	ByCaller     ClassificationSource = "caller-work-mode-hint"
	ByAnalyzer   ClassificationSource = "deterministic-analyzer"
	ByProfile    ClassificationSource = "profile-route"
	ByFallback   ClassificationSource = "builtin-fallback"
)

// Decision is a request's classification. It is recorded once and never recomputed.
type Decision struct {
	ExecutionKind      ExecutionKind        `json:"execution_kind"`
	Envelope           Envelope             `json:"envelope,omitempty"`
	ClassifierRevision string               `json:"classifier_revision"`
	Source             ClassificationSource `json:"classification_source"`
	ReasonCodes        []string             `json:"classification_reason_codes,omitempty"`
}
