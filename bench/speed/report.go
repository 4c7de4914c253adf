package main

import (
	"fmt"
	"slices"
	"time"
)

// trial does something once and returns the part of the time that counts.
type trial func() time.Duration

func timed(f func()) time.Duration {
	began := time.Now()
	f()
	return time.Since(began)
}

// interleave runs the trials in turn, so that the machine's moods fall on all alike, and returns their medians.
// A first round warms them up and is not counted.
func interleave(rounds int, trials ...trial) []time.Duration {
	samples := make([][]time.Duration, len(trials))
	for round := range rounds + 1 {
		for turn := range trials {
			i := (turn + round) % len(trials)
			samples[i] = append(samples[i], trials[i]())
		}
	}
	medians := make([]time.Duration, len(trials))
	for i, taken := range samples {
		medians[i] = slices.Sorted(slices.Values(taken[1:]))[rounds/2]
	}
	return medians
}

// target bounds a figure. The zero target only reports it.
type target struct {
	text  string
	holds func(float64) bool
}

func atMost(limit float64) target {
	return target{fmt.Sprint("at most ", limit), func(figure float64) bool { return figure <= limit }}
}

func under(limit float64) target {
	return target{fmt.Sprint("under ", limit), func(figure float64) bool { return figure < limit }}
}

func atLeast(limit float64) target {
	return target{fmt.Sprint("at least ", limit), func(figure float64) bool { return figure >= limit }}
}

// report prints rows as they come, and counts the verdicts.
type report struct{ met, missed int }

func (r *report) row(measure, detail string, figure float64, unit string, t target) {
	verdict := ""
	switch {
	case t.holds == nil:
	case t.holds(figure):
		verdict = fmt.Sprintf("  %-13s met", t.text)
		r.met++
	default:
		verdict = fmt.Sprintf("  %-13s MISSED", t.text)
		r.missed++
	}
	fmt.Printf("  %-52s %24s %8.2f %-2s%s\n", measure, detail, figure, unit, verdict)
}

func (r *report) ratio(measure string, ours, theirs time.Duration, t target) {
	r.row(measure, fmt.Sprintf("%.1f / %.1f ms", ours.Seconds()*1000, theirs.Seconds()*1000), float64(ours)/float64(theirs), "x", t)
}
