package rank

import (
	"math"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/skills/words"
)

// A score only compares skills, and means little in a pool of three. Whether a skill fits
// is judged apart from the pool, by how much of the request the skill speaks of.
const (
	leastCoverage = 0.75
	// lengthBias is below 1 because a longer request has more words that no skill would repeat.
	lengthBias = 0.75
	// shortBodyWords is the length below which a skill has little room to repeat a request's words.
	shortBodyWords = 300.0
)

// information is how much a word says about what a request needs.
func information(word words.Word) float64 {
	return [...]float64{words.Everyday: 0.15, words.Craft: 0.6, words.Language: 0.6, words.Fragment: 0.5, words.Topic: 1}[word.Kind]
}

// covers reports whether a member speaks of enough of the clues from one origin.
func (p *Pool) covers(r *request, slot int, from origin) bool {
	var matched, all float64
	// The stage alone is no reason: "design the API" is not about logos.
	beyondStage := false
	for i := range r.clues {
		c := &r.clues[i]
		if c.origin != from {
			continue
		}
		f, use, _ := p.use(c, slot)
		switch {
		case !c.pair:
			all += information(c.word)
			if use != 0 {
				matched += information(c.word) * prominence(use) * math.Sqrt(f.weight)
				beyondStage = beyondStage || c.word.Kind > words.Craft || c.word.Kind == words.Craft && stageOf(c.word) == 0
			}
		case use&inHead != 0:
			matched, beyondStage = matched+0.5, true
		case use != 0:
			matched += 0.2
		}
	}
	brevity := 1 + shortBodyWords/(shortBodyWords+float64(p.profile(slot).BodyWords))
	return beyondStage && matched*brevity/math.Pow(all+1, lengthBias) >= leastCoverage
}

// prominence is how much a skill makes of a term.
func prominence(use posting) float64 {
	switch {
	case use&inName != 0:
		return 1.5
	case use&inDescription != 0:
		return 1
	}
	count := float64(use&inBody) / 2
	return 0.7 * count / (count + 2)
}

// subjects lists the clues that are subjects of the request and that a member has in one of places.
func (p *Pool) subjects(r *request, slot int, places posting) []*clue {
	var found []*clue
	for i := range r.clues {
		if c := &r.clues[i]; !c.pair && c.origin != fromPasted && isSubject(c.word) {
			if f, use, _ := p.use(c, slot); use&places != 0 && (f.weight == 1 || use&inName != 0) {
				found = append(found, c)
			}
		}
	}
	return found
}

func (p *Pool) fits(r *request, slot int) bool {
	profile := p.profile(slot)
	switch {
	case p.covers(r, slot, fromText), p.isAskedFor(r, slot):
		return true
	case !r.isPhase:
		return false
	case profile.Stages&(r.stage|r.named) != 0:
		return len(p.subjects(r, slot, inName|inLead)) > 0 || p.covers(r, slot, fromContext)
	}
	return !r.hasSubject && p.covers(r, slot, fromContext)
}

// isAskedFor is true of a general skill for the kind of work that is wanted, unless it is for another programming language.
func (p *Pool) isAskedFor(r *request, slot int) bool {
	profile := p.profile(slot)
	if !profile.General || profile.Stages&r.stage == 0 && !p.answersOpening(r, slot) {
		return false
	}
	return profile.Languages == "" || len(r.languages) == 0 ||
		slices.ContainsFunc(strings.Fields(profile.Languages), func(language string) bool { return slices.Contains(r.languages, language) })
}

// answersOpening is true of a skill for the work that the request opens with, which calls it by the same word.
func (p *Pool) answersOpening(r *request, slot int) bool {
	i := slices.IndexFunc(r.clues, func(c clue) bool { return c.word.Term == r.opening.Term })
	if i < 0 || p.profile(slot).Stages&stageOf(r.opening)&r.named == 0 {
		return false
	}
	_, use, _ := p.use(&r.clues[i], slot)
	return use&(inName|inLead) != 0
}

// isOffStage is true of a skill that is plainly for a stage that the request is not at and does not speak of.
func (r *request) isOffStage(profile *Profile) bool {
	return r.stage != 0 && profile.Stages != 0 && profile.Stages&(r.stage|r.named) == 0
}

// isExcluded is true when the request has most of something that the skill says it is not for.
func (r *request) isExcluded(profile *Profile) bool {
	for exclusion := range strings.Lines(profile.Exclusions) {
		if r.share(exclusion) > 0.7 {
			return true
		}
	}
	return false
}
