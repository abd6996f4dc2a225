package power

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/forkgap/forkgap/internal/rng"
)

// A pilot is fitted by approximate Bayesian computation, in the population form
// of Beaumont and others (2009): draw worlds, draw a pilot of the same shape
// from each, keep the worlds whose features come closest to the real ones, and
// draw the next round near those. The pilot's cell means are never taken as
// true, since every simulated pilot has the same noise in it.

// The coordinates of a guess, each uniform on (0, 1) beforehand.
const (
	guessSuccess = iota
	guessDifficulty
	guessTaskShare
	guessEffects
	guessSharing
	guessKnob
	guessCount
)

var fittedKinds = []Kind{Diffuse, Sparse, Clustered, Rare}

// A guess is one world that might have made the pilot.
type guess struct {
	kind             int
	at               [guessCount]float64
	features         features
	distance, weight float64
}

const (
	fitRounds = 9
	fitDraws  = 2000 // In a round.
	fitKept   = 150

	// fitRegressed is the number of nearest guesses that the last adjustment is fitted on.
	fitRegressed = 400

	// switchKind is the chance that a new guess draws its kind afresh.
	switchKind = 0.3
)

// A fitter matches guesses to one pilot.
type fitter struct {
	*sketch
	Options
	observed features
	shape    []float64 // The macros' effects, scaled to a deviation of 1.
	sharing  *float64  // Set if it is not to be fitted.
}

// nature turns a guess into a world. Squares put more of the prior near zero,
// and sharing has some of it on exactly 0 and 1.
func (f *fitter) nature(g *guess) nature {
	sd := 0.3 * math.Pow(40, g.at[guessDifficulty])
	stretch := math.Sqrt(1 + 0.346*sd*sd) // Turns a logit of the mean into a mean of logits.
	success := 0.005 + 0.99*g.at[guessSuccess]
	n := nature{
		kind: fittedKinds[g.kind], names: f.names, effects: make([]float64, len(f.shape)),
		level: stretch * math.Log(success/(1-success)), contrast: usualContrast, deterministic: f.Rule.Deterministic,
		taskSD: sd * math.Sqrt(g.at[guessTaskShare]), pointSD: sd * math.Sqrt(1-g.at[guessTaskShare]),
		sharing: max(0, min(1.25*g.at[guessSharing]-0.15, 1)), knob: 0.5 * square(g.at[guessKnob]),
	}
	floats.ScaleTo(n.effects, 1.2*stretch*square(g.at[guessEffects])*g.at[guessEffects], f.shape)
	if n.kind == Diffuse {
		n.knob *= 6 * stretch
	}
	if f.sharing != nil {
		n.sharing = *f.sharing
	}
	return n
}

func square(x float64) float64 { return x * x }

// fit returns weighted guesses that stand for the posterior.
func (f *fitter) fit(ctx context.Context) (kept []guess, err error) {
	for round := range uint64(fitRounds) {
		from, guesses := newProposal(kept), make([]guess, fitDraws)
		err := f.each(ctx, fmt.Sprintf("fitting the pilot, round %d of %d", round+1, fitRounds), fitDraws, []uint64{streamFit, round}, func(i int, seed uint64) (bool, error) {
			src, g := rng.Source(seed), &guesses[i]
			from.draw(g, rand.New(src))
			n := f.nature(g)
			g.features, _ = f.describe(f.draw(&n, src))
			return true, nil
		})
		if err != nil {
			return nil, err
		}

		// Each feature counts by how far it still varies among the guesses.
		x := make([]float64, len(guesses))
		for feature, observed := range f.observed {
			for i := range guesses {
				x[i] = guesses[i].features[feature]
			}
			scale := stat.StdDev(x, nil) + 1e-3
			for i := range guesses {
				guesses[i].distance += square((x[i] - observed) / scale)
			}
		}
		slices.SortStableFunc(guesses, func(a, b guess) int { return cmp.Compare(a.distance, b.distance) })
		kept = guesses[:fitKept]
		for i := range kept {
			kept[i].weight = 1 / from.density(&kept[i])
		}
		if round == fitRounds-1 {
			f.adjust(guesses[:fitRegressed])
		}
	}
	return kept, nil
}

