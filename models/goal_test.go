package models

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// simpleItem and simpleGoal are the plainest statement of what a goal does, to check the real one against.
type simpleItem struct {
	spec       ItemSpec
	status     ItemStatus
	attempts   int
	claimant   string
	leaseUntil time.Time
}

type simpleGoal map[string]*simpleItem

func (m simpleGoal) longestPathFrom(id string) int {
	longest := 0
	for other, item := range m {
		if slices.Contains(item.spec.DependsOn, id) {
			longest = max(longest, m.longestPathFrom(other))
		}
	}
	return longest + 1
}

func (m simpleGoal) claimable(id string, now time.Time) bool {
	item := m[id]
	if item.status == ItemActive {
		return !item.leaseUntil.After(now)
	}
	for other, rival := range m {
		overlaps := slices.ContainsFunc(item.spec.WriteScopes, func(a string) bool {
			return slices.ContainsFunc(rival.spec.WriteScopes, func(b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) })
		})
		if (rival.status == ItemActive && overlaps) || (rival.status != ItemCompleted && slices.Contains(item.spec.DependsOn, other)) {
			return false
		}
	}
	return item.status == ItemPending
}

// drawSpecs draws an acyclic list in any order. Known items mostly come back as they were.
func drawSpecs(t *rapid.T, known simpleGoal) []ItemSpec {
	var specs []ItemSpec
	var earlier []string
	for i := range 9 {
		id := fmt.Sprint("i", i)
		spec := ItemSpec{ID: id, Objective: rapid.SampledFrom([]string{"a", "b"}).Draw(t, "objective")}
		for _, candidate := range earlier {
			if rapid.IntRange(0, 3).Draw(t, "edge") == 0 {
				spec.DependsOn = append(spec.DependsOn, candidate)
			}
		}
		spec.WriteScopes = rapid.SliceOfN(rapid.SampledFrom([]string{"a/", "a/b/", "ab/", "c/"}), 0, 1).Draw(t, "scopes")
		if old := known[id]; old != nil && rapid.IntRange(0, 7).Draw(t, "same") > 0 {
			spec = old.spec
		}
		if rapid.IntRange(0, 7).Draw(t, "listed") > 0 {
			specs, earlier = append(specs, spec), append(earlier, id)
		}
	}
	return rapid.Permutation(specs).Draw(t, "order")
}

// steer is the model after a new list, or nil if that must be refused.
func (m simpleGoal) steer(specs []ItemSpec, attempts map[string]int) simpleGoal {
	next := simpleGoal{}
	for _, spec := range specs {
		next[spec.ID] = &simpleItem{spec: spec, status: ItemPending, attempts: attempts[spec.ID]}
	}
	for id, old := range m {
		switch {
		case old.status == ItemActive && (next[id] == nil || DigestOf(next[id].spec) != DigestOf(old.spec)):
			return nil
		case old.status == ItemActive || old.status == ItemCompleted:
			next[id] = old
		}
	}
	for _, item := range next {
		if slices.ContainsFunc(item.spec.DependsOn, func(id string) bool { return next[id] == nil }) {
			return nil
		}
	}
	if len(next) == 0 {
		return nil
	}
	return next
}

func TestGoalsScheduleAndSteerLikeTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		goal := &Goal{GoalHead: GoalHead{Run: Run{ID: "run", Place: Place{Workspace: "/w"}}, Status: RunRunning, Lease: time.Hour}}
		model, attempts, plan, now := simpleGoal{}, map[string]int{}, Plan{}, epoch
		anyID := func(t *rapid.T) string {
			if len(model) == 0 {
				t.Skip()
			}
			return rapid.SampledFrom(slices.Sorted(maps.Keys(model))).Draw(t, "item")
		}
		claim := func(t *rapid.T) {
			id, claimant := anyID(t), rapid.SampledFrom([]string{"x", "y", "z"}).Draw(t, "claimant")
			item := model[id]
			busy := slices.ContainsFunc(slices.Collect(maps.Values(model)), func(other *simpleItem) bool {
				return other != item && other.status == ItemActive && other.claimant == claimant
			})
			attempt := &Attempt{ID: id, Number: item.attempts + 1}
			claim := Claim{Holder: Holder{Claimant: claimant}, Spec: goal.Item(id).Spec, Phase: Phase{Run: Run{Item: attempt}}}
			err := goal.AdmitClaim(claim)
			if (err == nil) != (model.claimable(id, now) && !busy) {
				t.Fatalf("the claim of %s by %s gave %v", id, claimant, err)
			}
			if err == nil {
				goal.Grant(claim, now)
				item.status, item.attempts, item.claimant, item.leaseUntil = ItemActive, attempt.Number, claimant, now.Add(time.Hour)
				attempts[id] = attempt.Number
				if goal.AdmitClaim(claim) == nil {
					t.Fatal("the same claim won twice")
				}
			}
		}
		report := func(t *rapid.T) {
			id := anyID(t)
			item := model[id]
			report := ItemReport{Attempt: Attempt{ID: id, Number: item.attempts - rapid.IntRange(0, 3).Draw(t, "age")/3}, Completed: rapid.IntRange(0, 4).Draw(t, "ok") > 0}
			counts := item.status == ItemActive && report.Attempt.Number == item.attempts
			if settled := goal.Settle(report, now) != nil; settled != counts {
				t.Fatalf("%+v counted: %v", report, settled)
			}
			if counts {
				item.status = map[bool]ItemStatus{true: ItemCompleted, false: ItemFailed}[report.Completed]
			}
		}

		t.Repeat(map[string]func(*rapid.T){
			"claim": claim, "claim again": claim, "report": report, "report again": report,
			"steer": func(t *rapid.T) {
				if goal.Status != RunRunning {
					return
				}
				specs := drawSpecs(t, model)
				want := model.steer(specs, attempts)
				revised, _, err := goal.Revise(plan, specs)
				if (err == nil) != (want != nil) {
					t.Fatalf("steering gave %v", err)
				}
				if err == nil {
					for id := range want {
						if added := model[id] == nil; added != slices.Contains(revised.Diff.Added, id) {
							t.Fatalf("%s in %+v", id, revised.Diff)
						}
					}
					for id := range model {
						if removed := want[id] == nil; removed != slices.Contains(revised.Diff.Removed, id) {
							t.Fatalf("%s in %+v", id, revised.Diff)
						}
					}
					goal.Adopt(revised.Nodes, Revision{At: now})
					model, plan = want, revised
				}
			},
			"time passes": func(t *rapid.T) {
				now = now.Add(time.Duration(rapid.IntRange(1, 50).Draw(t, "minutes")) * time.Minute)
				goal.Lapse(now)
			},
			"call": func(t *rapid.T) {
				item := model[anyID(t)]
				goal.Renew(Holder{}, &Attempt{ID: item.spec.ID, Number: item.attempts}, now)
				item.leaseUntil = now.Add(time.Hour)
			},
			"continue as new": func(t *rapid.T) { goal = roundTrip(t, goal) },
			"": func(t *rapid.T) {
				var ready, longest, complete, active int
				for id, item := range model {
					if got := goal.Item(id); got == nil || got.Status != item.status || got.Attempts != item.attempts {
						t.Fatalf("%s is %+v, want %+v", id, got, item)
					}
					switch {
					case model.claimable(id, now):
						ready, longest = ready+1, max(longest, model.longestPathFrom(id))
					case item.status == ItemActive:
						active++
					case item.status == ItemCompleted:
						complete++
					}
				}
				outlook := goal.Outlook(Holder{})
				if len(goal.Items) != len(model) || len(outlook.Offers) != min(ready, shownOffers) {
					t.Fatalf("%d items and offers %v, want %d and %d ready", len(goal.Items), outlook.Offers, len(model), ready)
				}
				if ready > 0 && model.longestPathFrom(outlook.Offers[0].Attempt.ID) != longest {
					t.Fatalf("the first offer of %v is not on a path of %d", outlook.Offers, longest)
				}
				finished := len(model) > 0 && complete == len(model)
				if (goal.Status == RunCompleted) != finished || (outlook.Candidate != nil) != (len(model) > 0 && ready+active == 0) {
					t.Fatalf("the goal is %s with candidate %+v", goal.Status, outlook.Candidate)
				}
			},
		})
	})
}

