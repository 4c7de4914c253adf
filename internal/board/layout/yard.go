package layout

import (
	"cmp"
	"slices"
)

const sweeps = 6

// slot is the room that a box, or a track on its way past, takes in a layer.
type slot struct {
	layer         int
	size          float64
	centre, wants float64
	before, after []*slot
}

type trackAt struct {
	track
	layer int
}

// yard orders and spaces the slots of each layer.
type yard struct {
	layers  [][]*slot
	lengths []float64
	tracks  map[trackAt]*slot
}

func newYard(layers int) *yard {
	return &yard{layers: make([][]*slot, layers), lengths: make([]float64, layers), tracks: map[trackAt]*slot{}}
}

func (y *yard) add(layer int, size float64) *slot {
	s := &slot{layer: layer, size: size, centre: y.lengths[layer] + size/2}
	y.layers[layer] = append(y.layers[layer], s)
	y.lengths[layer] += size
	return s
}

// route leads an edge along its track, through one slot in each layer.
func (y *yard) route(from, to *slot, along track) []*slot {
	route := []*slot{from}
	for layer := from.layer + 1; layer < to.layer; layer++ {
		at := trackAt{along, layer}
		if y.tracks[at] == nil {
			y.tracks[at] = y.add(layer, trackSize)
		}
		route = append(route, y.tracks[at])
	}
	route = append(route, to)
	for i, s := range route[1:] {
		route[i].after, s.before = append(route[i].after, s), append(s.before, route[i])
	}
	return route
}

// arrange moves each slot towards its neighbours, sweeping to and fro, and returns the breadth of the whole.
func (y *yard) arrange() float64 {
	breadth := slices.Max(y.lengths)
	for _, s := range y.layers[0] {
		s.centre += (breadth - y.lengths[0]) / 2
	}
	forward := func() {
		for _, layer := range y.layers[1:] {
			settle(layer, breadth, func(s *slot) []*slot { return s.before })
		}
	}
	for range sweeps {
		forward()
		for _, layer := range slices.Backward(y.layers) {
			settle(layer, breadth, func(s *slot) []*slot { return s.after })
		}
	}
	forward()
	return breadth
}

// settle puts a layer's slots as near to the mean of their neighbours as they can be without overlapping.
func settle(layer []*slot, breadth float64, neighbours func(*slot) []*slot) {
	length := 0.0
	for _, s := range layer {
		length += s.size
		s.wants = s.centre
		if others := neighbours(s); len(others) > 0 {
			s.wants = 0
			for _, other := range others {
				s.wants += other.centre
			}
			s.wants /= float64(len(others))
		}
	}
	slices.SortStableFunc(layer, func(a, b *slot) int { return cmp.Compare(a.wants, b.wants) })

	// Packed tightly, each slot would like some shift. Neighbours whose shifts collide move as one block, by their mean.
	type block struct{ shifts, count float64 }
	var blocks []block
	packed := 0.0
	for _, s := range layer {
		s.centre, packed = packed+s.size/2, packed+s.size
		b := block{s.wants - s.centre, 1}
		for n := len(blocks) - 1; n >= 0 && blocks[n].shifts/blocks[n].count > b.shifts/b.count; n-- {
			b, blocks = block{b.shifts + blocks[n].shifts, b.count + blocks[n].count}, blocks[:n]
		}
		blocks = append(blocks, b)
	}
	for _, b := range blocks {
		for _, s := range layer[:int(b.count)] {
			s.centre += min(max(b.shifts/b.count, 0), breadth-length)
		}
		layer = layer[int(b.count):]
	}
}
