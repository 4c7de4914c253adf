package models

import (
	"slices"
	"time"
)

// ItemStatus is where a goal's item stands.
type ItemStatus string

// The item statuses. Ready is only shown: it is a pending item whose dependencies are complete.
const (
	ItemPending   ItemStatus = "pending"
	ItemReady     ItemStatus = "ready"
	ItemActive    ItemStatus = "active"
	ItemCompleted ItemStatus = "completed"
	ItemFailed    ItemStatus = "failed"
)

// What stands for evidence on an item that passed no gate.
const (
	SkippedEvidence EvidenceClass = "skipped"
	TickedEvidence  EvidenceClass = "marked-done"
)

// Holder is who has claimed an item.
type Holder struct {
	// Claimant is empty for an item that was taken up as an offer.
	Claimant string `json:"claimant,omitempty"`
	Machine  string `json:"machine,omitempty"`
	Window   string `json:"window,omitempty"`
}

func (h Holder) phrase() string {
	if h.Claimant == "" {
		return ""
	}
	return " by " + h.Claimant
}

// ItemState is an item's progress. It is also the item's projection.
type ItemState struct {
	Status ItemStatus `json:"status"`
	// Attempts counts the claims so far; the latest is the one that counts.
	Attempts int    `json:"attempts,omitempty"`
	Holder   Holder `json:"holder,omitzero"`
	// WorkflowID names the live child.
	WorkflowID string    `json:"workflow_id,omitempty"`
	LeaseUntil time.Time `json:"lease_until,omitzero"`
	// Lapsed is set once the lease has run out. The item stays active, so that a
	// late gate still counts and nothing else enters its write scopes, but anyone may claim it.
	Lapsed bool `json:"lapsed,omitempty"`
	// TakenFrom is the claimant who lost the item and has claimed nothing since.
	TakenFrom string        `json:"taken_from,omitempty"`
	Evidence  EvidenceClass `json:"evidence,omitempty"`
	Failure   string        `json:"failure,omitempty"`
}

// Item is a node of the graph with its progress.
type Item struct {
	Node
	ItemState
}

// ItemReport tells a goal how an attempt ended.
type ItemReport struct {
	Attempt   Attempt       `json:"attempt"`
	Completed bool          `json:"completed"`
	Evidence  EvidenceClass `json:"evidence,omitempty"`
	Failure   string        `json:"failure,omitempty"`
	Used      []string      `json:"used_skill_ids,omitempty"`
}

// Revision points at a stored plan.
type Revision struct {
	Call
	Number int       `json:"number"`
	Plan   string    `json:"plan"`
	At     time.Time `json:"at"`
}

// GoalHead is a goal without its items.
type GoalHead struct {
	Run       Run           `json:"run"`
	Status    RunStatus     `json:"run_status"`
	Reason    string        `json:"reason,omitempty"`
	Lease     time.Duration `json:"lease"`
	Revisions []Revision    `json:"revisions,omitempty"`
	// Owed are the skills of an `all` lock that have not had a phase yet.
	Owed    []string        `json:"owed_skill_ids,omitempty"`
	Refused []RefusedSignal `json:"refused_signals,omitempty"`
	Origin
	UpdatedAt time.Time `json:"updated_at"`
}

// Revision is the goal's current revision: the zero value until it has a graph.
func (g *GoalHead) Revision() Revision {
	if len(g.Revisions) == 0 {
		return Revision{}
	}
	return g.Revisions[len(g.Revisions)-1]
}

// Goal is the whole state of a managed goal: the Goal workflow's input, what it carries and its explain query.
type Goal struct {
	GoalHead
	Items []Item `json:"items,omitempty"`
	// Retired keeps the attempt counts of removed items, so that an ID used again gets fresh phase IDs.
	Retired map[string]int `json:"retired,omitempty"`
	// Backup is the compressed text of the current plan if that is small, so that history can restore it.
	Backup []byte `json:"backup,omitempty"`

	positions map[string]int
	earmarks  []earmark
}

func (g *Goal) position(id string) (int, bool) {
	if g.positions == nil {
		g.positions = make(map[string]int, len(g.Items))
		for i := range g.Items {
			g.positions[g.Items[i].ID] = i
		}
	}
	i, ok := g.positions[id]
	return i, ok
}

// Item finds an item by ID.
func (g *Goal) Item(id string) *Item {
	if i, ok := g.position(id); ok {
		return &g.Items[i]
	}
	return nil
}

// MaxRevisions bounds how often a goal is steered.
const MaxRevisions = 1000

// Adopt makes the nodes of a plan from Revise the goal's graph.
func (g *Goal) Adopt(nodes []Node, revision Revision) {
	if g.Retired == nil {
		g.Retired = map[string]int{}
	}
	for _, old := range g.Items {
		if old.Attempts > 0 {
			g.Retired[old.ID] = old.Attempts
		}
	}
	items := make([]Item, len(nodes))
	for i, node := range nodes {
		state := ItemState{Status: ItemPending, Attempts: g.Retired[node.ID]}
		if old := g.Item(node.ID); old != nil && (old.Status == ItemCompleted || old.Status == ItemActive) {
			state = old.ItemState
		} else if node.Done {
			state.Status, state.Evidence = ItemCompleted, TickedEvidence
		}
		delete(g.Retired, node.ID)
		items[i] = Item{Node: node, ItemState: state}
	}
	revision.Number = g.Revision().Number + 1
	g.Items, g.positions, g.Revisions, g.UpdatedAt = items, nil, append(g.Revisions, revision), revision.At
	g.completeIfDone()
}

// Settle records how the current attempt at an item ended, and returns the item if that was news.
func (g *Goal) Settle(report ItemReport, now time.Time) *Item {
	item := g.Item(report.Attempt.ID)
	if g.Status != RunRunning || item == nil || item.Status != ItemActive || item.Attempts != report.Attempt.Number {
		return nil
	}
	item.ItemState = ItemState{
		Status: ItemFailed, Attempts: item.Attempts, Holder: Holder{Claimant: item.Holder.Claimant},
		TakenFrom: item.TakenFrom, Evidence: report.Evidence, Failure: report.Failure,
	}
	if report.Completed {
		item.Status, g.Owed = ItemCompleted, without(g.Owed, report.Used)
	}
	g.UpdatedAt = now
	g.completeIfDone()
	return item
}

func (g *Goal) completeIfDone() {
	if len(g.Owed) == 0 && !slices.ContainsFunc(g.Items, func(item Item) bool { return item.Status != ItemCompleted }) {
		g.Status = RunCompleted
	}
}

// Cancel ends the goal and every claim. It returns the items that were active, and the workflows to stop.
func (g *Goal) Cancel(reason string, now time.Time) (released []*Item, children []string) {
	g.Status, g.Reason, g.UpdatedAt = RunCancelled, reason, now
	for _, item := range g.schedule().active {
		released, children = append(released, item), append(children, item.WorkflowID)
		item.ItemState = ItemState{Status: ItemPending, Attempts: item.Attempts}
	}
	return released, children
}

// Refuse notes a signal that changed nothing.
func (g *Goal) Refuse(refused RefusedSignal) {
	g.Refused = appendKeeping(g.Refused, refused, keptRefusals)
}

// CheckOpen refuses any change to a goal that is over.
func (g *GoalHead) CheckOpen() error {
	if g.Status != RunRunning {
		return Refuse(TransitionNotAllowed, "goal %s is %s", g.Run.ID, g.Status).Try("The run is over; start another with plan_work.")
	}
	return nil
}
