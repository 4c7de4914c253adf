package routing

import (
	"cmp"
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/envelope"
	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/internal/skills"
	"github.com/signalbox-mcp/signalbox/models"
)

// Route chooses a phase's skills from what is installed and configured right now:
// the lock, else the winning profile rule, else built-in ranking.
func (r *Router) Route(p *models.Phase) (models.Route, error) {
	catalog, err := r.Catalog(p.Site)
	if err != nil {
		return models.Route{}, err
	}
	return r.routeAmong(catalog, p)
}

func (r *Router) routeAmong(catalog *skills.Catalog, p *models.Phase) (models.Route, error) {
	query := skills.Query{Text: p.Objective()}
	if p.Run.HasParent() {
		query.Stage, query.Context = p.Spec().Stage, p.Run.Objective
	}
	if p.Run.Lock.Mode != "" {
		return models.Route{Source: models.FromLock, Skills: intended(catalog, lockedSkills(p, catalog, query))}, nil
	}

	match, matched, err := r.match(p.Run, p.Site)
	if err != nil {
		return models.Route{}, err
	}
	if step, fits := stepFor(p, match); matched && fits {
		ids := append([]string{step.PrimarySkillID}, step.SupportSkillIDs...)
		return models.Route{Source: match.Source, RuleID: match.RuleID, Skills: intended(catalog, ids)}, nil
	}

	route := models.Route{Source: models.FromBuiltin}
	choice := catalog.Choose(query)
	if choice.Primary != nil {
		route.Words = choice.Primary.Words
		for _, chosen := range append([]skills.Candidate{*choice.Primary}, choice.Support...) {
			route.Skills = append(route.Skills, routed(chosen.Skill.ID, chosen.Skill))
		}
	}
	for _, alternative := range choice.Alternatives {
		route.Alternatives = append(route.Alternatives, alternative.Skill.ID)
	}
	return route, nil
}

func routed(id string, skill skills.Skill) models.RoutedSkill {
	return models.RoutedSkill{ID: id, Path: skill.Path, Digest: skill.Digest}
}

// intended looks up skills that a person chose. A missing or disabled one stays in the route, without a path.
func intended(catalog *skills.Catalog, ids []string) []models.RoutedSkill {
	var found []models.RoutedSkill
	for _, id := range ids {
		skill, installed := catalog.Find(id)
		if !installed || skill.Disabled {
			skill = skills.Skill{}
		}
		found = append(found, routed(id, skill))
	}
	return found
}

// stepFor finds the step of a rule's tree that fits a phase: by name, else by stage.
func stepFor(p *models.Phase, match profile.Match) (models.SkillStep, bool) {
	at := slices.IndexFunc(match.Tree, func(step models.SkillStep) bool { return step.PhaseID == p.Spec().Name })
	if at < 0 {
		at = slices.IndexFunc(match.Tree, func(step models.SkillStep) bool {
			stage, _ := envelope.StageOf(step.PhaseID)
			return cmp.Or(stage, models.Implement) == p.Spec().Stage
		})
	}
	if at < 0 && match.Envelope == models.Single && !p.Run.HasParent() {
		at = 0
	}
	if at < 0 {
		return models.SkillStep{}, false
	}
	return match.Tree[at], true
}

// lockedSkills picks the primary and support from the user's own skills and what they have approved.
func lockedSkills(p *models.Phase, catalog *skills.Catalog, query skills.Query) []string {
	order := p.Run.Lock.SkillIDs
	if p.Run.HasParent() || p.Run.Item != nil || len(order) > models.SkillsPerPhase {
		order = catalog.Order(query, order)
	}
	granted := p.Consent.Granted()
	if len(p.Routes) > 0 {
		// Consent was given for a primary and an `all` lock counts on its choice, so a phase keeps what it began with.
		order = append(p.Routes[0].SkillIDs(), order...)
	}

	var chosen []string
	add := func(ids []string, upTo int) {
		for _, id := range ids {
			if len(chosen) < min(upTo, models.SkillsPerPhase) && !slices.Contains(chosen, id) {
				chosen = append(chosen, id)
			}
		}
	}
	if p.Run.Lock.Mode != models.LockAll {
		add(order, 1)
		add(granted, models.SkillsPerPhase)
		add(order, models.SkillsPerPhase)
		return chosen
	}
	// Each owed skill gets a phase of its own where phases are enough; this one takes the excess.
	owed := slices.DeleteFunc(slices.Clone(order), func(id string) bool { return !slices.Contains(p.Owed, id) })
	add(owed, len(p.Owed)-(p.PhasesLeft()-1))
	add(order, 1)
	add(granted, models.SkillsPerPhase)
	return chosen
}