func TestACycleIsFoundExactlyWhenThereIsOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ids := strings.Split("abcdef", "")
		needs := map[string][]string{}
		var specs []ItemSpec
		for _, id := range ids {
			needs[id] = rapid.SliceOfN(rapid.SampledFrom(ids), 0, 1+len(specs)%2).Draw(t, id)
			specs = append(specs, ItemSpec{ID: id, Objective: id, DependsOn: needs[id]})
		}
		var done []string
		for range ids {
			for _, id := range ids {
				if len(without(needs[id], done)) == 0 {
					done = union(done, []string{id})
				}
			}
		}
		_, _, err := (&Goal{}).Revise(Plan{}, specs)
		if (err == nil) != (len(done) == len(ids)) {
			t.Fatalf("%v gave %v", needs, err)
		}
		if err != nil {
			_, spelled, _ := strings.Cut(err.Error(), ": ")
			cycle := strings.Split(spelled, " -> ")
			for i := range cycle[1:] {
				if !slices.Contains(needs[cycle[i]], cycle[i+1]) || cycle[0] != cycle[len(cycle)-1] {
					t.Fatalf("%s is no cycle of %v", spelled, needs)
				}
			}
		}
	})
}

func TestTheDensestGraphFitsAPayload(t *testing.T) {
	specs := make([]ItemSpec, MaxWorkItems)
	for i := range specs {
		specs[i] = ItemSpec{ID: fmt.Sprintf("%064d", i), Objective: "x"}
	}
	for i := range specs[1:] {
		// Needing the last position makes every set as long as it can be.
		specs[i].DependsOn = []string{specs[len(specs)-1].ID}
	}
	goal := &Goal{}
	plan, _, err := goal.Revise(Plan{}, specs)
	if err != nil {
		t.Fatal(err)
	}
	goal.Adopt(plan.Nodes, Revision{})
	for i := range goal.Items {
		name := strings.Repeat("n", 64)
		goal.Items[i].ItemState = ItemState{Status: ItemFailed, Attempts: 10, Holder: Holder{Claimant: name}, Failure: strings.Repeat("f", 123)}
	}
	if size := len(JSON(goal)); size > 1800<<10 {
		t.Errorf("the goal takes %d bytes", size)
	}
}

func TestScopesOverlap(t *testing.T) {
	scopes := func(root, scope string) []string {
		return ItemSpec{WorkspaceRoot: root, WriteScopes: []string{scope}}.scopes("/code/shop")
	}
	for _, c := range []struct {
		a, b []string
		want bool
	}{
		{scopes("", "web"), scopes("", "web/cart.ts"), true},
		{scopes("", "web"), scopes("", "website"), false},
		{scopes("", `Web\cart`), scopes("", "./web//cart/"), true},
		{scopes("", "web/**/*.ts"), scopes("", "web/a/b.ts"), true},
		{scopes("", "*.md"), scopes("", "api"), true},
		{scopes("", "."), scopes("", "api"), true},
		{scopes("", "/code/shop/api"), scopes("", "api/v1"), true},
		{scopes("", "/code"), scopes("", "api"), true},
		{scopes("web", "src"), scopes("", "web/src/a"), true},
		{scopes("../other", "src"), scopes("", "src"), false},
		{scopes("../other", "."), scopes("/code/other", "src"), true},
	} {
		if got := scopesOverlap(c.a, c.b); got != c.want || scopesOverlap(c.b, c.a) != c.want {
			t.Errorf("%v and %v overlap: %v", c.a, c.b, got)
		}
	}
}

func TestClaimantsWhoAskAtOnceAreOfferedDifferentItems(t *testing.T) {
	goal := &Goal{GoalHead: GoalHead{Status: RunRunning}}
	plan, _, err := goal.Revise(Plan{}, []ItemSpec{
		{ID: "web", Objective: "x", WriteScopes: []string{"web"}},
		{ID: "cart", Objective: "x", WriteScopes: []string{"web/cart"}},
		{ID: "api", Objective: "x"},
	})
	if err != nil {
		t.Fatal(err)
	}
	goal.Adopt(plan.Nodes, Revision{})
	for _, ask := range []struct {
		claimant string
		after    time.Duration
		want     string
	}{{"x", 0, "web"}, {"y", 0, "api"}, {"z", 0, ""}, {"x", 0, "web"}, {"z", earmarkFor, "web"}} {
		got := ""
		if offer := goal.Earmark(Holder{Claimant: ask.claimant}, epoch.Add(ask.after)); offer != nil {
			got = offer.Attempt.ID
		}
		if got != ask.want {
			t.Fatalf("%+v got %q", ask, got)
		}
	}
}
