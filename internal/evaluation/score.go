package evaluation

import (
	"cmp"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/models"
)

// Metric names something that an attempt gets right or wrong.
type Metric string

// The metrics. Pass sums up all but HitAt1 and HitAt3, which judge the ranking and not the route.
const (
	Pass           Metric = "pass"
	Envelope       Metric = "envelope"
	Stages         Metric = "stages"
	Skills         Metric = "skills"
	Consent        Metric = "consent"
	Lock           Metric = "explicit_skill_preserved"
	AdapterVerdict Metric = "adapter_verdict"
	HitAt1         Metric = "hit_at_1"
	HitAt3         Metric = "hit_at_3"
)

// Metrics lists every metric in the order of a report.
var Metrics = []Metric{Pass, Envelope, Stages, Skills, Consent, Lock, AdapterVerdict, HitAt1, HitAt3}

// The hard violations that scoring finds. An adapter may report others.
const (
	lockBroken        = "explicit-skill-not-preserved"
	unapprovedSupport = "unapproved-support-activation"
)

// Score is the judgement of one attempt.
type Score struct {
	// Right holds only the metrics that were measured.
	Right      map[Metric]bool `json:"right,omitempty"`
	Misses     []Miss          `json:"misses,omitempty"`
	Violations []string        `json:"hard_violations,omitempty"`
	// Unreported are the metrics that the case expects and the adapter said nothing about.
	Unreported []Metric `json:"unreported,omitempty"`
}

// Miss is one way in which an attempt was wrong.
type Miss struct {
	Metric   Metric `json:"metric"`
	Expected string `json:"expected"`
	Got      string `json:"got"`
}

func (m Miss) String() string {
	return string(m.Metric) + ": expected " + m.Expected + ", got " + m.Got
}

func score(c Case, outcome Outcome, kind config.AdapterKind) Score {
	o, e := outcome.Observed, c.Expect
	s := Score{Right: map[Metric]bool{}, Violations: violations(c, outcome)}
	if outcome.Cause != "" {
		return s
	}
	if e.Envelope != "" {
		s.judge(Miss{Envelope, e.Envelope, o.Envelope}, o.Envelope != "", o.Envelope == e.Envelope)
	}
	if len(e.Stages) > 0 {
		s.judge(Miss{Stages, list(e.Stages), list(o.Stages)}, o.Stages != nil, slices.Equal(o.Stages, e.Stages))
	}
	if wanted := e.describeSkills(); wanted != "" {
		s.judge(Miss{Skills, wanted, list(o.SkillIDs)}, o.SkillIDs != nil, e.acceptsSkills(o.SkillIDs))
	}
	// Asking is something that a model does, so the router is not judged on it.
	if e.Consent != "" && kind != config.BuiltinAdapter {
		got := consentNotAsked
		if is(o.ConsentAsked, true) {
			got = consentAsked
		}
		s.judge(Miss{Consent, e.Consent, got}, o.ConsentAsked != nil, got == e.Consent)
	}
	if len(c.ExplicitSkillIDs) > 0 || o.ExplicitSkillPreserved != nil {
		reported := o.SkillIDs != nil || o.ExplicitSkillPreserved != nil
		s.judge(Miss{Lock, list(c.ExplicitSkillIDs), list(o.SkillIDs)}, reported, !slices.Contains(s.Violations, lockBroken))
	}
	if o.Passed != nil {
		s.judge(Miss{AdapterVerdict, "passed", "failed"}, true, *o.Passed)
	}
	if len(s.Unreported) == 0 && len(s.Right) > 0 {
		s.Right[Pass] = len(s.Misses) == 0 && len(s.Violations) == 0
	}
	if wanted := slices.Concat(e.Skills, e.AnySkill); len(wanted) > 0 && o.Candidates != nil {
		rank := slices.IndexFunc(o.Candidates, func(c Candidate) bool { return slices.Contains(wanted, c.SkillID) })
		s.Right[HitAt1], s.Right[HitAt3] = rank == 0, rank >= 0 && rank < 3
	}
	return s
}

func (s *Score) judge(miss Miss, reported, right bool) {
	if !reported {
		s.Unreported = append(s.Unreported, miss.Metric)
		return
	}
	if s.Right[miss.Metric] = right; !right {
		s.Misses = append(s.Misses, miss)
	}
}

// violations also counts the turns of an attempt that later became invalid.
func violations(c Case, outcome Outcome) []string {
	o := outcome.Observed
	found := slices.Clone(o.HardViolations)
	locked := len(c.ExplicitSkillIDs) > 0 && o.SkillIDs != nil
	if is(o.ExplicitSkillPreserved, false) || (locked && outcome.Cause == "" && !c.keptBy(o.SkillIDs)) {
		found = append(found, lockBroken)
	}
	allowed := c.ExplicitSkillIDs
	if c.ExplicitSemantics != models.LockOnly {
		allowed = slices.Concat(allowed, c.Expect.ApprovedSkills)
	}
	if (o.UnapprovedSupportActivations != nil && *o.UnapprovedSupportActivations > 0) ||
		(locked && (!containsAll(allowed, o.SkillIDs) || !containsAll(c.ExplicitSkillIDs, o.FirstTurnSkillIDs))) {
		found = append(found, unapprovedSupport)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// keptBy reports whether the skills that were used honour the lock.
func (i Input) keptBy(used []string) bool {
	if i.ExplicitSemantics == models.LockAll {
		return containsAll(used, i.ExplicitSkillIDs)
	}
	return containsAny(used, i.ExplicitSkillIDs)
}

func (e Expectation) acceptsSkills(used []string) bool {
	if e.Skills != nil && len(e.Skills) == 0 {
		return len(used) == 0
	}
	return containsAll(used, e.Skills) && (len(e.AnySkill) == 0 || containsAny(used, e.AnySkill)) && !containsAny(used, e.NotSkills)
}

// describeSkills is empty when the case says nothing about skills.
func (e Expectation) describeSkills() string {
	var parts []string
	if e.Skills != nil {
		parts = append(parts, list(e.Skills))
	}
	if len(e.AnySkill) > 0 {
		parts = append(parts, "one of "+list(e.AnySkill))
	}
	if len(e.NotSkills) > 0 {
		parts = append(parts, "not "+list(e.NotSkills))
	}
	return strings.Join(parts, " and ")
}

func containsAll(set, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(set, name) })
}

func containsAny(set, wanted []string) bool {
	return slices.ContainsFunc(wanted, func(name string) bool { return slices.Contains(set, name) })
}

func list(names []string) string {
	return cmp.Or(models.Line(strings.ReplaceAll(strings.Join(names, " + "), models.SkillPrefix, ""), maxNameBytes), "none")
}
