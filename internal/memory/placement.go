package memory

import (
	"maps"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/envelope"
	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
)

// kindsOf counts runs by kind, since rules treat runs of a kind alike.
func kindsOf(runs []*sample) map[*kind]int {
	kinds := map[*kind]int{}
	for _, run := range runs {
		kinds[run.kind]++
	}
	return kinds
}

// routeOf is the skills that a match gives by stage.
func routeOf(match profile.Match) route {
	r := route{}
	for _, step := range match.Tree {
		r[models.Stage(step.PhaseID)] = step.PrimarySkillID
	}
	return r
}

// rivals are the learned rules in layers that take a supporter of the habit
// another way. The empty ID stands for supporters that no rule takes.
func (h *habit) rivals(layers *profile.Layers) map[string]bool {
	rivals := map[string]bool{}
	for k := range kindsOf(h.supporters) {
		match, matched := layers.Match(k.request)
		given := routeOf(match)
		differs := func(stage models.Stage) bool { return h.route[stage] != "" && given[stage] != h.route[stage] }
		if slices.ContainsFunc(k.request.Stages, differs) && (!matched || isLearned(match.RuleID)) {
			rivals[match.RuleID] = true
		}
	}
	return rivals
}

// inForce reports whether learned rules already do all that the candidate would.
func (v *survey) inForce(c *Candidate) bool {
	if written := c.file.Profile.Rule(c.rule.ID); written != nil {
		if slices.ContainsFunc(c.habit.except, func(domain string) bool { return !slices.Contains(written.Match.ExceptDomains, domain) }) {
			return false
		}
		if len(written.Match.Domains) > len(c.rule.Match.Domains) || !c.habit.inPhased && len(written.Match.WorkModes) > len(c.rule.Match.WorkModes) {
			return false // it reaches further than the evidence now allows
		}
		// Two habits that share a request would otherwise outbid each other for ever.
		same := c.rule
		if same.Priority, same.Match.ExceptDomains = written.Priority, written.Match.ExceptDomains; same.Equal(written) {
			return true
		}
	}
	return len(c.habit.rivals(v.layers.Only(isLearned))) == 0
}

// conflicts names the user's own rules that speak for the same requests as the candidate.
func (v *survey) conflicts(c *Candidate) []string {
	manual := v.layers.UserOwned().Only(func(ruleID string) bool { return !isLearned(ruleID) || c.file.Profile.Rule(ruleID) == nil })
	subjects := append(c.habit.topic.names(), c.habit.related...)
	names, objective := map[string]string{}, slices.Clone(subjects)
	for p, rule := range manual.Rules {
		if p.Enabled {
			names[ruleKey(p.ID, rule.ID)] = p.ID + "/" + rule.ID
		}
		// The runs' words are gone, so a keyword counts as said if it belongs to the topic.
		for _, keyword := range rule.Match.Keywords {
			if overlap(envelope.Analyze(keyword).Domains, subjects) {
				objective = append(objective, keyword)
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	found, taken := map[string]bool{}, 0
	for k, runs := range kindsOf(c.habit.runs) {
		request, name := k.request, names[k.UserRule]
		request.Objective = strings.Join(objective, ". ")
		if c.habit.phases != nil {
			request.Stages = models.Stages
		}
		for _, request.Envelope = range c.rule.Match.WorkModes {
			if match, matched := manual.Match(request); matched {
				name = match.ProfileID + "/" + match.RuleID
			}
		}
		if name != "" {
			found[name], taken = true, taken+runs
		}
	}
	// The last layer can override nobody, so there a request that strays into another rule's subject is no conflict.
	if c.Target == ManagedPersonal && 4*taken < len(c.habit.runs) {
		return nil
	}
	return slices.Sorted(maps.Keys(found))
}

// promoted is the candidate's profile with its rule in it.
func (v *survey) promoted(c *Candidate) *profile.Profile {
	next := profile.New(c.place.Scope(), userProfileName)
	if c.place.Managed() {
		next = profile.New(c.place.Scope(), managedProfileName)
	}
	if c.file.Profile != nil {
		*next = *c.file.Profile
	}
	rule := c.rule
	if written := next.Rule(rule.ID); written != nil {
		rule.Priority = written.Priority
		// An exception outlives the runs that showed it, unless newer ones contradict it.
		kept := keep(written.Match.ExceptDomains, func(domain string) bool {
			return !slices.ContainsFunc(c.habit.supporters, func(run *sample) bool { return slices.Contains(run.Domains, domain) })
		})
		kept = append(kept[:min(len(kept), 3*maxExceptions)], c.habit.except...)
		rule.Match.ExceptDomains = slices.Compact(slices.Sorted(slices.Values(kept)))
	}
	next.Rules = keep(next.Rules, func(old profile.Rule) bool {
		outgrown := isLearned(old.ID) && rule.Covers(&old) && v.candidate(candidateID(c.place, old.ID)) == nil
		return old.ID != rule.ID && !outgrown
	})
	for id := range c.habit.rivals(alone(c.place, next)) {
		if rival := next.Rule(id); rival != nil {
			rule.Priority = max(rule.Priority, rival.Priority+1)
		}
	}
	for slices.ContainsFunc(next.Rules, func(old profile.Rule) bool { return rule.TiesWith(&old) }) {
		rule.Priority++
	}
	next.Rules = append(next.Rules, rule)
	slices.SortStableFunc(next.Rules, func(a, b profile.Rule) int {
		if isLearned(a.ID) && isLearned(b.ID) {
			return strings.Compare(a.ID, b.ID)
		}
		return oneIf(isLearned(a.ID)) - oneIf(isLearned(b.ID))
	})
	return next
}

func alone(place profile.Place, p *profile.Profile) *profile.Layers {
	return new(profile.Layers).With(place, p)
}
