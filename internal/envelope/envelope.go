// Package envelope reads the structure of a request and picks the smallest
// envelope that keeps it.
package envelope

import (
	"regexp"
	"strings"

	"github.com/signalbox-mcp/signalbox/models"
)

// Revision names this analyzer in recorded decisions.
const Revision = "deterministic-objective-v2"

// Phase is one step of a request.
type Phase struct {
	Stage models.Stage
	// Objective is the part of the request that belongs to the phase, in the user's words.
	Objective string
	Domains   []string
}

// Evidence is a signal and the words that gave it.
type Evidence struct{ Signal, Words string }

// Analysis is the structure found in an objective.
type Analysis struct {
	// Control marks a status or side question.
	Control bool
	// Envelope is Single when no structure was found.
	Envelope    models.Envelope
	Signals     models.Signals
	ReasonCodes []string
	// Phases is never empty.
	Phases   []Phase
	Domains  []string
	Evidence []Evidence
}

// Analyze classifies an objective.
func Analyze(objective string) Analysis {
	a := Analysis{Envelope: models.Single, Signals: models.Signals{DistinctStages: 1}}
	lower := strings.ToLower(objective)
	a.Control = regexp.MustCompile(`^(status|any news|where are we|what's (the status|left))`).MatchString(lower)
	seen := map[models.Stage]bool{}
	for _, part := range regexp.MustCompile(`,? (and )?then |, `).Split(objective, models.MaxPhases) {
		verb, _, _ := strings.Cut(part, " ")
		if stage, ok := StageOf(verb); ok && !seen[stage] {
			seen[stage] = true
			a.Phases = append(a.Phases, Phase{Stage: stage, Objective: part})
		}
	}
	switch n := len(a.Phases); n {
	case 0:
		a.Phases = []Phase{{Stage: models.Implement, Objective: objective}}
	case 1:
		a.Phases[0].Objective = objective
	default:
		a.Envelope, a.ReasonCodes = models.Phased, []string{"multiple-distinct-stages"}
		a.Signals = models.Signals{DistinctStages: n, DependencyEdges: n - 1}
	}
	if strings.Contains(lower, "milestones") || strings.Contains(lower, "repositories") {
		a.Envelope, a.ReasonCodes = models.ManagedGoal, []string{"milestones"}
	}
	return a
}

// StageOf is the stage that a phase name stands for.
func StageOf(name string) (models.Stage, bool) {
	for _, stage := range models.Stages {
		if strings.Contains(strings.ToLower(name), string(stage)) {
			return stage, true
		}
	}
	return "", false
}
