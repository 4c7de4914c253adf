package models

import (
	"slices"
	"strings"
)

// maxGraphBytes keeps the carried graph, with the state of its items, inside a Temporal payload.
const maxGraphBytes = 1 << 20

// Node is what scheduling needs of an item. Its text is stored apart, by digest.
type Node struct {
	ID     string   `json:"id"`
	Spec   string   `json:"spec"`
	Needs  Set      `json:"needs,omitempty"`
	Scopes []string `json:"scopes,omitempty"`
	// Rank is the number of items on the longest path that starts here.
	Rank int  `json:"rank"`
	Done bool `json:"done,omitempty"`
}

// Heading is what people are shown of an item.
type Heading struct {
	Title     string `json:"title"`
	Milestone string `json:"milestone,omitempty"`
}

// Plan is one revision of a goal's graph. Headings go with Nodes by position.
type Plan struct {
	Nodes    []Node    `json:"nodes"`
	Headings []Heading `json:"headings"`
	Diff     Diff      `json:"diff,omitzero"`
}

// Diff is how a plan differs from the one before.
type Diff struct {
	Added   []string `json:"added,omitempty"`
	Removed []string `json:"removed,omitempty"`
	Changed []string `json:"changed,omitempty"`
	Retried []string `json:"retried,omitempty"`
	// Kept are completed items that the new list left out or tried to change.
	Kept []string `json:"kept_completed,omitempty"`
}

// Empty reports whether the new plan changes nothing.
func (d Diff) Empty() bool { return len(d.Added)+len(d.Removed)+len(d.Changed)+len(d.Retried) == 0 }

// BlobKey is the digest under which long text is stored.
func BlobKey(data []byte) string { return ShortHash(20, string(data)) }

// Revise works out the plan that follows from a new list of items, given the
// goal's current plan. It changes nothing, and also returns each item's text by digest.
func (g *Goal) Revise(current Plan, specs []ItemSpec) (Plan, map[string][]byte, error) {
	if len(specs) > MaxWorkItems {
		return Plan{}, nil, TooManyItems(len(specs))
	}
	r := revision{goal: g, current: current, position: map[string]int{}, texts: map[string][]byte{}}
	for _, spec := range specs {
		if err := r.add(spec); err != nil {
			return Plan{}, nil, err
		}
	}
	if err := r.accountForOmitted(); err != nil {
		return Plan{}, nil, err
	}
	if err := r.link(); err != nil {
		return Plan{}, nil, err
	}
	if cycle := rank(r.plan.Nodes); cycle != nil {
		return Plan{}, nil, Refuse(InvalidArguments, "the work items form a cycle: %s", Clip(strings.Join(cycle, " -> "), 4000)).
			Try("Remove one of these depends_on entries and call plan_work again.")
	}
	if size := len(JSON(r.plan.Nodes)); size > maxGraphBytes {
		return Plan{}, nil, Refuse(LimitExceeded, "the graph's IDs, dependencies and write_scopes take %d bytes and the limit is %d", size, maxGraphBytes).
			Try("Name folders in place of files in write_scopes.")
	}
	return r.plan, r.texts, nil
}

// TooManyItems refuses a plan past MaxWorkItems.
func TooManyItems(count int) error {
	return Refuse(LimitExceeded, "the plan would have %d work items and the limit is %d", count, MaxWorkItems).Try("Split it into several goals.")
}

// revision is a plan under construction.
type revision struct {
	goal      *Goal
	current   Plan
	plan      Plan
	dependsOn [][]string
	position  map[string]int
	texts     map[string][]byte
}

func (r *revision) add(spec ItemSpec) error {
	if err := spec.check(); err != nil {
		return err
	}
	if _, repeated := r.position[spec.ID]; repeated {
		return Refuse(InvalidArguments, "work item id %q is repeated", spec.ID).Try("Give each work item its own id.")
	}
	text := JSON(spec.Work())
	node := Node{ID: spec.ID, Spec: BlobKey(text), Scopes: spec.scopes(r.goal.Run.Place.Workspace), Done: spec.Done}
	heading := Heading{Title: Line(spec.Objective, 80), Milestone: spec.Milestone}
	r.texts[node.Spec] = text

	diff := &r.plan.Diff
	at, existed := r.goal.position(spec.ID)
	if !existed {
		diff.Added = append(diff.Added, spec.ID)
		r.append(node, heading, spec.DependsOn)
		return nil
	}
	old := r.goal.Items[at]
	switch {
	case old.Status == ItemCompleted:
		r.keep(at, node.Spec != old.Spec)
		return nil
	case old.Status == ItemActive && node.Spec != old.Spec:
		return r.goal.activeItemInTheWay(old, "changed")
	case old.Status == ItemActive:
		node.Done = false
	}
	switch {
	case old.Status == ItemFailed && !node.Done:
		diff.Retried = append(diff.Retried, spec.ID)
	case node.Spec != old.Spec || node.Done || (at < len(r.current.Headings) && heading != r.current.Headings[at]):
		diff.Changed = append(diff.Changed, spec.ID)
	}
	r.append(node, heading, spec.DependsOn)
	return nil
}

