package routing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/envelope"
	"github.com/signalbox-mcp/signalbox/models"
)

// maxPartBytes bounds a phase's own part of the objective; the run keeps the whole.
const maxPartBytes = 4 << 10

func phasesFor(kind models.Envelope, req Request, analysis envelope.Analysis) []models.PhaseSpec {
	var phases []models.PhaseSpec
	switch {
	case len(req.Phases) > 0:
		for _, named := range req.Phases {
			phases = append(phases, namedPhase(named.PhaseID, named.Objective, len(req.Phases) == 1, analysis))
		}
	case kind == models.Single:
		phases = []models.PhaseSpec{{Name: models.SinglePhase, Stage: mainStage(analysis), ExitGate: models.SingleGate}}
	default:
		for _, part := range analysis.Phases {
			phases = withPhase(phases, string(part.Stage), part.Stage, partOf(req.Objective, part))
		}
		// Asked for phases where the request names one stage: do it, then check it.
		if len(phases) == 1 && kind == models.Phased {
			check := models.Verify
			if phases[0].Stage == models.Verify {
				check = models.Review
			}
			phases = withPhase(phases, string(check), check, "")
		}
	}
	return phases
}

// mainStage is the stage of a request that is done in one go. If any part changes code, that is what gates must check.
func mainStage(analysis envelope.Analysis) models.Stage {
	if slices.ContainsFunc(analysis.Phases, func(p envelope.Phase) bool { return p.Stage == models.Implement }) {
		return models.Implement
	}
	return analysis.Phases[0].Stage
}

func partOf(objective string, part envelope.Phase) string {
	if part.Objective == objective {
		return ""
	}
	return models.Clip(part.Objective, maxPartBytes)
}

// withPhase appends a phase under a name that is not yet taken.
func withPhase(phases []models.PhaseSpec, base string, stage models.Stage, objective string) []models.PhaseSpec {
	name := base
	for n := 2; slices.ContainsFunc(phases, func(p models.PhaseSpec) bool { return p.Name == name }); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return append(phases, models.PhaseSpec{Name: name, Stage: stage, Objective: objective, ExitGate: name + "-done"})
}

// namedPhase is a phase that a caller or a profile names. Without an objective of its own it gets its stage's part of the request.
func namedPhase(name, objective string, only bool, analysis envelope.Analysis) models.PhaseSpec {
	stage, told := envelope.StageOf(name)
	switch {
	case told:
	case objective != "":
		stage = mainStage(envelope.Analyze(objective))
	case only:
		stage = mainStage(analysis)
	default:
		stage = models.Implement
	}
	if objective == "" && told && !only && len(analysis.Phases) > 1 {
		var parts []string
		for _, part := range analysis.Phases {
			if part.Stage == stage {
				parts = append(parts, part.Objective)
			}
		}
		objective = models.Clip(strings.Join(parts, "; "), maxPartBytes)
	}
	return models.PhaseSpec{Name: name, Stage: stage, Objective: objective, ExitGate: name + "-done"}
}

func phasesOfTree(tree []models.SkillStep, analysis envelope.Analysis) []models.PhaseSpec {
	var phases []models.PhaseSpec
	for _, step := range tree {
		phase := namedPhase(step.PhaseID, "", len(tree) == 1, analysis)
		phase.ExitGate = step.ExitGate
		phases = append(phases, phase)
	}
	return phases
}

// makeRoomForLock adds phases until every skill of an `all` lock can have one.
func makeRoomForLock(run *models.Run) {
	if run.Lock.Mode != models.LockAll || run.Decision.Envelope == models.ManagedGoal {
		return
	}
	for len(run.Phases)*models.SkillsPerPhase < len(run.Lock.SkillIDs) {
		last := run.Phases[len(run.Phases)-1]
		run.Phases = withPhase(run.Phases, string(last.Stage), last.Stage, last.Objective)
		run.Decision.Envelope = models.Phased
		if reason := "more-locked-skills-than-phases"; !slices.Contains(run.Decision.ReasonCodes, reason) {
			run.Decision.ReasonCodes = append(slices.Clip(run.Decision.ReasonCodes), reason)
		}
	}
}

// coverStages keeps a caller's choice of phases from dropping a stage's checks and approvals. A stage
// that is asked for and has no phase goes to the first phase whose objective names it, else to the last.
func coverStages(phases []models.PhaseSpec, requested []models.PhaseRequest, whole envelope.Analysis) {
	cover := func(phase *models.PhaseSpec, analysis envelope.Analysis) {
		for _, part := range analysis.Phases {
			// Without evidence the stage is only the analyzer's default.
			named := analysis.Signals.DistinctStages > 1 ||
				slices.ContainsFunc(analysis.Evidence, func(e envelope.Evidence) bool { return e.Signal == string(part.Stage) })
			covered := slices.ContainsFunc(phases, func(p models.PhaseSpec) bool { return p.Stage == part.Stage || slices.Contains(p.Covers, part.Stage) })
			if named && !covered {
				phase.Covers = append(phase.Covers, part.Stage)
			}
		}
	}
	for i, phase := range requested {
		if phase.Objective != "" {
			cover(&phases[i], envelope.Analyze(phase.Objective))
		}
	}
	cover(&phases[len(phases)-1], whole)
}
