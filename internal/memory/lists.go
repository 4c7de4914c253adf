package memory

import (
	"cmp"
	"maps"
	"slices"
)

// keep is the values that pass, in a new list that is never nil.
func keep[T any](values []T, passes func(T) bool) []T {
	kept := []T{}
	for _, value := range values {
		if passes(value) {
			kept = append(kept, value)
		}
	}
	return kept
}

func present(values ...string) []string {
	return keep(values, func(value string) bool { return value != "" })
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(value string) bool { return slices.Contains(b, value) })
}

// mostFirst is the keys by falling count, and by name among equals.
func mostFirst[T cmp.Ordered](counts map[T]int) []T {
	return slices.SortedFunc(maps.Keys(counts), func(a, b T) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func ratio(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }
