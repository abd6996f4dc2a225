package estim

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/forkgap/forkgap/estim/internal/pool"
	"github.com/forkgap/forkgap/estim/outcome"
)

// A pairing is the work of setting one arm against the baseline.
type pairing struct {
	*Difference
	s       *standing
	arm     int32
	effects runEffects

	// least and most fill in what is missing against the arm, and in its favour.
	// They are nil if nothing is.
	observed, least, most *contrast

	copied  bool // The seed scheme was set aside, since its units look like copies.
	bounded bool // The rows show a difference, so it was tested against what is missing.

	doubt doubtOfDifference // What withheld the finding, if anything did.
}

// A contrast is one difference, in the main batch and over tasks.
type contrast struct{ main, overTasks *pool.Mean }

// newContrast takes the two arms' means by instance, and the outcome that those give to
// a missing episode of the arm. That is NaN if they leave it out.
func (s *standing) newContrast(arm int32, x, base []float64, fill float64) *contrast {
	c := &contrast{main: s.mainMean(arm, x, fill).Minus(s.mainMean(s.baseline, base, 1-fill))}
	s.main.add(c.main, func(*pool.Mean) {})
	if c.overTasks = c.main; s.overTasks != s.main {
		c.overTasks = s.overTasks.Mean(x).Minus(s.overTasks.Mean(base))
		s.overTasks.add(c.overTasks, func(*pool.Mean) {})
	}
	return c
}

func (s *standing) addDifference(arm int32) {
	s.Differences = append(s.Differences, Difference{
		Arm: s.Actions[arm].Name, Baseline: s.Actions[s.baseline].Name,
		Costs: map[outcome.Measure]Interval{}, Improvement: noInterval,
	})
	d, lost := &s.Differences[len(s.Differences)-1], s.lost[arm]
	x, base := onBoth(s.success[arm], s.success[s.baseline])
	s.extra.Each(func(i int) {
		d.Errors, d.Absent = d.Errors+lost.errors[i], d.Absent+lost.absent[i]
		if !math.IsNaN(x[i]) {
			d.Instances++
		} else if !math.IsNaN(s.success[arm][i]) || !math.IsNaN(s.success[s.baseline][i]) {
			d.Unpaired++
		}
	})

	p := &pairing{Difference: d, s: s, arm: arm, effects: s.pairEffects(arm, x, base)}
	p.observed = s.newContrast(arm, x, base, math.NaN())
	d.Least, d.Most = Number(p.observed.overTasks.Value), Number(p.observed.overTasks.Value)
	if d.Errors+d.Absent > 0 {
		p.least = s.newContrast(arm, lost.worst[0], lost.best[1], 0)
		p.most = s.newContrast(arm, lost.best[0], lost.worst[1], 1)
		d.Least, d.Most = Number(p.least.overTasks.Value), Number(p.most.overTasks.Value)
	}
	s.pairings = append(s.pairings, p)

	s.addCostDifferences(arm, d)
	if s.fractional {
		s.extra.addRate(s.improvement(arm, x), s.opt.tail(), &d.Improvement)
	}
}

func (s *standing) addCostDifferences(arm int32, d *Difference) {
	for _, measure := range s.recorded() {
		x, base := onBoth(s.cost(arm, measure), s.cost(s.baseline, measure))
		s.extra.add(s.extra.Mean(x).Minus(s.extra.Mean(base)), func(m *pool.Mean) {
			if d.Costs[measure] = meanInterval(m, s.opt.tail()); measure == outcome.Timeout {
				d.Costs[measure] = differenceInterval(m, s.opt.tail(), 1/m.Heaviest)
			}
		})
	}
}

// differenceInterval is for a difference of two rates.
func differenceInterval(m *pool.Mean, tail, clusters float64) Interval {
	lower, upper := m.DifferenceLimits(tail, clusters)
	return newInterval(m.Value, lower, upper)
}

func differenceOf(x, base []float64) []float64 {
	return floats.SubTo(make([]float64, len(x)), x, base)
}
