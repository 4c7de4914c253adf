package routing

import (
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/envelope"
	"github.com/signalbox-mcp/signalbox/internal/skills"
	"github.com/signalbox-mcp/signalbox/models"
)

const previewCandidates = 3

// Candidate is a skill that ranks well for a whole objective.
type Candidate struct {
	SkillID string  `json:"skill_id"`
	Path    string  `json:"path"`
	Score   float64 `json:"score"`
	// Fits says whether the router would use it.
	Fits  bool     `json:"fits"`
	Words []string `json:"matched_words,omitempty"`
}

// PhaseRoute is the route that a phase would get if it were entered now.
type PhaseRoute struct {
	models.PhaseSpec
	Route models.Route `json:"route"`
}

// Preview is a dry run of a request.
type Preview struct {
	Signals  models.Signals  `json:"signals"`
	Decision models.Decision `json:"decision"`
	Phases   []string        `json:"phases"`
	// Stages are the phases' stages with adjacent repeats collapsed.
	Stages     []models.Stage       `json:"stages"`
	Candidates []Candidate          `json:"candidates"`
	Domains    []string             `json:"domains,omitempty"`
	Profile    *models.ProfileMatch `json:"profile,omitempty"`
	Routes     []PhaseRoute         `json:"routes,omitempty"`
	Evidence   []envelope.Evidence  `json:"-"`
}

// Preview classifies a request and routes all its phases without starting anything.
// A managed goal has no phases: its items are routed as they are handed out.
func (r *Router) Preview(req Request) (Preview, error) {
	if err := models.CheckObjective("the objective", req.Objective); err != nil {
		return Preview{}, err
	}
	classified, err := r.Classify(req)
	if err != nil {
		return Preview{}, err
	}
	catalog, err := r.Catalog(req.Site)
	if err != nil {
		return Preview{}, err
	}
	run := classified.Run
	preview := Preview{
		Signals: run.Signals, Decision: run.Decision, Domains: run.Traits.Domains, Profile: run.Profile, Evidence: classified.Evidence,
		Phases: []string{}, Stages: []models.Stage{}, Candidates: []Candidate{},
	}
	for _, ranked := range catalog.Rank(skills.Query{Text: req.Objective}, previewCandidates) {
		preview.Candidates = append(preview.Candidates, Candidate{ranked.Skill.ID, ranked.Skill.Path, ranked.Score, ranked.Fits, ranked.Words})
	}
	if run.Decision.Envelope == models.ManagedGoal {
		return preview, nil
	}
	phase := models.FirstPhase(run, req.Site, models.Origin{})
	for i, spec := range run.Phases {
		phase.Index = i
		route, err := r.routeAmong(catalog, &phase)
		if err != nil {
			return Preview{}, err
		}
		phase.Owed = slices.DeleteFunc(slices.Clone(phase.Owed), func(id string) bool { return slices.Contains(route.SkillIDs(), id) })
		preview.Phases, preview.Stages = append(preview.Phases, spec.Name), append(preview.Stages, spec.Stage)
		preview.Routes = append(preview.Routes, PhaseRoute{spec, route})
	}
	preview.Stages = slices.Compact(preview.Stages)
	return preview, nil
}
