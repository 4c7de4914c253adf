package board

import (
	"cmp"
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/board/layout"
	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	// roomyItems is the most items that get roomy boxes in a picture that grows both ways.
	roomyItems = 60
	// shownRelated bounds each list of items beside the picture.
	shownRelated = 30
)

type goalView struct {
	layout.Picture
	Box     layout.Size
	Compact bool
	Items   []*itemView
	Legend  []stateCount
	// Now holds the items that wait for a person, have failed or are being worked on.
	Now related
	// Entry is the item at which the keyboard enters the picture.
	Entry, Selected *itemView
	Needs, NeededBy related
}

type itemView struct {
	router.ItemStatus
	layout.Point
	Index int
	State state
	Link  string
	// Label and Caption are as much of the ID and the title as the box holds.
	Label, Caption string
}

type stateCount struct {
	state
	Count int
	// Next is the first item in that state after the selected one, so that following it again and again visits them all.
	Next *itemView
}

// related is the start of a list of items.
type related struct {
	Items []*itemView
	More  int
}

func (r *related) add(item *itemView) {
	if len(r.Items) < shownRelated {
		r.Items = append(r.Items, item)
	} else {
		r.More++
	}
}

func viewGoal(record router.Record) *goalView {
	needs := positionsNeeded(record.Items)
	g := &goalView{Box: roomyBox, Picture: layout.Draw(needs, roomyBox)}
	if g.Compact = len(needs) > roomyItems && len(g.Lines) > 0 && !g.Downward; g.Compact {
		g.Box, g.Picture = compactBox, layout.Draw(needs, compactBox)
	}

	waiting := map[string]bool{}
	for _, wait := range record.Waits {
		waiting[itemOf(wait.PhaseID)] = true
	}
	byState := map[state][]*itemView{}
	for i, item := range record.Items {
		view := &itemView{
			ItemStatus: item, Point: g.Boxes[i], Index: i, Link: runAddress(record.Run.ID, item.ID),
			State: itemState(item, waiting[item.ID], record.Runs[0].RunStatus.Open()),
		}
		view.Label, view.Caption = boxWords(item.ID, item.Title, g.Compact)
		g.Items, byState[view.State] = append(g.Items, view), append(byState[view.State], view)
		if record.Item != nil && record.Item.ID == item.ID {
			g.Selected = view
		}
	}
	g.Entry = g.Selected
	for _, s := range []state{needsYou, failed, lapsed, working, ready, waitingForOthers, notDone, done, skipped} {
		if items := byState[s]; len(items) > 0 {
			next := slices.IndexFunc(items, func(item *itemView) bool { return g.Selected != nil && item.Index > g.Selected.Index })
			g.Legend, g.Entry = append(g.Legend, stateCount{s, len(items), items[max(next, 0)]}), cmp.Or(g.Entry, items[0])
		}
	}
	for _, item := range slices.Concat(byState[needsYou], byState[failed], byState[lapsed], byState[working]) {
		g.Now.add(item)
	}
	if g.Selected != nil {
		g.relate(needs)
	}
	return g
}

func (g *goalView) relate(needs [][]int) {
	for _, need := range needs[g.Selected.Index] {
		g.Needs.add(g.Items[need])
	}
	for i, item := range g.Items {
		if slices.Contains(needs[i], g.Selected.Index) {
			g.NeededBy.add(item)
		}
	}
}

func positionsNeeded(items []router.ItemStatus) [][]int {
	position := make(map[string]int, len(items))
	for i, item := range items {
		position[item.ID] = i
	}
	needs := make([][]int, len(items))
	for i, item := range items {
		needs[i] = make([]int, len(item.DependsOn))
		for j, id := range item.DependsOn {
			needs[i][j] = position[id]
		}
	}
	return needs
}

func itemOf(phaseID string) string {
	if attempt, inGoal := models.AttemptOf(phaseID); inGoal {
		return attempt.ID
	}
	return ""
}
