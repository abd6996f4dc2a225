package power

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/forkgap/forkgap/internal/rng"
)

// A mixture is a population whose tasks come from several worlds.
type mixture struct {
	parts  []nature
	shares []float64
}

// population returns the outlook of a task that is yet to be drawn. That is the
// outlook of one task, in a world where all variation lies between points.
func (n nature) population() outlook {
	n.pointSD = math.Hypot(n.taskSD, n.pointSD)
	switch n.kind {
	case Diffuse:
		n.knob /= math.Sqrt(1 - taskShare)
	case Clustered:
		n.kind = Sparse
	case Mixed:
		n.kind, n.knob = Rare, n.specialShare()*n.contrast+(1-n.specialShare())*n.thinRate()
	}
	return n.forecaster()(&term{interaction: make([]float64, len(n.effects))})
}

func (m mixture) headroom() float64 {
	var sum outlook
	for i, part := range m.parts {
		sum.add(m.shares[i], part.population())
	}
	return sum.headroom(m.parts[0].patterns)
}

// randomMixture draws two to four worlds, in random shares, and scales their knobs
// together until the whole has w.Gap. The worlds take their other fields from w.
func randomMixture(w World, r *rand.Rand) mixture {
	for {
		var m mixture
		var knobs []float64
		for range 2 + r.IntN(3) {
			m.parts = append(m.parts, randomPart(w, r))
			m.shares = append(m.shares, distuv.Gamma{Alpha: 0.5, Beta: 1, Src: r}.Rand()+0.01)
			knobs = append(knobs, m.parts[len(knobs)].maxKnob()*math.Pow(0.01, r.Float64()))
		}
		floats.Scale(1/floats.Sum(m.shares), m.shares)
		excess := func(scale float64) float64 {
			for i := range m.parts {
				m.parts[i].knob = min(scale*knobs[i], m.parts[i].maxKnob())
			}
			return m.headroom() - w.Gap
		}
		low, high := 0.0, 100.0
		if excess(low) > 0 || excess(high) < 0 {
			continue
		}
		for range 30 {
			if middle := (low + high) / 2; excess(middle) < 0 {
				low = middle
			} else {
				high = middle
			}
		}
		excess(high)
		return m
	}
}

// randomPart draws a world without headroom yet. Its best macro may be any, and most
// of its points may be dead, which leaves the interval little noise to hide behind.
func randomPart(w World, r *rand.Rand) nature {
	w.Kind, w.Contrast, w.Dead = Kinds()[r.IntN(len(Kinds()))], []float64{0.5, 0.8, 1}[r.IntN(3)], []float64{0, 0, 0.8}[r.IntN(3)]
	n := w.nature(len(standardMacros))
	r.Shuffle(len(n.effects), func(i, j int) { n.effects[i], n.effects[j] = n.effects[j], n.effects[i] })
	return n
}

// pick returns the number of the part that a new task comes from.
func (m mixture) pick(r *rand.Rand) int {
	u := r.Float64()
	for i, share := range m.shares[1:] {
		if u -= share; u < 0 {
			return i + 1
		}
	}
	return 0
}

func TestMixturesHaveTheGapAskedFor(t *testing.T) {
	const macros, tasks = 7, 30_000
	for seed := range uint64(4) {
		r := rng.New(seed)
		m, g := randomMixture(World{Gap: 0.05}, r), newGrower(Design{Seeds: 1, Macros: macros})
		for range tasks {
			g.addTask(&m.parts[m.pick(r)], "", "", g.agents, g.seeds, r)
		}
		oracle, fixed := 0.0, make([]float64, macros)
		for q := range slices.Chunk(g.q, macros) {
			oracle += floats.Max(q)
			floats.Add(fixed, q)
		}
		if got := (oracle - floats.Max(fixed)) / tasks; math.Abs(got-0.05) > 0.004 {
			t.Errorf("mixture %d has a gap of %.4f", seed, got)
		}
	}
}
