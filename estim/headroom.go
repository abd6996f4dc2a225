package estim

import (
	"math"
	"slices"

	"github.com/forkgap/forkgap/bootstrap"
	"github.com/forkgap/forkgap/estim/internal/pool"
)

var noBound = Bound{unknown, unknown}

var noHeadroom = Headroom{
	Interval: noInterval, Plugin: unknown, CrossFit: noInterval, PlainCrossFit: noInterval, PluginInterval: noInterval,
	PluginBound: noBound, MomentBound: noBound, RareTasks: noBound,
}

// headroom pools a group's scores into an interval for H. It also returns the
// number of resamples that were drawn.
func (s *sample) headroom(g *pool.Group) (Headroom, int, error) {
	if g.Size() == 0 {
		return noHeadroom, 0, nil
	}
	tail, h := s.opt.gapTail(), noHeadroom
	h.Tasks, h.Points, h.Units, h.Plugin = g.Tasks(), g.Size(), g.Independent(), Number(s.clip(g.Average(s.plugin)))
	if s.plain != nil {
		estimate, plugin, plain := g.Mean(s.estimate), g.Mean(s.plugin), g.Mean(s.plain)
		if err := s.resample(g, estimate, plugin, plain); err != nil {
			return Headroom{}, 0, err
		}
		h.CrossFit, h.PlainCrossFit, h.PluginInterval = meanInterval(estimate, tail), meanInterval(plain, tail), meanInterval(plugin, tail)
	}

	// This mean is resampled apart, so that what else was asked for cannot move it.
	lower := g.Mean(s.lower)
	if err := s.resample(g, lower); err != nil {
		return Headroom{}, 0, err
	}
	value := s.clip(g.Average(s.estimate))
	if s.opt.Deterministic || s.opt.Scheme == bootstrap.Seed { // These are about the sample's own best ranking.
		value = s.clip(lower.Value)
	}
	drawn := 0
	if lower.Dist != nil {
		drawn = len(lower.Dist.Draws)
	} else if s.opt.Scheme != bootstrap.Seed {
		h.Estimate = Number(value)
		return h, 0, nil
	}

	most := s.taskCap(g)
	limit := func(scores []float64) Bound {
		return Bound{Number(g.Average(scores)), Number(g.Upper(scores, most, tail))}
	}
	if h.PluginBound = limit(s.maxBound); s.moment != nil {
		h.MomentBound = limit(s.moment)
	}
	h.RareTasks = limit(slices.Repeat([]float64{value}, len(s.points)))
	h.Interval = newInterval(value, s.clip(s.lowerLimit(g, lower)), s.clip(g.Upper(s.bound, most, tail)))
	return h, drawn, nil
}

// lowerLimit returns the lower end, given the resampled mean of its scores.
func (s *sample) lowerLimit(g *pool.Group, lower *pool.Mean) float64 {
	if s.opt.Scheme == bootstrap.Seed { // Resampling within tasks would miss the noise of those with one seed.
		return g.Lower(s.lower, -1, s.opt.gapTail())
	}
	return lower.GuardedLower(s.opt.gapTail())
}

// resample gives means of one group their distributions. Under adaptive replication it
// lowers the degrees of freedom, since only the deepened tasks show how far the predictions
// are off.
func (s *sample) resample(g *pool.Group, means ...*pool.Mean) error {
	if err := g.Resample(means...); err != nil {
		return inputError("%w", err)
	}
	if s.deepened == nil {
		return nil
	}
	deepened := g.Mean(s.deepened).Tasks
	for _, m := range means {
		if m.Dist != nil && deepened > 0 {
			m.Dist.DF = min(m.Dist.DF, float64(max(deepened-1, 1)))
		}
	}
	return nil
}

// taskCap returns the score of the task that stands for those which the sample missed. A
// task that holds c shows nothing in 1-c of single rollouts, and else shows 1.
func (s *sample) taskCap(g *pool.Group) float64 {
	if g.Size() == 0 {
		return s.opt.TaskCap
	}
	return tidy(s.opt.TaskCap / (1 - g.Average(s.single)*(1-s.opt.TaskCap)))
}

// tighterBound returns the bound with the lower limit.
func (h Headroom) tighterBound() Bound {
	if h.MomentBound.Upper < h.PluginBound.Upper {
		return h.MomentBound
	}
	return h.PluginBound
}

func (s *sample) clip(x float64) float64 { return max(0, min(tidy(x), s.ceiling)) }

// tidy rounds away the error of floating-point sums, so that a figure which is
// exactly on a threshold, or exactly zero, is treated as such.
func tidy(x float64) float64 { return math.Round(x*1e12) / 1e12 }

// GapClosure returns the range of the share of the headroom that a selector
// closes, given the interval of its gain over the best fixed ranking. Both ends
// are at most 1. Claim a share only from the low end.
//
// The gain is never divided by the estimate, which understates H: a perfect
// selector would then seem to close several times the gap.
func (h Headroom) GapClosure(gain Interval) (low, high Number) {
	share := func(gain, headroom Number) Number {
		if gain == 0 && headroom.Known() {
			return 0
		}
		return max(-1, min(gain/headroom, 1))
	}
	// A loss is largest, as a share, where the headroom is least.
	return min(share(gain.Lower, h.Upper), share(gain.Lower, h.Lower)), max(share(gain.Upper, h.Lower), share(gain.Upper, h.Upper))
}
