package memory

import (
	"slices"
	"time"

	"github.com/signalbox-mcp/signalbox/models"
)

// Run is what memory is told about a run. Its ID, workspace, objective and phase IDs are never stored.
type Run struct {
	// ID is that of the run, and for an attempt at a goal's item GoalID is the goal's.
	ID, GoalID           string
	Workspace, Objective string
	Envelope             models.Envelope
	Domains, Tags        []string
	Phases               []Phase
	// Imposed says that the caller or a profile gave phases to a request whose wording has none.
	Imposed   bool
	NoMemory  bool
	Completed bool
	// EndedAt is zero while the run is open.
	EndedAt time.Time
}

// Phase is one phase of a Run, with its last route.
type Phase struct {
	ID       string
	Stage    models.Stage
	Primary  string
	Supports []string
	Source   models.RouteSource
	// UnknownSkill says that one of the skills was not installed.
	UnknownSkill bool
	Gate         GateResult
	GateFailures int
}

// GateResult is how a phase ended.
type GateResult string

// The gate results.
const (
	GatePassed    GateResult = "passed"
	GateNotPassed GateResult = "not-passed"
	// GateNotReached is that of a phase that was skipped or never entered.
	GateNotReached GateResult = "not-reached"
)

// RunOf describes a run, or an attempt at a goal's item, from the phases that it has entered.
func RunOf(entered []models.Phase) Run {
	last := entered[len(entered)-1]
	plan := last.Run
	run := Run{
		ID: plan.ID, Workspace: last.Site.Workspace, Objective: plan.Objective, NoMemory: plan.NoMemory,
		Envelope: plan.Traits.Envelope, Domains: plan.Traits.Domains, Tags: plan.Traits.Tags, Completed: last.RunStatus == models.RunCompleted,
	}
	given := plan.Decision.Source == models.ByCaller || plan.Decision.Source == models.ByProfile
	run.Imposed = given && len(plan.Phases) > 1 && plan.Signals.DistinctStages <= 1
	if plan.Item != nil {
		run.ID, run.GoalID = plan.ID+"/"+plan.Item.Key(), plan.ID
	}
	if !last.RunStatus.Open() {
		run.EndedAt = last.UpdatedAt
	}
	for i, spec := range plan.Phases {
		run.Phases = append(run.Phases, Phase{ID: plan.PhaseID(i), Stage: spec.Stage, Gate: GateNotReached})
	}
	for _, p := range entered {
		phase, route := &run.Phases[p.Index], p.Route()
		if ids := route.SkillIDs(); len(ids) > 0 {
			phase.Primary, phase.Supports = ids[0], ids[1:]
		}
		phase.Source, phase.GateFailures = route.Source, p.FailedGates
		phase.UnknownSkill = slices.ContainsFunc(route.Skills, func(skill models.RoutedSkill) bool { return skill.Path == "" })
		if p.Status == models.Completed {
			phase.Gate = GatePassed
		} else if p.Status != models.Skipped {
			phase.Gate = GateNotPassed
		}
	}
	return run
}

const observationPrefix = "observation:"

func observationID(runID string) string {
	return observationPrefix + models.ShortHash(24, "observation", runID)
}
