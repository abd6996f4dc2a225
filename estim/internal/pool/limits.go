package pool

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/forkgap/forkgap/bootstrap"
	"github.com/forkgap/forkgap/internal/exact"
)

// Limit returns the expanded percentile limit with confidence p that the true
// mean is below it. Like the other limits, it is NaN if the mean was not
// resampled.
func (m *Mean) Limit(p float64) float64 {
	if m.Dist == nil {
		return math.NaN()
	}
	return m.Dist.Limit(p, bootstrap.Expanded)
}

// SkewedUpper returns an upper limit for a mean that a few clusters may carry.
//
// A sample that happens to hold few such clusters has both a low mean and a low
// spread, so percentiles fall short. The limit is therefore no lower than
// Student's with the skewness term of its Edgeworth expansion (Johnson, 1978),
// plus half a typical cluster for continuity. For a count of rare events that is
// close to the exact limit, and for symmetric data it changes nothing.
func (m *Mean) SkewedUpper(tail float64) float64 {
	limit := m.Limit(1 - tail)
	if m.Dist == nil || m.Dist.Skewness() <= 0 {
		return limit
	}
	t := exact.Student(1-tail, m.Dist.DF)
	return max(limit, m.Value+m.Dist.StdErr*(t+m.Dist.Skewness()*((2*t*t+1)/6+0.5)))
}

// GuardedLower returns a lower limit for a mean of differences between rates.
// With very few clusters, or none that differs from the rest, their spread says
// too little, and it allows for unseen ones that lose everything.
func (m *Mean) GuardedLower(tail float64) float64 {
	limit := m.Limit(tail)
	if m.Dist == nil || m.Dist.StdErr > 0 && m.Tasks >= fewChanges {
		return limit
	}
	unseen := exact.Upper(0, 1/m.Heaviest, tail)
	return min(limit, (1-unseen)*m.Value-unseen)
}

// Rate returns a mean of values from 0 to 1, and limits around it that each have the
// given tail probability. Adaptive weights can carry it past 0 or 1, so it is clipped.
//
// Resamples say little near 0 and 1, so the limits are widened to those of
// Korn and Graubard (1998): Clopper-Pearson at the number of independent trials
// that would give the same standard error. They are also no tighter than seeing
// no event in the given number of clusters allows.
func (m *Mean) Rate(tail, clusters float64) (rate, lower, upper float64) {
	p, trials := max(0, min(m.Value, 1)), clusters
	if m.Dist == nil {
		return p, math.NaN(), math.NaN()
	}
	if se := m.Dist.StdErr; se > 0 && 0 < p && p < 1 {
		trials = min(p*(1-p)/(se*se), 1e7) // Beta quantiles lose accuracy beyond.
	}
	unseen := exact.Upper(0, clusters, tail)
	lower = min(m.Limit(tail), exact.Lower(p*trials, trials, tail), 1-unseen)
	upper = max(m.Limit(1-tail), exact.Upper(p*trials, trials, tail), unseen)
	return p, max(min(lower, p), 0), min(max(upper, p), 1)
}

// fewChanges is the number of clusters with a difference below which resamples
// are too coarse to trust.
const fewChanges = 10

// coarse reports whether a difference is like a count of few events: few
// clusters differ, and the rest do not or all are of one size.
func (m *Mean) coarse() bool {
	parts, even := m.changes()
	return len(parts) < fewChanges && (even || len(parts) < m.Tasks)
}

// changes returns the parts of a difference that are not zero, and whether they
// are all of one size.
func (m *Mean) changes() (parts []float64, even bool) {
	parts = slices.DeleteFunc(slices.Clone(m.Parts), func(part float64) bool { return !differs(part) })
	return parts, !slices.ContainsFunc(parts, func(part float64) bool { return differs(math.Abs(part) - math.Abs(parts[0])) })
}

// DifferenceLimits returns limits for a difference of two rates. If it is
// coarse, or the same in every cluster, the limits are widened to those
// of Bonett and Price (2012), which add one cluster that gains everything and
// one that loses everything.
func (m *Mean) DifferenceLimits(tail, clusters float64) (lower, upper float64) {
	lower, upper = m.Limit(tail), m.Limit(1-tail)
	if m.Dist != nil && (m.Dist.StdErr == 0 || m.coarse()) {
		n, se := clusters, m.Dist.StdErr
		centre := m.Value * n / (n + 2)
		squares := se*se*n*(n-1) + n*m.Value*m.Value + 2 - (n+2)*centre*centre
		margin := distuv.UnitNormal.Quantile(1-tail) * math.Sqrt(squares) / (n + 2)
		lower, upper = min(lower, centre-margin), max(upper, centre+margin)
	}
	return max(lower, -1), min(upper, 1)
}

// differs reports whether a cluster's part of a difference is more than rounding.
func differs(part float64) bool { return math.Abs(part) > 1e-14 }
