package evaluation

import (
	"cmp"
	"errors"

	"github.com/signalbox-mcp/signalbox/internal/routing"
	"github.com/signalbox-mcp/signalbox/models"
)

// pinned reads a run's skills once, unless the router has them already. If it cannot, each attempt says why.
func pinned(router routing.Router, run Run) *routing.Router {
	router.SkillsDir = run.Adapter.Skills
	_ = router.Pin(run.Site)
	return &router
}

// askRouter puts one case to the built-in router, with the skills and profiles that the run's site has now.
func askRouter(router *routing.Router, run Run, c Case, outcome *Outcome) (err error) {
	router = pinned(*router, run)
	if outcome.Observed, err = route(router, run, c.Input); err != nil {
		return err
	}
	catalog, err := router.Catalog(run.Site)
	if err != nil {
		return err
	}
	for _, id := range c.Expect.NotSkills {
		// A route holds a skill's own name, and never another by which it is found.
		if skill, _ := catalog.Find(id); word(skill.ID) != id {
			outcome.UnknownSkills = append(outcome.UnknownSkills, id)
		}
	}
	return nil
}

func route(router *routing.Router, run Run, input Input) (Observation, error) {
	request := routing.Request{Objective: input.Prompt, Site: run.Site}
	if len(input.ExplicitSkillIDs) > 0 {
		request.Lock = models.Lock{Mode: cmp.Or(input.ExplicitSemantics, models.LockUse), SkillIDs: input.ExplicitSkillIDs}
	}
	preview, err := router.Preview(request)
	if err != nil {
		cause := "failed"
		if refusal, ok := errors.AsType[*models.Refusal](err); ok {
			cause = string(refusal.Code)
		}
		return Observation{}, &invalidError{"router_" + cause, err.Error()}
	}
	o := Observation{
		Envelope: cmp.Or(string(preview.Decision.Envelope), string(preview.Decision.ExecutionKind)),
		Stages:   []string{}, SkillIDs: []string{}, Candidates: []Candidate{},
	}
	for _, stage := range preview.Stages {
		o.Stages = append(o.Stages, string(stage))
	}
	for _, phase := range preview.Routes {
		o.SkillIDs = union(o.SkillIDs, skillIDs(phase.Route.SkillIDs()))
	}
	// A goal has no routes until it has items, and hands its lock on to them.
	if len(preview.Routes) == 0 {
		o.SkillIDs = union(o.SkillIDs, input.ExplicitSkillIDs)
	}
	for _, candidate := range preview.Candidates {
		o.Candidates = append(o.Candidates, Candidate{word(candidate.SkillID), candidate.Fits})
	}
	return o, nil
}