func (r *revision) append(node Node, heading Heading, dependsOn []string) {
	r.position[node.ID] = len(r.plan.Nodes)
	r.plan.Nodes, r.plan.Headings = append(r.plan.Nodes, node), append(r.plan.Headings, heading)
	r.dependsOn = append(r.dependsOn, dependsOn)
}

// keep carries a completed item over as it was.
func (r *revision) keep(at int, report bool) {
	node := r.goal.Items[at].Node
	var dependsOn []string
	for need := range node.Needs.All() {
		if r.goal.Items[need].Status == ItemCompleted {
			dependsOn = append(dependsOn, r.goal.Items[need].ID)
		}
	}
	heading := Heading{Title: node.ID}
	if at < len(r.current.Headings) {
		heading = r.current.Headings[at]
	}
	node.Needs = nil
	r.append(node, heading, dependsOn)
	if report {
		r.plan.Diff.Kept = append(r.plan.Diff.Kept, node.ID)
	}
}

func (r *revision) accountForOmitted() error {
	for at, old := range r.goal.Items {
		if _, listed := r.position[old.ID]; listed {
			continue
		}
		switch old.Status {
		case ItemCompleted:
			r.keep(at, true)
		case ItemActive:
			return r.goal.activeItemInTheWay(old, "dropped")
		default:
			r.plan.Diff.Removed = append(r.plan.Diff.Removed, old.ID)
		}
	}
	switch count := len(r.plan.Nodes); {
	case count == 0:
		return Refuse(InvalidArguments, "work_items is empty").Try("Give at least one item, or cancel the run with record_work_event.")
	case count > MaxWorkItems:
		return TooManyItems(count)
	}
	return nil
}

func (g *Goal) activeItemInTheWay(item Item, what string) error {
	return Refuse(TransitionNotAllowed, "work item %s is being worked on%s, so it cannot be %s", item.ID, item.Holder.phrase(), what).
		Try(`Keep it in work_items as it is, or end it first: record_work_event {"workflow_run_id": %q, "observation": {"work_item_id": %q, "transition": "fail"}}`, g.Run.ID, item.ID)
}

func (r *revision) link() error {
	for i, dependsOn := range r.dependsOn {
		node := &r.plan.Nodes[i]
		for _, id := range dependsOn {
			need, known := r.position[id]
			if !known {
				return Refuse(InvalidArguments, "work item %s depends on unknown id %q", node.ID, Clip(id, 80)).
					Try("Add that item to work_items, or remove it from depends_on.")
			}
			node.Needs = node.Needs.With(need)
		}
	}
	return nil
}

// rank sets each node's Rank. If the graph has a cycle it returns that instead, as IDs that each depend on the next.
func rank(nodes []Node) []string {
	const onPath, finished = 1, 2
	state := make([]byte, len(nodes))
	var trail, order, cycle []int
	var visit func(i int)
	visit = func(i int) {
		state[i], trail = onPath, append(trail, i)
		for need := range nodes[i].Needs.All() {
			switch {
			case cycle != nil:
			case state[need] == onPath:
				cycle = append(slices.Clone(trail[slices.Index(trail, need):]), need)
			case state[need] != finished:
				visit(need)
			}
		}
		state[i], trail, order = finished, trail[:len(trail)-1], append(order, i)
	}
	for i := range nodes {
		nodes[i].Rank = 1
		if state[i] == 0 {
			visit(i)
		}
	}
	if cycle != nil {
		ids := make([]string, len(cycle))
		for i, at := range cycle {
			ids[i] = nodes[at].ID
		}
		return ids
	}
	for _, i := range slices.Backward(order) {
		for need := range nodes[i].Needs.All() {
			nodes[need].Rank = max(nodes[need].Rank, nodes[i].Rank+1)
		}
	}
	return nil
}
