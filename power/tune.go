package power

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// maxInteraction is a standard deviation of logits beyond which the headroom
// hardly grows.
const maxInteraction = 100

// tune sets the knob that gives the gap. The headroom comes from formulas and
// quadrature, so the gap has no Monte Carlo error.
func (n *nature) tune(gap float64) error {
	if n.knob = 0; gap == 0 {
		return nil
	}
	headroom, low, high := n.headroom(), 0.0, n.maxKnob()
	if most := headroom(high); most < gap {
		return inputError("a gap of %.4g pp is beyond this world, which holds at most %.1f pp; ask for less", 100*gap, math.Floor(1000*most)/10)
	}
	for range 36 {
		if n.knob = (low + high) / 2; headroom(n.knob) < gap {
			low = n.knob
		} else {
			high = n.knob
		}
	}
	return nil
}

func (n *nature) maxKnob() float64 {
	if n.kind == Diffuse {
		return maxInteraction
	}
	return 1
}

// A lead gives the headroom among live points where macros with these effects
// are feasible. Masks say nothing of a point's values, so the best ranking is
// always by effect.
type lead func(knob float64, effects []float64) float64

// headroom returns the headroom as a function of the knob.
func (n *nature) headroom() func(knob float64) float64 {
	lead := n.linearLead
	if n.kind == Diffuse {
		lead = hurdle(math.Hypot(n.taskSD, n.pointSD)).lead()
	}
	logits := slices.Clone(n.effects)
	floats.AddConst(n.level, logits)
	return func(knob float64) float64 {
		if knob == 0 {
			return 0
		}
		return n.alive() * overPatterns(n.patterns, logits, func(feasible []float64) float64 { return lead(knob, feasible) })
	}
}

// linearLead is for worlds with one good macro: the oracle finds it whenever it
// is feasible, and a fixed ranking only by luck.
func (n *nature) linearLead(knob float64, effects []float64) float64 {
	mean := knob * n.contrast // The good macro's mean lead.
	switch n.kind {
	case Rare:
		mean = knob
	case Mixed:
		mean = min(knob, mixedShare)*n.contrast + max(knob-mixedShare, 0)
	}
	return mean * float64(len(effects)-1) / float64(len(n.effects))
}
