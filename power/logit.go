package power

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/gonum/stat/distuv"
)

// A hurdle is what a macro's logit must exceed for a rollout to succeed: the sum
// of a normal difficulty, with this standard deviation, and a logistic variable.
// Means of success over points are integrals over its distribution.
type hurdle float64

// reach is how far from zero the hurdle can lie, for any practical purpose.
func (h hurdle) reach() float64 { return 7*float64(h) + 15 }

// leastDifficulty keeps the grid of a convolution small. Raising a deviation to
// it moves a mean success by less than 0.0002.
const leastDifficulty = 0.05

// convolve tabulates a function of the normal part, averaged over the logistic one.
func (h hurdle) convolve(f func(distuv.Normal, float64) float64) interp.Predictor {
	xs := floats.Span(make([]float64, 401), -h.reach(), h.reach())
	ys := make([]float64, len(xs))
	normal := distuv.Normal{Sigma: max(float64(h), leastDifficulty)}
	step := min(0.5, normal.Sigma) // The trapezoid rule converges very fast on smooth bells.
	for l := -25.0; l <= 25; l += step {
		weight := step * expit(l) * expit(-l)
		for i, x := range xs {
			ys[i] += weight * f(normal, x-l)
		}
	}
	var spline interp.AkimaSpline
	_ = spline.Fit(xs, ys) // It never returns an error.
	return &spline
}

// success returns the mean success of a macro, as a function of its logit.
func (h hurdle) success() func(logit float64) float64 { return h.convolve(distuv.Normal.CDF).Predict }

// lead is for points where logit Q = difficulty + effect + knob * N(0, 1). It is
// the chance that the hurdle lies above the best fixed macro's last two terms,
// but not above every macro's.
func (h hurdle) lead() lead {
	const nodes = 100
	density, at, weights := h.convolve(distuv.Normal.Prob), make([]float64, nodes), make([]float64, nodes)
	quad.Legendre{}.FixedLocations(at, weights, 0, 1)
	return func(knob float64, effects []float64) float64 {
		best := floats.Max(effects)
		from := max(best-7*knob, -h.reach())
		width, sum := max(min(best+7*knob, h.reach())-from, 0), 0.0
		for i, u := range at {
			x, all := from+u*width, 1.0
			for _, e := range effects {
				all *= distuv.UnitNormal.CDF((x - e) / knob)
			}
			sum += weights[i] * density.Predict(x) * (distuv.UnitNormal.CDF((x-best)/knob) - all)
		}
		return width * sum
	}
}
