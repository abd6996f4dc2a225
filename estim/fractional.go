package estim

import (
	"cmp"
	"math"
	"slices"

	"github.com/forkgap/forkgap/bootstrap"
	"github.com/forkgap/forkgap/estim/internal/pool"
)

// The figures here are those that Agarwal and others (2021) advise for scores.

// improvement returns, at each instance where paired is not NaN, its task's
// chance that an episode of the arm scores above one of the baseline.
func (e *episodes) improvement(arm int32, paired []float64) []float64 {
	type key struct{ stratum, task int32 }
	scores := map[key]*[2][]float64{}
	for i, p := range e.instances {
		if math.IsNaN(paired[i]) {
			continue
		}
		k := key{p.place.Stratum, p.place.Task}
		if scores[k] == nil {
			scores[k] = new([2][]float64)
		}
		for side, a := range []int32{arm, e.baseline} {
			scores[k][side] = e.appendScores(scores[k][side], p, a)
		}
	}

	chance := map[key]float64{}
	for k, both := range scores {
		slices.Sort(both[1])
		wins := 0
		for _, x := range both[0] { // Each win counts 2 and each tie 1.
			below, _ := slices.BinarySearch(both[1], x)
			notAbove, _ := slices.BinarySearch(both[1], math.Nextafter(x, 2))
			wins += below + notAbove
		}
		chance[k] = float64(wins) / float64(2*len(both[0])*len(both[1]))
	}
	x := slices.Clone(paired)
	for i, p := range e.instances {
		if !math.IsNaN(x[i]) {
			x[i] = chance[key{p.place.Stratum, p.place.Task}]
		}
	}
	return x
}

func (e *episodes) appendScores(scores []float64, p *fork, arm int32) []float64 {
	c := e.cell(p.site, arm)
	for _, r := range e.Rows[c.from:c.to] {
		if r.Usable() {
			scores = append(scores, r.Outcome())
		}
	}
	return scores
}

// A weighted score is an episode with its part of its instance's weight.
type weightedScore struct {
	score, part float64
	share       pool.Share
}

// addInterquartileMeans adds each arm's mean over the middle half of its
// episodes, weighted as in its success.
func (s *standing) addInterquartileMeans() error {
	if !s.fractional || s.scope != Everything || len(s.arms) == 0 {
		return nil
	}
	sorted := make([][]weightedScore, len(s.arms))
	for n, arm := range s.arms {
		for _, share := range s.extra.Shares(s.success[arm]) {
			scores := s.appendScores(nil, s.instances[share.Member], arm)
			for _, score := range scores {
				sorted[n] = append(sorted[n], weightedScore{score, 1 / float64(len(scores)), share})
			}
		}
		slices.SortStableFunc(sorted[n], func(a, b weightedScore) int { return cmp.Compare(a.score, b.score) })
	}

	// A resample can miss every task of an arm that ran few. It then says
	// nothing of that arm, and keeps the estimate.
	estimates := make([]float64, len(sorted))
	statistic := func(dst, weights []float64) {
		for n, scores := range sorted {
			if iqm := interquartileMean(scores, weights); !math.IsNaN(iqm) {
				dst[n] = iqm
			} else {
				dst[n] = estimates[n]
			}
		}
	}
	statistic(estimates, s.extra.Weights())
	dists, err := s.extra.Run(len(sorted), statistic)
	if err != nil {
		return inputError("%w", err)
	}
	for n, estimate := range estimates {
		a := &s.Arms[n]
		if a.Episodes > 0 {
			a.IQM.Estimate = Number(estimate)
		}
		if dists != nil && a.OverTasks.Lower.Known() && dists[n].StdErr > 1e-12 {
			dists[n].DF = min(dists[n].DF, float64(a.Tasks-1))
			lower, upper := dists[n].Interval(s.opt.Level, bootstrap.Expanded)
			a.IQM = newInterval(estimate, max(lower, 0), min(upper, 1))
		}
	}
	return nil
}

func interquartileMean(sorted []weightedScore, weights []float64) float64 {
	total := 0.0
	for _, e := range sorted {
		total += e.part * e.share.Weight(weights)
	}
	low, high := total/4, 3*total/4
	below, sum := 0.0, 0.0
	for _, e := range sorted {
		through := below + e.part*e.share.Weight(weights)
		if through > low {
			if sum += e.score * (min(through, high) - max(below, low)); through >= high {
				break
			}
		}
		below = through
	}
	return sum / (high - low)
}
