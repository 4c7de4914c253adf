package board

import (
	"cmp"
	"slices"

	"golang.org/x/text/width"

	"github.com/signalbox-mcp/signalbox/internal/board/layout"
	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	// roomyItems is the most items that get boxes of two lines.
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
	g := &goalView{Box: layout.Size{Width: 196, Height: 46}, Compact: len(record.Items) > roomyItems}
	if g.Compact {
		g.Box = layout.Size{Width: 156, Height: 24}
	}
	needs := positionsNeeded(record.Items)
	g.Picture = layout.Draw(needs, g.Box)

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
		view.label(g.Compact)
		g.Items, byState[view.State] = append(g.Items, view), append(byState[view.State], view)
		if record.Item != nil && record.Item.ID == item.ID {
			g.Selected = view
		}
	}
	g.Entry = g.Selected
	for _, s := range []state{needsYou, failed, lapsed, working, ready, waitingForOthers, notDone, done, skipped} {
		if items := byState[s]; len(items) > 0 {
			g.Legend, g.Entry = append(g.Legend, stateCount{s, len(items)}), cmp.Or(g.Entry, items[0])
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

// label cuts the item's words to its box, since SVG cannot.
func (v *itemView) label(compact bool) {
	if !compact {
		v.Label, _ = fit(v.ID, 21)
		v.Caption, _ = fit(v.Title, 29)
		return
	}
	var left int
	if v.Label, left = fit(v.ID, 19); left > 6 {
		v.Caption, _ = fit(v.Title, left)
	}
}

// fit shortens text to a number of narrow characters, and says how many are left.
func fit(text string, room int) (string, int) {
	lastFit := 0
	for at, r := range text {
		if room > 0 {
			lastFit = at
		}
		room--
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			room--
		}
		if room < 0 {
			return text[:lastFit] + "…", 0
		}
	}
	return text, room
}
