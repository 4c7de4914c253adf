package layout

import (
	"fmt"
	"image"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var testBox = Size{Width: 156, Height: 24}

// randomGraph gives each node up to fanIn needs among the reach nodes before it, and then shuffles the nodes.
func randomGraph(seed uint64, size, fanIn, reach int) [][]int {
	random := rand.New(rand.NewPCG(seed, 0))
	names, needs := random.Perm(size), make([][]int, size)
	for i := 1; i < size; i++ {
		for range random.IntN(fanIn + 1) {
			needs[names[i]] = append(needs[names[i]], names[i-1-random.IntN(min(i, reach))])
		}
	}
	return needs
}

func reachable(needs [][]int, from int) []bool {
	seen := make([]bool, len(needs))
	for open := slices.Clone(needs[from]); len(open) > 0; open = open[1:] {
		if !seen[open[0]] {
			seen[open[0]], open = true, append(open, needs[open[0]]...)
		}
	}
	return seen
}

// corners are a path's points. Each curve stays within the rectangles that its neighbouring points span.
func corners(path string) []image.Point {
	var points []image.Point
	for pair := range slices.Chunk(strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune("MCL ", r) }), 2) {
		x, _ := strconv.Atoi(pair[0])
		y, _ := strconv.Atoi(pair[1])
		points = append(points, image.Pt(x, y))
	}
	return points
}

func TestAPictureSaysWhatTheGraphSays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		needs := randomGraph(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(0, 120).Draw(t, "size"), rapid.IntRange(0, 4).Draw(t, "fanIn"), rapid.IntRange(1, 120).Draw(t, "reach"))
		picture := Draw(needs, testBox)

		var boxes []image.Rectangle
		for _, at := range picture.Boxes {
			box := image.Rect(at.X, at.Y, at.X+testBox.Width, at.Y+testBox.Height)
			if !box.In(image.Rect(0, 0, picture.Width, picture.Height)) || slices.ContainsFunc(boxes, box.Overlaps) {
				t.Fatalf("box %v is outside the picture or on another", box)
			}
			boxes = append(boxes, box)
		}

		drawn := make([][]int, len(needs))
		for _, line := range picture.Lines {
			drawn[line.To] = append(drawn[line.To], line.From)
			points, from, to := corners(line.Path), boxes[line.From], boxes[line.To]
			if !points[0].In(from.Inset(-1)) || !points[len(points)-1].In(to.Inset(-1)) {
				t.Fatalf("%v does not join %v to %v", line, from, to)
			}
			if (picture.Downward && from.Max.Y >= to.Min.Y) || (!picture.Downward && from.Max.X >= to.Min.X) {
				t.Fatalf("%v runs backwards", line)
			}
			for i := range points[1:] {
				stretch := image.Rectangle{points[i], points[i+1]}.Canon().Inset(-1)
				if slices.ContainsFunc(boxes, func(box image.Rectangle) bool { return box.Inset(1).Overlaps(stretch) }) {
					t.Fatalf("%v crosses a box", line)
				}
			}
		}
		for node := range needs {
			if !slices.Equal(reachable(needs, node), reachable(drawn, node)) {
				t.Fatalf("node %d seems to need other nodes than it does", node)
			}
		}
	})
}

func shaped(size int, needsOf func(node int) []int) [][]int {
	needs := make([][]int, size)
	for node := 1; node < size; node++ {
		needs[node] = needsOf(node)
	}
	return needs
}

func below(n int) []int {
	nodes := make([]int, n)
	for i := range nodes {
		nodes[i] = i
	}
	return nodes
}

// halves is the densest graph that has no implied edge.
func halves(size int) [][]int {
	first := below(size / 2)
	return shaped(size, func(node int) []int { return first[:node/len(first)*len(first)] })
}

func TestTwoHundredItemsScrollOneWayAtMost(t *testing.T) {
	for name, needs := range map[string][][]int{
		"none":     shaped(200, func(int) []int { return nil }),
		"chain":    shaped(200, func(node int) []int { return []int{node - 1} }),
		"complete": shaped(200, below),
		"fan":      shaped(200, func(int) []int { return []int{0} }),
		"tree":     shaped(200, func(node int) []int { return []int{(node - 1) / 2} }),
	} {
		if picture := Draw(needs, testBox); picture.Omitted > 0 || (picture.Width > 1280 && picture.Height > 1000) {
			t.Errorf("%s: %v, with %d lines left out", name, picture.Size, picture.Omitted)
		}
	}
}

func TestTheDensestGraphIsBoundedAndSaysSo(t *testing.T) {
	picture := Draw(halves(2000), testBox)
	if len(picture.Lines) > maxSegments || len(picture.Lines)+picture.Omitted != 1000*1000 {
		t.Errorf("%d lines drawn and %d left out", len(picture.Lines), picture.Omitted)
	}
}

func BenchmarkDraw(b *testing.B) {
	for _, size := range []int{200, 2000} {
		for _, shape := range []struct {
			name  string
			needs [][]int
		}{{"random", randomGraph(1, size, 3, 60)}, {"densest", halves(size)}} {
			b.Run(fmt.Sprint(shape.name, "=", size), func(b *testing.B) {
				for b.Loop() {
					Draw(shape.needs, testBox)
				}
			})
		}
	}
}