// adjust moves each guess by as much as its pilot's distance from the real one
// explains (Beaumont and others, 2002). With a dozen features, the nearest
// guesses are still far off in some, which would leave the posterior too wide.
func (f *fitter) adjust(guesses []guess) {
	x, y := mat.NewDense(len(guesses), featureCount, nil), mat.NewDense(len(guesses), guessCount+len(fittedKinds), nil)
	column, off := make([]float64, len(guesses)), mat.NewDense(len(guesses), featureCount, nil)
	for feature, observed := range f.observed {
		for i := range guesses {
			column[i] = guesses[i].features[feature]
		}
		mean, sd := stat.MeanStdDev(column, nil)
		sd += 1e-3
		target := mean + max(-2*sd, min(observed-mean, 2*sd)) // A misfit is not extrapolated to.
		for i, v := range column {
			x.Set(i, feature, (v-mean)/sd)
			off.Set(i, feature, (v-target)/sd)
		}
	}
	for i, g := range guesses {
		copy(y.RawRowView(i), g.at[:])
		y.Set(i, guessCount+g.kind, 1)
	}

	var squares, products, slopes, shift mat.Dense
	squares.Mul(x.T(), x)
	for feature := range featureCount {
		squares.Set(feature, feature, squares.At(feature, feature)+0.02*float64(len(guesses)))
	}
	products.Mul(x.T(), y)
	_ = slopes.Solve(&squares, &products) // The ridge keeps it well conditioned.
	shift.Mul(off, &slopes)
	for i := range guesses {
		for c := range guessCount {
			guesses[i].at[c] = max(0, min(guesses[i].at[c]-shift.At(i, c), 1))
		}
	}

	// A kind cannot be moved, so its weight follows the share that is predicted for it.
	for kind := range fittedKinds {
		share := stat.Mean(mat.Col(nil, guessCount+kind, y), nil)
		predicted := share - stat.Mean(mat.Col(nil, guessCount+kind, &shift), nil)
		for i := range guesses {
			if guesses[i].kind == kind {
				guesses[i].weight *= max(predicted/share, 0.1)
			}
		}
	}
}

// A proposal draws guesses near earlier ones, or from the prior if it has none.
type proposal struct {
	near       []guess
	cumulative []float64
	spread     [guessCount]float64
}

func newProposal(near []guess) *proposal {
	p := &proposal{near: near}
	if near == nil {
		return p
	}
	weights, x := make([]float64, len(near)), make([]float64, len(near))
	for i := range near {
		weights[i] = near[i].weight
	}
	for c := range guessCount {
		for i := range near {
			x[i] = near[i].at[c]
		}
		p.spread[c] = 0.8*stat.PopStdDev(x, weights) + 0.005
	}
	p.cumulative = floats.CumSum(x, weights)
	return p
}

// pick returns the earlier guess at a given fraction of the total weight.
func (p *proposal) pick(u float64) *guess {
	i, _ := slices.BinarySearch(p.cumulative, u*p.cumulative[len(p.near)-1])
	return &p.near[i]
}

func (p *proposal) draw(g *guess, r *rand.Rand) {
	for {
		g.kind = r.IntN(len(fittedKinds))
		for c := range g.at {
			g.at[c] = r.Float64()
		}
		if p.near == nil {
			return
		}
		parent := p.pick(r.Float64())
		if r.Float64() >= switchKind {
			g.kind = parent.kind
		}
		for c := range g.at {
			g.at[c] = parent.at[c] + p.spread[c]*r.NormFloat64()
		}
		if slices.Min(g.at[:]) > 0 && slices.Max(g.at[:]) < 1 {
			return
		}
	}
}

// density returns how readily draw gives g, up to a constant.
func (p *proposal) density(g *guess) float64 {
	if p.near == nil {
		return 1
	}
	sum := 0.0
	for i := range p.near {
		parent, squares, kind := &p.near[i], 0.0, switchKind/float64(len(fittedKinds))
		for c, x := range g.at {
			squares += square((x - parent.at[c]) / p.spread[c])
		}
		if parent.kind == g.kind {
			kind += 1 - switchKind
		}
		sum += parent.weight * kind * math.Exp(-squares/2)
	}
	return sum / p.cumulative[len(p.near)-1]
}
