package memory

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/profile"
)

// Backtest is what a change of profile would have done to the remembered runs.
type Backtest struct {
	// Gained runs would go by another rule or route than now, and Lost ones by no rule any more.
	Gained int `json:"matches_gained"`
	Lost   int `json:"matches_lost"`
	// Of the gained runs, Agree ended with the skills that they would now get and Disagree with others.
	Agree    int `json:"agreeing_runs"`
	Disagree int `json:"disagreeing_runs"`
	// Shadowed names the rules that stay and would lose runs.
	Shadowed  []string `json:"shadowed_rules,omitempty"`
	Conflicts []string `json:"conflicts,omitempty"`
}

// String is the backtest in words.
func (b Backtest) String() string {
	text := fmt.Sprintf("%d remembered runs would take the new route (%d ended with those skills, %d with others), and %d would lose their rule",
		b.Gained, b.Agree, b.Disagree, b.Lost)
	if len(b.Shadowed) > 0 {
		text += "; it takes runs from " + strings.Join(b.Shadowed, ", ")
	}
	if len(b.Conflicts) > 0 {
		text += "; it conflicts with " + strings.Join(b.Conflicts, ", ")
	}
	return text
}

func (v *survey) backtest(place profile.Place, from, to *profile.Profile) Backtest {
	var result Backtest
	after, shadowed := v.layers.With(place, to), map[string]bool{}
	changes := map[string]bool{}
	for _, change := range profile.Diff(from, to) {
		changes[change.RuleID] = true
	}
	changed := func(ruleID string) bool { return changes[ruleID] || changes[""] }
	removed, added := alone(place, from).Only(changed), alone(place, to).Only(changed)
	for _, k := range v.kinds {
		if !matches(removed, k) && !matches(added, k) {
			continue
		}
		old, wasMatched := v.layers.Match(k.request)
		now, matched := after.Match(k.request)
		given := routeOf(now)
		if old.Source == now.Source && old.RuleID == now.RuleID && maps.Equal(routeOf(old), given) {
			continue
		}
		for _, run := range k.samples {
			if place.Scope() == profile.Workspace && !run.local {
				continue
			}
			if !matched {
				result.Lost++
				continue
			}
			applies, followed, _ := given.fit(run)
			result.Gained, result.Agree, result.Disagree = result.Gained+1, result.Agree+oneIf(followed), result.Disagree+oneIf(applies && !followed)
			if wasMatched && (old.Source != place.Source || !changed(old.RuleID)) {
				shadowed[old.ProfileID+"/"+old.RuleID] = true
			}
		}
	}
	result.Shadowed = slices.Sorted(maps.Keys(shadowed))
	return result
}

func matches(layers *profile.Layers, k *kind) bool {
	_, matched := layers.Match(k.request)
	return matched
}
