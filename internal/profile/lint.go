package profile

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/signalbox-mcp/signalbox/models"
)

// Severity says whether an issue fails the lint.
type Severity string

// The severities.
const (
	Error    Severity = "error"
	Advisory Severity = "advisory"
)

// IssueCode is the public name of a kind of issue.
type IssueCode string

// The issue codes.
const (
	ContractError       IssueCode = "profile-contract-error"
	DuplicateRule       IssueCode = "duplicate-rule"
	EqualRankConflict   IssueCode = "equal-rank-conflict"
	ShadowedRule        IssueCode = "shadowed-rule"
	MissingCurrentPhase IssueCode = "missing-current-phase"
	SamePrimarySupport  IssueCode = "same-primary-support-skill"
	AliasOmission       IssueCode = "lexical-alias-omission"
)

// Issue is something wrong or doubtful in a profile.
type Issue struct {
	Severity      Severity  `json:"severity"`
	Code          IssueCode `json:"code"`
	Message       string    `json:"message"`
	Line          int       `json:"line,omitempty"`
	Field         string    `json:"field,omitempty"`
	RuleID        string    `json:"rule_id,omitempty"`
	RelatedRuleID string    `json:"related_rule_id,omitempty"`
	PhaseID       string    `json:"phase_id,omitempty"`
}

// At is the issue as one line that starts with its place in the file at path.
func (i Issue) At(path string) string {
	if i.Line > 0 {
		path = fmt.Sprintf("%s, line %d", path, i.Line)
	}
	if i.Field != "" {
		path += ", " + i.Field
	}
	return path + ": " + i.Message
}

// LintFile is Lint for the file at path.
func LintFile(path, currentPhase string) ([]Issue, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	return Lint(text, currentPhase, scopesAt(path)...), nil
}

// Lint lists what is wrong with a profile's text. With a currentPhase, every route must have that phase.
func Lint(text, currentPhase string, scopes ...Scope) []Issue {
	profile, issues := decode(text, scopes...)
	if len(issues) > 0 {
		return issues
	}
	ranked := slices.SortedFunc(slices.Values(profile.Rules), func(a, b Rule) int {
		return cmp.Or(compareRank(&a, &b), cmp.Compare(a.ID, b.ID))
	})
	for i, rule := range ranked {
		for _, better := range ranked[:i] {
			if code, message := clash(&better, &rule); code != "" {
				issues = append(issues, Issue{Severity: Error, Code: code, Message: message, RuleID: rule.ID, RelatedRuleID: better.ID})
				break
			}
		}
		if currentPhase != "" && !slices.ContainsFunc(rule.Route.Tree, func(s models.SkillStep) bool { return s.PhaseID == currentPhase }) {
			message := fmt.Sprintf("rule %s has no phase %s", rule.ID, currentPhase)
			issues = append(issues, Issue{Severity: Error, Code: MissingCurrentPhase, Message: message, RuleID: rule.ID, PhaseID: currentPhase})
		}
		if english, chinese := "api", "應用程式介面"; listed(rule.Match.Keywords, english) != listed(rule.Match.Keywords, chinese) {
			message := fmt.Sprintf("rule %s lists only one of %q and %q, so it misses requests that use the other", rule.ID, english, chinese)
			issues = append(issues, Issue{Severity: Advisory, Code: AliasOmission, Message: message, RuleID: rule.ID})
		}
	}
	return issues
}

func clash(better, rule *Rule) (IssueCode, string) {
	switch covered := better.Covers(rule); {
	case covered && rule.Covers(better) && rule.routesLike(better):
		return DuplicateRule, fmt.Sprintf("rule %s repeats rule %s", rule.ID, better.ID)
	case rule.TiesWith(better):
		return EqualRankConflict, fmt.Sprintf("rules %s and %s rank equally and route the same requests differently: give one a higher priority", better.ID, rule.ID)
	case covered:
		return ShadowedRule, fmt.Sprintf("rule %s never wins, because rule %s ranks higher and matches all that it does", rule.ID, better.ID)
	}
	return "", ""
}

func (r *Rule) routesLike(other *Rule) bool {
	return bytes.Equal(models.JSON(r.Route), models.JSON(other.Route))
}

// TiesWith reports whether only their IDs would decide between two rules that route the same requests differently.
func (r *Rule) TiesWith(other *Rule) bool {
	return compareRank(r, other) == 0 && r.overlaps(other) && !r.routesLike(other)
}

// Covers reports whether r matches every request that other does.
func (r *Rule) Covers(other *Rule) bool {
	a, b := &r.Match, &other.Match
	return within(b.WorkModes, a.WorkModes) && within(b.Tags, a.Tags) &&
		within(other.Route.stages(), r.Route.stages()) &&
		all(a.ExceptDomains, func(domain string) bool { return listed(b.ExceptDomains, domain) }) &&
		b.impliesOneOf(a.Domains) && all(a.AllDomains, func(domain string) bool { return b.impliesOneOf([]string{domain}) }) &&
		(len(a.Keywords) == 0 || len(b.Keywords) > 0 && all(b.Keywords, a.hasKeywordIn))
}

// overlaps reports whether two rules share a value in every condition that both have.
// Rules about different subjects can still meet in one request, but that is no mistake.
func (r *Rule) overlaps(other *Rule) bool {
	a, b := &r.Match, &other.Match
	return meet(a.WorkModes, b.WorkModes) && meet(a.Tags, b.Tags) &&
		meet(r.Route.stages(), other.Route.stages()) && meet(a.subjects(), b.subjects()) && !a.excludes(b) && !b.excludes(a) &&
		(len(a.Keywords) == 0 || len(b.Keywords) == 0 || slices.ContainsFunc(b.Keywords, a.hasKeywordIn) || slices.ContainsFunc(a.Keywords, b.hasKeywordIn))
}

func (c *Conditions) subjects() []string {
	return slices.Concat(c.Domains, c.AllDomains)
}

func (c *Conditions) excludes(other *Conditions) bool {
	return len(c.ExceptDomains) > 0 && other.impliesOneOf(c.ExceptDomains)
}

// impliesOneOf reports whether every request that meets c has one of the domains.
func (c *Conditions) impliesOneOf(domains []string) bool {
	return within(c.Domains, domains) || admits(domains, c.AllDomains...)
}

func (c *Conditions) hasKeywordIn(text string) bool {
	wording := newWording(text)
	return slices.ContainsFunc(c.Keywords, func(k string) bool { return wording.has(newKeyword(k)) })
}

// within reports whether the condition narrow admits nothing that wide does not.
func within[T ~string](narrow, wide []T) bool {
	return len(wide) == 0 || len(narrow) > 0 && all(narrow, func(value T) bool { return listed(wide, value) })
}

func meet[T ~string](a, b []T) bool { return len(b) == 0 || admits(a, b...) }

func all[T any](values []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(values, func(value T) bool { return !holds(value) })
}
