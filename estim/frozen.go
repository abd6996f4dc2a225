package estim

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/forkgap/forkgap/internal/phrase"
)

// copyRatio is the ratio of variances below which replicates look like copies. Copies give
// 0, and about 0.14 with 2% of their rows flipped. Tables of real agents give 0.6 or more.
const copyRatio = 0.3

// partRatio is the same for a table's steadiest points, which are bound to give less. Frozen
// ones give about 0.1, or about 0.2 with flipped rows. The phone's agents give 0.3 to 0.6.
const partRatio = 0.25

// frozen looks for replicates that vary far less than the actions do: everywhere, at some
// points, or for some actions.
func (s *sample) frozen(points []replicated) (found []suspicion) {
	if ratio := noiseRatio(points); ratio < copyRatio {
		sign := fmt.Sprintf("The replicates look like copies: their variance is %.2f times that between actions.", ratio)
		return []suspicion{{sign: sign, points: forksOf(points)}}
	}
	if min(ratioOnAThird(points), ratioOnAnotherAction(points)) < partRatio {
		steady := slices.DeleteFunc(slices.Clone(points), func(p replicated) bool { return stat.Mean(p.noise, nil) > p.spread/2-1e-12 })
		sign := fmt.Sprintf("At %d of %s the actions differ and the replicates hardly do, as if they were copies.", len(steady), phrase.Count(len(points), "point"))
		found = append(found, suspicion{sign: sign, points: forksOf(steady)})
	}
	return append(found, s.frozenActions(points)...)
}

// noiseRatio is the variance within cells, over that between actions less its noise. It is
// infinite if the actions do not differ.
func noiseRatio(points []replicated) float64 {
	var within, between float64
	for _, p := range points {
		noise := stat.Mean(p.noise, nil)
		within, between = within+noise, between+p.spread-noise/float64(p.rollouts.Blocks())
	}
	if tidy(between) <= 0 {
		return math.Inf(1)
	}
	return within / between
}

// ratioOnAThird is noiseRatio at the steadiest points: those where two replicates agree on a
// difference between actions. The noise is that of a third, which had no say in picking them.
func ratioOnAThird(points []replicated) float64 {
	within, between := 1.0, 0.0 // One replicate of pure noise keeps a few points from deciding.
	for _, p := range points {
		blocks := p.rollouts.Blocks()
		for b := 0; blocks > 2 && b < blocks; b++ {
			if agreed := p.block(b); slices.Equal(agreed, p.block(b+1)) && slices.Min(agreed) < slices.Max(agreed) {
				weight := 3 / float64(blocks)
				within, between = within+weight*distance(agreed, p.block(b+2)), between+weight*stat.Variance(agreed, nil)
			}
		}
	}
	return within / between
}

// ratioOnAnotherAction stands in for ratioOnAThird where there are two replicates. It measures
// each action's noise where the two agree on a difference between the other actions. A
// lone winner is not enough for that, since it may be the only action with any noise.
//
// Actions that share their luck are steady together, which lowers this ratio. The last factor
// makes up for that, and was set by simulation so that clean tables stay above partRatio.
func ratioOnAnotherAction(points []replicated) float64 {
	within, between := 1.0/3, 0.0
	var together, apart float64 // The covariance of two actions' changes, and the variance of one's.
	var others []float64
	for _, p := range points {
		first, second, k := p.block(0), p.block(1), float64(len(p.rollouts.Macros))
		if p.rollouts.Blocks() > 2 || k < 5 {
			continue
		}
		var sum, squares float64
		for j := range first {
			sum, squares = sum+first[j]-second[j], squares+(first[j]-second[j])*(first[j]-second[j])
		}
		together, apart = together+(sum*sum-squares)/(k-1), apart+squares
		for j := range first {
			others = slices.Delete(append(others[:0], first...), j, j+1)
			if spread := stat.Variance(others, nil); squares-2*p.noise[j] < 1e-12 && spread > 1/(k-1)+1e-12 {
				within, between = within+p.noise[j]/k, between+spread/k
			}
		}
	}
	unshared := 1 - max(together/(apart+1e-12), 0)
	return within / between * (1.25 / (unshared * unshared * unshared))
}

// distance is the mean squared difference between two blocks.
func distance(a, b []float64) float64 {
	sum := 0.0
	for j := range a {
		sum += (a[j] - b[j]) * (a[j] - b[j])
	}
	return sum / float64(len(a))
}

// actionRatio is the share of a noisy action's variance below which another's replicates look
// like copies. It is under copyRatio, since real actions differ that much in their noise.
const actionRatio = 0.2

// frozenActions finds actions whose replicates vary far less than those of the others. Several
// may be frozen, so the yardstick is the upper quartile of the actions.
func (s *sample) frozenActions(points []replicated) []suspicion {
	type tally struct {
		own, others float64 // Sums of its variance, and of the others' at the same points.
		means       []float64
	}
	tallies := make([]tally, len(s.Actions))
	for _, p := range points {
		k, noise := float64(len(p.rollouts.Macros)), stat.Mean(p.noise, nil)
		for j, action := range p.rollouts.Macros {
			t := &tallies[action]
			t.own, t.others, t.means = t.own+p.noise[j], t.others+(k*noise-p.noise[j])/(k-1), append(t.means, p.rollouts.Mean[j])
		}
	}
	var variances []float64
	for _, t := range tallies {
		if t.means != nil {
			variances = append(variances, t.own/float64(len(t.means)))
		}
	}
	if slices.Sort(variances); variances == nil {
		return nil
	}
	noisy := stat.Quantile(0.75, stat.Empirical, variances, nil)

	quiet := func(ratio float64) (actions []int32) {
		for action, t := range tallies {
			n, own := float64(len(t.means)), t.own+0.5                // That keeps a few points from deciding.
			varies := t.own < copyRatio*stat.Variance(t.means, nil)*n // One that is the same everywhere makes no headroom.
			if own < ratio*noisy*n && own < t.others/2 && varies {
				actions = append(actions, int32(action))
			}
		}
		return actions
	}
	if quiet(actionRatio) == nil {
		return nil
	}
	frozen, names := quiet(copyRatio), []string{} // Where one is frozen, others need less proof.
	for _, action := range frozen {
		names = append(names, fmt.Sprintf("%q", s.Actions[action].Name))
	}
	sign := fmt.Sprintf("The replicates of %s vary far less than those of other actions, as if they were copies.", strings.Join(names, " and "))
	return []suspicion{{sign, forksOf(points), frozen}}
}
