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
func (g *Gauge) gain(group *pool.Group, earned []float64, opt ScoreOptions) (Interval, error) {
	base, err := g.earned(opt.Fixed)
	if err != nil {
		return noInterval, err
	}
	tail := g.s.opt.gapTail()
	overHeld, overOwn := minus(earned, base), minus(earned, g.own)
	held, own := group.Mean(overHeld), group.Mean(overOwn)
	if err := g.s.resample(group, held, own); err != nil {
		return noInterval, err
	}

	limits := func(m *pool.Mean, x []float64) (lower, upper float64) {
		lower, upper = m.DifferenceLimits(tail, 1/m.Heaviest)
		lower, upper = min(lower, m.GuardedLower(tail)), max(upper, m.SkewedUpper(tail))
		if opt.Cluster != nil {
			margin := g.clusterMargin(group, x, opt.Cluster)
			lower, upper = min(lower, m.Value-margin), max(upper, m.Value+margin)
		}
		return max(lower, -g.s.ceiling), min(upper, g.s.ceiling)
	}
	lower, upper := limits(held, overHeld)
	cautious, _ := limits(own, overOwn)
	return newInterval(tidy(held.Value), tidy(min(lower, cautious)), tidy(upper)), nil
}

// clusterMargin returns half the width of Student's interval for the mean of x,
// with the standard error of leaving out one cluster at a time. Clusters of
// unequal weight count as fewer. With one cluster it is NaN.
func (g *Gauge) clusterMargin(group *pool.Group, x []float64, cluster func(*outcome.Point) string) float64 {
	type cell struct{ stratum, task int32 }
	points, tasks := map[cell]float64{}, map[int32]float64{}
	group.Each(func(i int) {
		m := g.s.members[i]
		if points[cell{m.Stratum, m.Task}]++; points[cell{m.Stratum, m.Task}] == 1 {
			tasks[m.Stratum]++
		}
	})
	mean, weights, deviations := group.Average(x), map[string]float64{}, map[string]float64{}
	group.Each(func(i int) {
		m, name := g.s.members[i], cluster(g.s.points[i].Point)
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
	return exact.Student(1-g.s.opt.gapTail(), max(1/squares-1, 1)) * math.Sqrt(variance*(n-1)/n)
}
