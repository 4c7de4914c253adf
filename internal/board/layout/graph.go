package layout

import (
	"cmp"
	"math"
	"math/big"
	"slices"
)

// maxSegments bounds the gaps between layers that all lines together cross, and so the size of the page.
const maxSegments = 20_000

type edge struct{ from, to int }

// graph is a dependency graph without the edges that other edges imply.
type graph struct {
	needs      [][]int
	dependents []int
	// connected lists each node that has an edge after those that it needs. loose lists the others.
	connected, loose []int
}

func newGraph(needs [][]int) graph {
	g := graph{needs: make([][]int, len(needs)), dependents: make([]int, len(needs))}
	var order []int
	// behind holds, as bits, all that a node needs, directly or not.
	behind := make([]*big.Int, len(needs))
	position := make([]int, len(needs))
	var visit func(node int)
	visit = func(node int) {
		if behind[node] != nil {
			return
		}
		all := new(big.Int)
		behind[node] = all
		for _, need := range needs[node] {
			visit(need)
		}
		latestFirst := slices.Clone(needs[node])
		slices.SortFunc(latestFirst, func(a, b int) int { return position[b] - position[a] })
		for _, need := range latestFirst {
			if all.Bit(need) == 0 {
				all.Or(all, behind[need]).SetBit(all, need, 1)
				g.needs[node] = append(g.needs[node], need)
				g.dependents[need]++
			}
		}
		position[node], order = len(order), append(order, node)
	}
	for node := range needs {
		visit(node)
	}
	for _, node := range order {
		if len(g.needs[node])+g.dependents[node] > 0 {
			g.connected = append(g.connected, node)
		} else {
			g.loose = append(g.loose, node)
		}
	}
	return g
}

// layers puts each node in the first layer after its needs that has room, and counts each layer's nodes.
func (g graph) layers() (depth, counts []int) {
	room := max(24, int(1.5*math.Sqrt(float64(len(g.connected)))))
	depth = make([]int, len(g.needs))
	for _, node := range g.connected {
		for _, need := range g.needs[node] {
			depth[node] = max(depth[node], depth[need]+1)
		}
		for depth[node] < len(counts) && counts[depth[node]] == room {
			depth[node]++
		}
		if depth[node] == len(counts) {
			counts = append(counts, 0)
		}
		counts[depth[node]]++
	}
	return depth, counts
}

// drawable is the edges that fit within maxSegments, shortest first.
func (g graph) drawable(depth []int) (edges []edge, omitted int) {
	bySpan := make([][]edge, slices.Max(depth)+1)
	for _, node := range g.connected {
		for _, need := range g.needs[node] {
			span := depth[node] - depth[need]
			bySpan[span] = append(bySpan[span], edge{need, node})
		}
	}
	left := maxSegments
	for span, group := range bySpan {
		fit := min(len(group), left/cmp.Or(span, 1))
		edges, omitted, left = append(edges, group[:fit]...), omitted+len(group)-fit, left-fit*span
	}
	return edges, omitted
}

// track is shared by long edges that all leave one node, or all enter one. It thus suggests no edge that is not there.
type track struct {
	node     int
	entering bool
}

func (g graph) trackOf(e edge) track {
	if len(g.needs[e.to]) > g.dependents[e.from] {
		return track{e.to, true}
	}
	return track{e.from, false}
}
