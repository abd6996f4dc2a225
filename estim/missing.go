package estim

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/forkgap/forkgap/estim/internal/score"
	"github.com/forkgap/forkgap/internal/phrase"
)

// doubtMissing withdraws a verdict that the missing outcomes could overturn.
func (s *sample) doubtMissing(r *GapResult) error {
	if r.Verdict == Inconclusive {
		return nil
	}
	if expected, short := s.secondStageShort(r.Data.Deepened); short && s.opt.Absent != AbsentByDesign {
		r.veto("deepen_p predicts about %.0f deepened points, and there are %d, so second stages are missing. Run them, and see that the file was not cut off.", expected, r.Data.Deepened)
		return nil
	}
	completions, missing, err := s.completions(r.Data.Errors, s.opt)
	if err != nil {
		return err
	}
	for _, c := range completions {
		worst, err := c.leastFavourable(s.opt, r.Verdict == Go)
		if err != nil {
			return err
		}
		again := &GapResult{About: r.About, Data: r.Data}
		if err := worst.conclude(again, r.Settings); err != nil {
			return err
		}
		if again.Verdict == r.Verdict {
			continue
		}
		outcome := "raise the upper end to " + phrase.PP(again.highestUpper())
		if r.Verdict == Go {
			outcome = "bring the estimate down to " + phrase.PP(again.Estimate) + ", and the lower end to " + phrase.PP(again.Lower)
		}
		r.veto("The %v could overturn this: the least favourable outcomes would %s. %s", missing, outcome, missing.remedy())
		return nil
	}
	if completions != nil {
		r.because("The %v could not overturn this, whatever their outcomes.", missing)
	}
	return nil
}

// highestUpper returns the highest upper end that a Kill depends on.
func (r *GapResult) highestUpper() Number {
	upper := r.Upper
	for _, g := range r.Subgroups {
		if g.Main && g.Upper > upper {
			upper = g.Upper
		}
	}
	return upper
}

// secondStageShort reports whether far fewer main points were deepened than their
// probabilities predict.
func (f *forks) secondStageShort(deepened int) (expected float64, short bool) {
	for i := 0; f.adaptive && i < len(f.points); i++ {
		if p := &f.points[i]; isMain(p) && p.blocks[firstStage] > 0 {
			expected += p.DeepenP
		}
	}
	return expected, expected-float64(deepened) > 4*math.Sqrt(expected)+1
}

// leastFavourable returns scores that bound the headroom under every filling of the lost
// rollouts: from below if least is set, and otherwise from above.
//
// Suppose that a ranking takes some action at a point. Its regret there is least if that
// action's lost rollouts all succeeded and the others' all failed, and greatest the other way
// round. So one filling for each action gives every regret that any ranking could have, and
// the best ranking is searched again on those.
func (c *completion) leastFavourable(opt GapOptions, least bool) (*sample, error) {
	var worst *sample
	var seen, bound [][]float64 // By point and feasible action: its regret, estimated and bounded.
	for _, filling := range c.fillings() {
		s, err := c.filled(opt, func(action int32) bool { return slices.Contains(filling, action) == least })
		if err != nil {
			return nil, err
		}
		if worst == nil {
			worst, seen, bound = s, s.byAction(), s.byAction()
		}
		for _, action := range filling {
			s.setRegrets(action, seen, bound)
		}
	}

	decisive := bound
	if least {
		decisive = seen
	}
	for _, st := range worst.strata {
		fixed, err := st.leastRegret(decisive)
		if err != nil {
			return nil, err
		}
		for k, i := range st.at {
			worst.estimate[i], worst.lower[i] = floats.Dot(fixed.Held[k], seen[i]), seen[i][fixed.Own[k]]
			worst.bound[i] = floats.Dot(fixed.Cautious[k], bound[i])
		}
	}
	return worst, nil
}

// fillings groups the candidates by the filling that they need: one for each that lost a
// rollout, and one for all the rest.
func (c *completion) fillings() (groups [][]int32) {
	var whole []int32
	for action := range int32(len(c.Actions)) {
		if c.lostFrom[action] {
			groups = append(groups, []int32{action})
		} else if c.candidate[action] {
			whole = append(whole, action)
		}
	}
	if whole != nil {
		groups = append(groups, whole)
	}
	return groups
}

// byAction returns a zero for each feasible action at each point.
func (s *sample) byAction() [][]float64 {
	var numbers arena[float64]
	rows := make([][]float64, len(s.points))
	for i, p := range s.points {
		rows[i] = numbers.take(len(p.macros))
	}
	return rows
}

// setRegrets stores the sample's scores with one action in place of the held-out rankings.
func (s *sample) setRegrets(action int32, seen, bound [][]float64) {
	for _, st := range s.strata {
		for k, i := range st.at {
			if j, feasible := slices.BinarySearch(s.points[i].macros, action); feasible {
				seen[i][j] = st.Estimate[k] + floats.Dot(st.Held[k], st.Q[k]) - st.Q[k][j]
				bound[i][j] = st.Bound[k] + floats.Dot(st.Cautious[k], st.Q[k]) - st.Q[k][j]
			}
		}
	}
}

// leastRegret finds the rankings with the least regret, which is by point of the sample.
func (st *stratum) leastRegret(regret [][]float64) (score.Fixed, error) {
	values := make([][]float64, len(st.at))
	for k, i := range st.at {
		values[k] = floats.ScaleTo(make([]float64, len(regret[i])), -1, regret[i])
	}
	fixed, err := st.Rank(values)
	return fixed, tooIrregular(err)
}
