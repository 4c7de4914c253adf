package memory

import (
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	learnedPrefix = "learned-"
	// learnedPriority ranks a learned rule below those that people write in the same file.
	learnedPriority = -100
)

func isLearned(ruleID string) bool { return strings.HasPrefix(ruleID, learnedPrefix) }

// rule is the habit as a profile rule that supplies skills, and leaves a request's phases alone unless they are part of the habit.
func (h *habit) rule() profile.Rule {
	name := h.topic.name()
	rule := profile.Rule{
		ID:       learnedPrefix + models.Head(name, 44) + "-" + models.ShortHash(6, name, h.skill),
		Priority: learnedPriority, Match: h.topic.conditions(), Route: profile.Route{WorkMode: profile.AsClassified},
	}
	rule.Match.Domains, rule.Match.ExceptDomains = append(rule.Match.Domains, h.related...), h.except
	rule.Match.WorkModes = keep(models.Envelopes, func(mode models.Envelope) bool {
		return slices.Contains(h.modes, mode) || mode == models.Phased && h.inPhased
	})
	stages := models.Stages
	if h.phases != nil {
		stages, rule.Route.WorkMode, rule.Match.WorkModes = h.phases, models.Phased, []models.Envelope{models.Single, models.Phased}
	}
	for _, stage := range stages {
		if skill := h.route[stage]; skill != "" {
			rule.Route.Tree = append(rule.Route.Tree, models.SkillStep{
				PhaseID: string(stage), PrimarySkillID: skill, SupportSkillIDs: h.supports(stage), ExitGate: string(stage) + "-done",
			})
		}
	}
	return rule
}

// supports are the skills that went with the primary every time.
func (h *habit) supports(stage models.Stage) []string {
	var common []string
	for _, run := range h.supporters {
		for _, st := range run.steps {
			if !st.reached || st.stage != stage {
				continue
			}
			if common == nil {
				common = st.supports
			}
			common = keep(common, func(id string) bool { return id != st.skill && slices.Contains(st.supports, id) })
		}
	}
	return present(common[:min(len(common), models.MaxSupports)]...)
}
