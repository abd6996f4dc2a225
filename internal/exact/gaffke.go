package exact

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// MeanUpper returns the upper limit of Gaffke (2005) for a weighted mean of independent
// values. The weights sum to 1, and tail is at most 0.25.
//
// The limit is a quantile of the Bayesian bootstrap (Rubin, 1981) of the values and one
// more. That one stands for what the sample missed: it is most, or the largest value if
// that is larger. For equal weights and values of 0 and 1, the limit is [Upper].
func MeanUpper(values, weights []float64, most, tail float64) float64 {
	top := max(most, slices.Max(values))
	values = append(slices.Clip(values), top)
	weights = append(slices.Clip(weights), 1/EffectiveTrials(weights, tail))
	mean := stat.Mean(values, weights)
	if top-mean < 1e-12 {
		return top
	}

	// A resampled mean exceeds u if the sum of terms[i] * E[i] is positive, where each E[i] is
	// a standard exponential variable.
	terms := make([]float64, len(values))
	setTerms := func(u float64) {
		for i, x := range values {
			terms[i] = weights[i] * (x - u)
		}
	}

	// The normal deviate of that chance is nearly linear in u, so the secant method is quick.
	want := distuv.UnitNormal.Quantile(1 - tail)
	setTerms(mean)
	low, high, last, lastDeviate := mean, top, mean, 0.0
	u := mean + want*floats.Norm(terms, 2)
	for range 60 {
		if !(low < u && u < high) {
			u = (low + high) / 2
		}
		setTerms(u)
		deviate := deviateOfPositive(terms)
		if math.Abs(deviate-want) < 1e-10 || high-low < 1e-13 {
			break
		}
		if deviate < want {
			low = u
		} else {
			high = u
		}
		u, last, lastDeviate = u+(want-deviate)*(u-last)/(deviate-lastDeviate), u, deviate
	}
	return u
}

// EffectiveTrials returns the number of equal trials that would give the same limit as
// trials of these weights, if none of them showed an event. The weights sum to 1.
//
// A rate hides best in the heaviest trials, but a few of them can hide no more than their
// own weight. The most that can hide has the rate 1 - level/weight in each trial that is
// heavier than some level, which is such that no event shows with probability tail.
func EffectiveTrials(weights []float64, tail float64) float64 {
	if slices.Max(weights)-slices.Min(weights) < 1e-15 {
		return float64(len(weights))
	}
	var logs, heavy, count, level float64
	for _, w := range slices.Backward(slices.Sorted(slices.Values(weights))) {
		if w <= level {
			break
		}
		logs, heavy, count = logs+math.Log(w), heavy+w, count+1
		level = math.Exp((math.Log(tail) + logs) / count)
	}
	return math.Log(tail) / math.Log1p(count*level-heavy)
}

// fewTerms is the number of terms of one sign up to which the exact sum is both cheap and
// needed: the saddlepoint formula is least accurate there.
const fewTerms = 16

// deviateOfPositive returns the z for which a standard normal variable exceeds z as often
// as a sum of independent exponential variables, with these means, is positive. The means
// have both signs, and a negative sum.
func deviateOfPositive(terms []float64) float64 {
	var gains []float64
	for _, term := range terms {
		if term <= 0 {
			continue
		}
		if gains = append(gains, term); len(gains) > fewTerms {
			return saddlepoint(terms)
		}
	}
	return -distuv.UnitNormal.Quantile(min(race(gains, terms), 1))
}

// race returns the exact chance that the gains outlast the negative terms. Both are used
// up one at a time, and since an exponential variable has no memory, a gain of mean g
// outlasts a loss of mean l with probability g/(g+l), however long it has already run.
func race(gains, terms []float64) float64 {
	wins := slices.Repeat([]float64{1}, len(gains)) // From each gain on, against the losses so far.
	for _, term := range terms {
		if term >= 0 {
			continue
		}
		next := 0.0
		for i, gain := range slices.Backward(gains) {
			wins[i] = (gain*wins[i] - term*next) / (gain - term)
			next = wins[i]
		}
	}
	return wins[0]
}

// saddlepoint is deviateOfPositive by the r* formula of Barndorff-Nielsen (1986).
func saddlepoint(terms []float64) float64 {
	// Damped Newton steps find the minimum of the cumulant function, and stay within its domain.
	var at, curvature float64
	for range 200 {
		slope := 0.0
		curvature = 0
		for _, term := range terms {
			tilted := term / (1 - at*term)
			slope, curvature = slope+tilted, curvature+tilted*tilted
		}
		distance := math.Abs(slope) / math.Sqrt(curvature)
		if distance < 1e-11 {
			break
		}
		at -= slope / curvature / (1 + distance)
	}
	depth := 0.0
	for _, term := range terms {
		depth += math.Log1p(-at * term)
	}
	root := math.Sqrt(2 * depth)
	return root + math.Log(at*math.Sqrt(curvature)/root)/root
}
