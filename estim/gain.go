package estim

import (
	"maps"
	"math"
	"slices"

	"github.com/forkgap/forkgap/estim/internal/pool"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/exact"
)

// gain sets what a chooser earned at each point against the fixed ranking.
func (g *Gauge) gain(opt ScoreOptions) (Interval, error) {
	earned, err := g.earned(opt.Choose)
	if err != nil {
		return noInterval, err
	}
	base, err := g.earned(opt.Fixed)
	if err != nil {
		return noInterval, err
	}
	limits, err := g.s.gainLimits(g.s.kept(opt.Keep), opt.Cluster, minus(earned, base), minus(earned, g.own))
	if err != nil {
		return noInterval, err
	}
	overHeld, overOwn := limits[0], limits[1]
	overHeld.Lower = min(overHeld.Lower, overOwn.Lower)
	return overHeld, nil
}

// safeGain is gain, with limits that allow for the missing outcomes.
func (g *Gauge) safeGain(opt ScoreOptions) (Interval, error) {
	iv, err := g.gain(opt)
	switch {
	case err != nil || g.doubts == nil || g.doubts.fillings == nil:
		return iv, err
	case g.success == nil:
		return g.widenGain(iv, opt)
	}

	// A lost rollout can move a net value by its outcome, and by the price of a side effect.
	seen, err := g.success.gain(opt)
	if err != nil {
		return iv, err
	}
	wide, err := g.success.widenGain(seen, opt)
	reach := Number(1 + g.s.opt.Mu*indicator(g.s.SideEffects))
	iv.Lower, iv.Upper = iv.Lower+reach*(wide.Lower-seen.Lower), iv.Upper+reach*(wide.Upper-seen.Upper)
	return iv, err
}

// gainLimits returns an interval for the mean of each of some differences by point.
func (s *sample) gainLimits(group *pool.Group, cluster func(*outcome.Point) string, differences ...[]float64) ([]Interval, error) {
	means := make([]*pool.Mean, len(differences))
	for n, x := range differences {
		means[n] = group.Mean(x)
	}
	if err := s.resample(group, means...); err != nil {
		return nil, err
	}
	tail, intervals := s.opt.gapTail(), make([]Interval, len(means))
	for n, m := range means {
		lower, upper := m.DifferenceLimits(tail, 1/m.Heaviest)
		lower, upper = min(lower, m.GuardedLower(tail)), max(upper, m.SkewedUpper(tail))
		if cluster != nil {
			margin := s.clusterMargin(group, differences[n], cluster)
			lower, upper = min(lower, m.Value-margin), max(upper, m.Value+margin)
		}
		intervals[n] = newInterval(tidy(m.Value), tidy(max(lower, -s.ceiling)), tidy(min(upper, s.ceiling)))
	}
	return intervals, nil
}

// clusterMargin returns half the width of Student's interval for the mean of x,
// with the standard error of leaving out one cluster at a time. Clusters of
// unequal weight count as fewer. With one cluster it is NaN.
func (s *sample) clusterMargin(group *pool.Group, x []float64, cluster func(*outcome.Point) string) float64 {
	type cell struct{ stratum, task int32 }
	points, tasks := map[cell]float64{}, map[int32]float64{}
	group.Each(func(i int) {
		m := s.members[i]
		if points[cell{m.Stratum, m.Task}]++; points[cell{m.Stratum, m.Task}] == 1 {
			tasks[m.Stratum]++
		}
	})
	mean, weights, deviations := group.Average(x), map[string]float64{}, map[string]float64{}
	group.Each(func(i int) {
		m, name := s.members[i], cluster(s.points[i].Point)
		w := 1 / (points[cell{m.Stratum, m.Task}] * tasks[m.Stratum] * float64(len(tasks)))
		weights[name] += w
		deviations[name] += w * (x[i] - mean)
	})
	if len(weights) < 2 {
		return math.NaN()
	}
	var variance, squares float64
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		w := weights[name]
		shift := deviations[name] / (1 - w)
		variance, squares = variance+shift*shift, squares+w*w
	}
	n := float64(len(weights))
	return exact.Student(1-s.opt.gapTail(), max(1/squares-1, 1)) * math.Sqrt(variance*(n-1)/n)
}
