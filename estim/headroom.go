package estim

import (
	"math"
	"slices"

	"github.com/forkgap/forkgap/estim/internal/pool"
	"github.com/forkgap/forkgap/internal/exact"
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
	estimate, lower, maxBound := g.Mean(s.estimate), g.Mean(s.lower), g.Mean(s.maxBound)
	var moment, plugin, plain *pool.Mean
	if s.moment != nil {
		moment = g.Mean(s.moment)
	}
	if s.plain != nil {
		plugin, plain = g.Mean(s.plugin), g.Mean(s.plain)
	}
	deepened := 0
	if s.deepened != nil {
		deepened = g.Mean(s.deepened).Tasks
	}
	// The verdict's means are resampled apart, so that the scope cannot move them.
	for _, means := range [][]*pool.Mean{{estimate, lower, maxBound, moment}, {plugin, plain}} {
		means = slices.DeleteFunc(means, func(m *pool.Mean) bool { return m == nil })
		if err := g.Resample(means...); err != nil {
			return Headroom{}, 0, inputError("%w", err)
		}
		limitFreedom(means, deepened)
	}

	tail := s.opt.gapTail()
	h := noHeadroom
	h.Tasks, h.Points, h.Plugin = g.Tasks(), g.Size(), Number(s.clip(g.Average(s.plugin)))
	if s.plain != nil {
		h.CrossFit, h.PlainCrossFit, h.PluginInterval = meanInterval(estimate, tail), meanInterval(plain, tail), meanInterval(plugin, tail)
	}

	// A bootstrap cannot see what the sample missed. If a few whole tasks held
	// all the headroom, each as much as the cap, their rate has an exact limit.
	tasks, most := 1/estimate.Heaviest, s.taskCap(g)
	rareTasks := func(seen float64) float64 { return most * exact.Upper(max(seen, 0)*tasks/most, tasks, tail) }
	value := s.clip(estimate.Value)
	seen := max(value, g.Average(s.seen))
	if s.firstEstimate != nil {
		seen = max(seen, g.Average(s.firstEstimate))
	}
	h.RareTasks = Bound{Number(seen), Number(rareTasks(seen))}

	// The estimate can miss such a task where the plug-in does not, so the
	// plug-in's limit has a floor of its own, which counts its largest task.
	each := tail
	if moment != nil {
		each /= 2
		h.MomentBound = Bound{Number(moment.Value), Number(moment.SkewedUpper(each))}
	}
	floor := rareTasks(min(maxBound.Value, slices.Max(maxBound.Parts)))
	h.PluginBound = Bound{Number(maxBound.Value), Number(max(maxBound.SkewedUpper(each), floor))}
	h.Interval = newInterval(value, s.clip(lower.GuardedLower(tail)), s.clip(float64(max(h.tighterBound().Upper, h.RareTasks.Upper))))
	if estimate.Dist == nil {
		return h, 0, nil
	}
	return h, len(estimate.Dist.Draws), nil
}

// taskCap returns the size of the rare tasks that the floor allows for. A task
// that holds c shows nothing in 1-c of single rollouts, and else shows 1.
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

// limitFreedom lowers the degrees of freedom under adaptive replication, where
// only the deepened tasks show how far the predictions are off.
func limitFreedom(means []*pool.Mean, deepened int) {
	for _, m := range means {
		if m.Dist != nil && deepened > 0 {
			m.Dist.DF = min(m.Dist.DF, float64(max(deepened-1, 1)))
		}
	}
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
