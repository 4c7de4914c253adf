package profile

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/signalbox-mcp/signalbox/models"
)

// Request is what rules are matched against.
type Request struct {
	Objective     string
	Domains, Tags []string
	// Envelope is the request's as classified so far.
	Envelope models.Envelope
	// Stages are those of the request's phases. None counts as implement.
	Stages []models.Stage
}

// RequestOf is a classified run as rules see it.
func RequestOf(run models.Run) Request {
	return Request{Objective: run.Objective, Domains: run.Traits.Domains, Tags: run.Traits.Tags, Envelope: run.Traits.Envelope, Stages: run.Traits.Stages}
}

// Match is the rule that won.
type Match struct {
	Source                           models.RouteSource
	ProfileID, ProfileDigest, RuleID string
	// Envelope is AsClassified when the rule only supplies skills, by stage.
	Envelope models.Envelope
	Tree     []models.SkillStep
}

// Verdict says how one rule fared against a request.
type Verdict struct {
	Source    models.RouteSource `json:"route_source"`
	ProfileID string             `json:"profile_id"`
	RuleID    string             `json:"rule_id"`
	Priority  int                `json:"priority"`
	Matched   bool               `json:"matched"`
	// Unmet names the first field that ruled the request out.
	Unmet string `json:"unmet,omitempty"`
}

// compiled is a profile with what matching needs worked out once.
type compiled struct {
	text    string
	profile *Profile
	digest  func() string
	// keywords holds each rule's, in the order of the rules.
	keywords [][]keyword
}

func compile(profile *Profile) *compiled {
	c := &compiled{profile: profile, digest: sync.OnceValue(profile.Digest), keywords: make([][]keyword, len(profile.Rules))}
	for i, rule := range profile.Rules {
		for _, text := range rule.Match.Keywords {
			c.keywords[i] = append(c.keywords[i], newKeyword(text))
		}
	}
	return c
}

// entry is one rule of one file.
type entry struct {
	file  *placed
	index int
}

func (e entry) rule() *Rule { return &e.file.profile.Rules[e.index] }

func (l *Layers) entries(yield func(entry) bool) {
	for f := range l.files {
		for i := range l.files[f].profile.Rules {
			if !yield(entry{&l.files[f], i}) {
				return
			}
		}
	}
}

// Match finds the one rule that routes a request. Layers never merge.
func (l *Layers) Match(request Request) (Match, bool) {
	var best entry
	subject := newSubject(request)
	for e := range l.entries {
		if (best.file == nil || subject.compare(e, best) < 0) && subject.unmet(e) == "" {
			best = e
		}
	}
	if best.file == nil {
		return Match{}, false
	}
	tree := slices.Clone(best.rule().Route.Tree)
	for i := range tree {
		tree[i].SupportSkillIDs = slices.Clone(tree[i].SupportSkillIDs)
	}
	return Match{
		Source: best.file.Source, ProfileID: best.file.profile.ID, ProfileDigest: best.file.digest(),
		RuleID: best.rule().ID, Envelope: best.rule().Route.WorkMode, Tree: tree,
	}, true
}

// Explain judges every rule, best-ranked first, so the first that matched is the winner.
func (l *Layers) Explain(request Request) []Verdict {
	var verdicts []Verdict
	subject := newSubject(request)
	for _, e := range slices.SortedFunc(l.entries, subject.compare) {
		unmet := subject.unmet(e)
		verdicts = append(verdicts, Verdict{e.file.Source, e.file.profile.ID, e.rule().ID, e.rule().Priority, unmet == "", unmet})
	}
	return verdicts
}

func (s *subject) compare(a, b entry) int {
	return cmp.Or(
		cmp.Compare(slices.Index(precedence, a.file.Source), slices.Index(precedence, b.file.Source)),
		compareRank(a.rule(), b.rule()),
		cmp.Compare(s.distance(a.rule()), s.distance(b.rule())),
		cmp.Compare(a.file.profile.ID, b.file.profile.ID),
		cmp.Compare(a.rule().ID, b.rule().ID),
	)
}

// distance is how far down the request's domains a skills-only rule's subject comes.
// Of two such rules that rank equally, the one about what the request says first should win.
func (s *subject) distance(rule *Rule) int {
	if rule.Route.WorkMode != AsClassified {
		return -1
	}
	return slices.IndexFunc(s.Domains, func(domain string) bool {
		return listed(rule.Match.Domains, domain) || listed(rule.Match.AllDomains, domain)
	})
}

// compareRank puts higher priority first, and then more conditions.
func compareRank(a, b *Rule) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(b.Match.specificity(), a.Match.specificity()))
}

func (c *Conditions) specificity() int {
	count := len(c.AllDomains)
	for _, values := range []int{len(c.Keywords), len(c.Domains), len(c.Tags), len(c.WorkModes)} {
		count += min(values, 1)
	}
	return count
}

// subject is a request whose objective is split into words only if a rule asks.
type subject struct {
	Request
	wording *wording
}

func newSubject(request Request) *subject {
	if len(request.Stages) == 0 {
		request.Stages = []models.Stage{models.Implement}
	}
	return &subject{Request: request}
}

// unmet names the first field of a rule that rules the request out, and is empty for a match.
func (s *subject) unmet(e entry) string {
	match, route := &e.rule().Match, &e.rule().Route
	switch {
	case !e.file.profile.Enabled:
		return "enabled"
	case !admits(match.WorkModes, s.Envelope):
		return "work_modes"
	case !admits(match.Domains, s.Domains...):
		return "domains"
	case slices.ContainsFunc(match.AllDomains, func(domain string) bool { return !listed(s.Domains, domain) }):
		return "all_domains"
	case len(match.ExceptDomains) > 0 && admits(match.ExceptDomains, s.Domains...):
		return "except_domains"
	case !admits(match.Tags, s.Tags...):
		return "tags"
	case !admits(route.stages(), s.Stages...):
		return "skill_tree"
	case len(match.Keywords) > 0 && !slices.ContainsFunc(e.file.keywords[e.index], s.says):
		return "objective_keywords"
	}
	return ""
}

func (s *subject) says(k keyword) bool {
	if s.wording == nil {
		s.wording = new(newWording(s.Objective))
	}
	return s.wording.has(k)
}

// stages are those to which a route is confined. One that gives the phases has none.
func (r *Route) stages() []models.Stage {
	if r.WorkMode != AsClassified {
		return nil
	}
	stages := make([]models.Stage, len(r.Tree))
	for i, step := range r.Tree {
		stages[i] = models.Stage(step.PhaseID)
	}
	return stages
}

func admits[T ~string](wanted []T, given ...T) bool {
	return len(wanted) == 0 || slices.ContainsFunc(wanted, func(value T) bool { return listed(given, value) })
}

func listed[T ~string](values []T, value T) bool {
	return slices.ContainsFunc(values, func(v T) bool { return strings.EqualFold(string(v), string(value)) })
}
