package estim

import (
	"fmt"
	"math"
	"slices"

	"github.com/forkgap/forkgap/estim/outcome"
)

// doubts holds what a gauge needs for intervals that survive the table's flaws.
type doubts struct {
	// extremes are the samples with the least and the most headroom that missing outcomes
	// and copied replicates allow.
	extremes []*sample

	// fillings has, for each reading of what is missing, the completion with every lost
	// rollout a failure, and with every one a success.
	fillings []struct{ low, high *sample }
}

func newDoubts(s *sample, r *GapResult, declared bool) (*doubts, error) {
	d := &doubts{}
	if suspicions := s.suspicions(declared); suspicions != nil {
		rest, err := s.without(suspicions)
		if err != nil {
			return nil, err
		}
		d.extremes = append(d.extremes, rest)
		r.Warnings = append(r.Warnings, explainCopies(suspicions)+" The headroom's lower end does not count those rollouts.")
	}
	completions, missing, err := s.completions(r.Data.Errors, s.opt)
	if err != nil {
		return nil, err
	}
	for _, c := range completions {
		var ends [2]*sample
		for end, wins := range []bool{false, true} {
			extreme, err := c.leastFavourable(s.opt, wins)
			if err != nil {
				return nil, err
			}
			if ends[end], err = c.filled(s.opt, func(int32) bool { return wins }); err != nil {
				return nil, err
			}
			d.extremes = append(d.extremes, extreme)
		}
		d.fillings = append(d.fillings, struct{ low, high *sample }{ends[0], ends[1]})
	}
	if completions != nil {
		r.Warnings = append(r.Warnings, fmt.Sprintf("The intervals of gains and of the headroom allow for any outcomes of the %v. %s", missing, missing.remedy()))
	}
	return d, nil
}

// widenHeadroom returns an interval that also holds those of the extremes.
func (d *doubts) widenHeadroom(iv Interval, keep func(*outcome.Point) bool) (Interval, error) {
	for _, s := range d.extremes {
		h, _, err := s.headroom(s.kept(keep))
		if err != nil {
			return iv, err
		}
		iv.Lower, iv.Upper = min(iv.Lower, h.Lower), max(iv.Upper, h.Upper)
	}
	return iv, nil
}

// widenGain returns an interval that holds a gain under any outcomes of the lost rollouts.
// Where the chooser and a ranking take the same action, those outcomes make no difference.
// At a point that the gauge left out, either may have taken any action.
func (g *Gauge) widenGain(iv Interval, opt ScoreOptions) (Interval, error) {
	measured := map[*outcome.Point]bool{}
	for _, p := range g.s.points {
		measured[p.Point] = true
	}
	for _, f := range g.doubts.fillings {
		options := func(i int, choose Chooser) []int32 {
			if p := f.low.points[i]; measured[p.Point] {
				action, _ := choose(p.Point)
				return []int32{f.low.actionNamed(action)}
			}
			return f.low.points[i].macros
		}
		low, high, least := f.low.values(), f.high.values(), f.low.byAction()
		overHeld, overOwn, most := make([]float64, len(least)), make([]float64, len(least)), make([]float64, len(least))
		for i, p := range f.low.points {
			chosen, fixed := options(i, opt.Choose), options(i, opt.Fixed)
			for j, action := range p.macros {
				least[i][j] = leastLead(p, chosen, []int32{action}, low[i], high[i])
			}
			overHeld[i], most[i] = leastLead(p, chosen, fixed, low[i], high[i]), -leastLead(p, fixed, chosen, low[i], high[i])
		}
		for _, st := range f.low.strata {
			best, err := st.leastRegret(least)
			if err != nil {
				return iv, err
			}
			for k, i := range st.at {
				overOwn[i] = least[i][best.Own[k]]
			}
		}
		limits, err := f.low.gainLimits(f.low.kept(opt.Keep), opt.Cluster, overHeld, overOwn, most)
		if err != nil {
			return iv, err
		}
		iv.Lower, iv.Upper = min(iv.Lower, limits[0].Lower, limits[1].Lower), max(iv.Upper, limits[2].Upper)
	}
	return iv, nil
}

// leastLead returns the least that one of some actions can gain over one of some rivals,
// given the lowest and the highest value of each feasible action.
func leastLead(p *fork, actions, rivals []int32, low, high []float64) float64 {
	least := math.Inf(1)
	for _, action := range actions {
		for _, rival := range rivals {
			lead := low[slices.Index(p.macros, action)] - high[slices.Index(p.macros, rival)]
			least = min(least, lead*indicator(action != rival))
		}
	}
	return least
}
