// Package layout arranges a dependency graph in layers, so that no line crosses a box.
package layout

import (
	"math"
	"slices"
	"strconv"
)

const (
	margin = 16
	// pageWidth is what a picture may take before it needs scrolling sideways.
	pageWidth = 1240
	boxGap    = 8
	trackSize = 5
	// The room between two layers, in which lines bend.
	sidewaysGap = 52
	downwardGap = 30
	// looseGap parts the unconnected boxes from the rest, and holds their caption.
	looseGap = 44
)

// Size is a width and a height in pixels.
type Size struct{ Width, Height int }

// Point is the top left corner of a box.
type Point struct{ X, Y int }

// Line joins a box to one that needs it. Path is SVG path data.
type Line struct {
	From, To int
	Path     string
}

// Picture is a graph as it is drawn.
type Picture struct {
	Size
	Boxes []Point
	Lines []Line
	// Downward says that layers run from top to bottom, and not from left to right.
	Downward bool
	// Omitted counts the lines that were left out of a very dense graph. Lines that others imply do not count.
	Omitted int
	// LooseTop is where the unconnected boxes begin. It is 0 unless there are both kinds.
	LooseTop int
}

// Draw lays out an acyclic graph in which node i needs the nodes needs[i].
func Draw(needs [][]int, box Size) Picture {
	g := newGraph(needs)
	picture := Picture{Boxes: make([]Point, len(needs))}
	if len(g.connected) > 0 {
		picture.drawConnected(g, box)
	}
	picture.drawLoose(g.loose, box)
	return picture
}

func (p *Picture) drawConnected(g graph, box Size) {
	depth, counts := g.layers()
	p.Downward = len(counts)*(box.Width+sidewaysGap)-sidewaysGap > pageWidth && slices.Max(counts)*(box.Width+boxGap) <= pageWidth
	along, across, gap := box.Width, box.Height, sidewaysGap
	if p.Downward {
		along, across, gap = box.Height, box.Width, downwardGap
	}

	yard := newYard(len(counts))
	boxes := make([]*slot, len(p.Boxes))
	for _, node := range g.connected {
		boxes[node] = yard.add(depth[node], float64(across+boxGap))
	}
	edges, omitted := g.drawable(depth)
	routes := make([][]*slot, len(edges))
	for i, e := range edges {
		routes[i] = yard.route(boxes[e.from], boxes[e.to], g.trackOf(e))
	}
	breadth := yard.arrange()

	start := func(s *slot) int { return margin + s.layer*(along+gap) }
	middle := func(s *slot) int { return margin + int(math.Round(s.centre)) - boxGap/2 }
	for _, node := range g.connected {
		p.Boxes[node] = p.point(start(boxes[node]), middle(boxes[node])-across/2)
	}
	for i, route := range routes {
		path := appendPoints(nil, 'M', p.point(start(route[0])+along, middle(route[0])))
		for step, s := range route[1:] {
			bend := start(s) - gap/2
			path = appendPoints(path, 'C', p.point(bend, middle(route[step])), p.point(bend, middle(s)), p.point(start(s), middle(s)))
			if step < len(route)-2 {
				path = appendPoints(path, 'L', p.point(start(s)+along, middle(s)))
			}
		}
		p.Lines = append(p.Lines, Line{edges[i].from, edges[i].to, string(path)})
	}
	corner := p.point(2*margin+len(counts)*(along+gap)-gap, 2*margin+int(breadth)-boxGap)
	p.Size, p.Omitted = Size{corner.X, corner.Y}, omitted
}

// point turns a distance along the layers and one across them into a position.
func (p *Picture) point(along, across int) Point {
	if p.Downward {
		return Point{across, along}
	}
	return Point{along, across}
}

func appendPoints(path []byte, command byte, points ...Point) []byte {
	for _, point := range points {
		path = strconv.AppendInt(append(path, command), int64(point.X), 10)
		path = strconv.AppendInt(append(path, ' '), int64(point.Y), 10)
		command = ' '
	}
	return path
}

// drawLoose sets the boxes without lines in rows below the rest.
func (p *Picture) drawLoose(nodes []int, box Size) {
	top := margin
	if p.Height > 0 && len(nodes) > 0 {
		top = p.Height - margin + looseGap
		p.LooseTop = top
	}
	columns := pageWidth / (box.Width + boxGap)
	for i, node := range nodes {
		at := Point{margin + i%columns*(box.Width+boxGap), top + i/columns*(box.Height+boxGap)}
		p.Boxes[node] = at
		p.Width, p.Height = max(p.Width, at.X+box.Width+margin), at.Y+box.Height+margin
	}
}
