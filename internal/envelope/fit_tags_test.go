package envelope

import (
	"math"
	"slices"
)

// A reading is a set of ways to tag the clauses, as a machine whose states each know the latest step.
type reading struct {
	last []int
	// next is the state after a step, or -1 if the reading has no such step there.
	next func(state, tag int) int
	// The states from this one on may end the request.
	firstEnd int
}

var (
	everyTag   = []int{0, 1, 2, 3, 4, 5, 6, 7, 8}
	anyReading = reading{last: everyTag, next: func(_, tag int) int { return tag }}
	oneStage   = reading{last: everyTag, next: func(state, tag int) int {
		if state != noStep && state != tag {
			return -1
		}
		return tag
	}}
)

// inOrder is the readings that give exactly these tags. The labels do not say which clause gives which.
func inOrder(written []int) reading {
	last := append([]int{noStep}, written...)
	return reading{last: last, firstEnd: len(written), next: func(state, tag int) int {
		if at := slices.Index(last[state:min(state+2, len(last))], tag); at >= 0 {
			return state + at
		}
		return -1
	}}
}

// table holds a number for each latest step and each tag of one clause.
type table [tags][tags]float64

// learnTags moves the weights from all readings of the clauses towards the right ones.
func (f *fitter) learnTags(s *sample) {
	shown, strengths := make([][]*parameter, len(s.clauses)), make([]table, len(s.clauses))
	for i, c := range s.clauses {
		shown[i] = f.shown(c.own)
		own := total(shown[i])
		for last := range tags {
			turn := total(c.turns[last])
			for tag, allowed := range c.allowed {
				if allowed {
					strengths[i][last][tag] = math.Exp(own[tag] + turn[tag] - own[noStep] - turn[noStep])
				}
			}
		}
	}
	right := oneStage
	if len(s.written) > 0 {
		right = inOrder(s.written)
	} else if s.givesOrders {
		right.firstEnd = 1
	}
	wanted, expected := right.shares(strengths), anyReading.shares(strengths)
	for i := range wanted {
		var own odds
		for last := range tags {
			var turn odds
			for tag := 1; tag < tags; tag++ {
				turn[tag] = wanted[i][last][tag] - expected[i][last][tag]
				turn[noStep] -= turn[tag]
			}
			for tag := range tags {
				own[tag] += turn[tag]
			}
			nudge(s.clauses[i].turns[last], &turn)
		}
		nudge(shown[i], &own)
	}
}

// shares is how likely each tag of each clause is within a reading (forward-backward), or nil if the clauses allow no such reading.
func (r reading) shares(strengths []table) []table {
	n := len(strengths)
	forward, backward := make([][tags + 1]float64, n+1), make([][tags + 1]float64, n+1)
	moves := func(i int, visit func(from, to, tag int, strength float64)) {
		for from, last := range r.last {
			visit(from, from, noStep, strengths[i][last][noStep])
			for tag := 1; tag < tags; tag++ {
				if to := r.next(from, tag); to >= 0 {
					visit(from, to, tag, strengths[i][last][tag])
				}
			}
		}
	}
	forward[0][0] = 1
	for state := r.firstEnd; state < len(r.last); state++ {
		backward[n][state] = 1
	}
	for i := range n {
		moves(i, func(from, to, _ int, strength float64) { forward[i+1][to] += forward[i][from] * strength })
		moves(n-1-i, func(from, to, _ int, strength float64) { backward[n-1-i][from] += backward[n-i][to] * strength })
	}
	if backward[0][0] == 0 {
		return nil
	}
	shares := make([]table, n)
	for i := range n {
		moves(i, func(from, to, tag int, strength float64) {
			shares[i][r.last[from]][tag] += forward[i][from] * strength * backward[i+1][to] / backward[0][0]
		})
	}
	return shares
}
