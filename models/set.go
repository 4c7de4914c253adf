package models

import (
	"iter"
	"math/bits"
)

// Set is a set of positions in a plan. As bits, even the densest graph of
// MaxWorkItems items stays well inside a Temporal payload.
type Set []byte

// With is the set with position i added. It may change s.
func (s Set) With(i int) Set {
	for len(s) <= i/8 {
		s = append(s, 0)
	}
	s[i/8] |= 1 << (i % 8)
	return s
}

// Within reports whether every position of s is in other.
func (s Set) Within(other Set) bool {
	for i, b := range s {
		if b != 0 && (i >= len(other) || b&^other[i] != 0) {
			return false
		}
	}
	return true
}

// All yields the positions in order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, b := range s {
			for ; b != 0; b &= b - 1 {
				if !yield(8*i + bits.TrailingZeros8(b)) {
					return
				}
			}
		}
	}
}
