package evaluation

import (
	"math"
	"slices"
)

// z95 is the number of standard deviations that hold 95% of a normal distribution.
const z95 = 1.96

// change takes the case as the unit, since repeats of one prompt are not independent.
// The interval is Bonett and Price's for paired proportions: a Wald interval after adding
// one case that got better and one that got worse, which keeps it honest on small suites.
func change(metric Metric, pairs []pair) Change {
	var n, before, after, squares float64
	for _, p := range pairs {
		if b, c := rateOf(metric, p.baseline), rateOf(metric, p.candidate); b.Measured > 0 && c.Measured > 0 {
			difference := c.Share() - b.Share()
			n, before, after, squares = n+1, before+b.Share(), after+c.Share(), squares+difference*difference
		}
	}
	if n == 0 {
		return Change{}
	}
	difference, centre := (after-before)/n, (after-before)/(n+2)
	margin := z95 * math.Sqrt(((squares+2)/(n+2)-centre*centre)/(n+2))
	return Change{int(n), round(before / n), round(after / n), round(difference), [2]float64{round(max(-1, centre-margin)), round(min(1, centre+margin))}}
}

// fellBeyondChance is the Cochran–Mantel–Haenszel test, with a stratum for each case. It asks only about
// this suite's prompts, so repeats add to its evidence, and it sees a steep fall on a suite too small for the interval.
func fellBeyondChance(metric Metric, pairs []pair) bool {
	var surplus, variance float64
	for _, p := range pairs {
		if b, c := rateOf(metric, p.baseline), rateOf(metric, p.candidate); b.Measured > 0 && c.Measured > 0 {
			n := float64(b.Measured + c.Measured)
			pooled := float64(b.Right+c.Right) / n
			surplus += float64(c.Right) - float64(c.Measured)*pooled
			variance += float64(b.Measured*c.Measured) * pooled * (1 - pooled) / (n - 1)
		}
	}
	return surplus < -z95*math.Sqrt(variance)
}

// regressed is true of a fall that chance does not explain. Every part of a pass counts, since cases that
// already failed would hide one. The built-in router has no chance in it, so outright flips count too.
func (c *Comparison) regressed(pairs []pair) bool {
	outright := func(flips []Flip) int {
		return len(slices.DeleteFunc(slices.Clone(flips), func(f Flip) bool { return f.size() < 1 }))
	}
	if c.Metrics[Pass].Difference < 0 && outright(c.Broken) > outright(c.Fixed) {
		return true
	}
	return slices.ContainsFunc(Metrics, func(metric Metric) bool {
		return metric != HitAt1 && metric != HitAt3 && (c.Metrics[metric].Interval[1] < 0 || fellBeyondChance(metric, pairs))
	})
}
