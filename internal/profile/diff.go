package profile

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/signalbox-mcp/signalbox/models"
)

// Change is one difference between two profiles. Before is empty for an addition, After for a removal.
type Change struct {
	// RuleID is empty for a change to the profile itself.
	RuleID string `json:"rule_id,omitempty"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// Diff says in words what differs between two profiles, rule by rule. Either may be nil.
func Diff(before, after *Profile) []Change {
	var changes []Change
	if before != nil && after != nil && before.summary() != after.summary() {
		changes = append(changes, Change{Before: before.summary(), After: after.summary()})
	}
	for _, rule := range before.rules() {
		if next := after.Rule(rule.ID); !rule.Equal(next) {
			changes = append(changes, Change{rule.ID, rule.String(), next.String()})
		}
	}
	for _, rule := range after.rules() {
		if before.Rule(rule.ID) == nil {
			changes = append(changes, Change{RuleID: rule.ID, After: rule.String()})
		}
	}
	return changes
}

func (p *Profile) summary() string { return fmt.Sprintf("%s, enabled: %t", p.ID, p.Enabled) }

// Equal reports whether two rules, which may be nil, say the same.
func (r *Rule) Equal(other *Rule) bool { return bytes.Equal(models.JSON(r), models.JSON(other)) }

// String is the rule in words, and empty for no rule.
func (r *Rule) String() string {
	if r == nil {
		return ""
	}
	return fmt.Sprintf("%s: %s (priority %d)", r.Match, r.Route, r.Priority)
}

// String describes the requests that meet the conditions.
func (c Conditions) String() string {
	keywords := make([]string, len(c.Keywords))
	for i, keyword := range c.Keywords {
		keywords[i] = strconv.Quote(keyword)
	}
	var clauses []string
	for _, clause := range [][2]string{
		{"that say ", strings.Join(keywords, " or ")},
		{"about ", strings.Join(c.AllDomains, " and ")},
		{"about ", strings.Join(c.Domains, " or ")},
		{"not about ", strings.Join(c.ExceptDomains, " or ")},
		{"tagged ", strings.Join(c.Tags, " or ")},
	} {
		if clause[1] != "" {
			clauses = append(clauses, clause[0]+clause[1])
		}
	}
	modes := make([]string, len(c.WorkModes))
	for i, mode := range c.WorkModes {
		modes[i] = string(mode)
	}
	return strings.TrimSpace(strings.Join(modes, " or ") + " requests " + strings.Join(clauses, ", "))
}

// String lists the route's phases and their skills.
func (r Route) String() string {
	steps := make([]string, len(r.Tree))
	for i, step := range r.Tree {
		steps[i] = step.PhaseID + " with " + strings.Join(append([]string{step.PrimarySkillID}, step.SupportSkillIDs...), " + ")
		if r.WorkMode != AsClassified {
			steps[i] += " until " + step.ExitGate
		}
	}
	if r.WorkMode == AsClassified {
		return strings.Join(steps, ", ")
	}
	return "run as " + string(r.WorkMode) + ", " + strings.Join(steps, ", then ")
}

// Difference is how two files differ, in words and as a unified diff.
type Difference struct {
	Changes []Change `json:"semantic_diff,omitempty"`
	JSON    string   `json:"json_diff,omitempty"`
}

// Between is the difference from one file to another.
func Between(before, after File) Difference {
	return Difference{Diff(before.Profile, after.Profile), udiff.Unified("before", "after", before.Text, after.Text)}
}
