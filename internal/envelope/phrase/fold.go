package phrase

import (
	_ "embed"
	"sort"
)

// simplifiedPairs holds each Traditional character with its Simplified form and
// one separator, sorted, so that it is searched where it lies and costs nothing to load.
//
//go:embed simplified.txt
var simplifiedPairs string

const (
	hanBytes  = 3
	pairBytes = 2*hanBytes + 1
)

func isHan(r rune) bool { return r >= 0x4e00 && r <= 0x9fff }

// simplify returns the Simplified form of one Han character.
func simplify(char string) string {
	i, found := sort.Find(len(simplifiedPairs)/pairBytes, func(i int) int {
		switch traditional := simplifiedPairs[i*pairBytes:][:hanBytes]; {
		case char < traditional:
			return -1
		case char > traditional:
			return 1
		}
		return 0
	})
	if !found {
		return char
	}
	return simplifiedPairs[i*pairBytes+hanBytes:][:hanBytes]
}
