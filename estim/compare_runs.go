package estim

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/forkgap/forkgap/estim/internal/pool"
	"github.com/forkgap/forkgap/internal/exact"
	"github.com/forkgap/forkgap/internal/rng"
)

// A crossing lays values out in two ways: by block, such as a task, and by a label that
// recurs in many blocks, such as a seed. Such a label often names a whole run of the
// benchmark, with its own checkpoint or its own day on a server.
type crossing struct {
	noun           string        // What the labels are.
	members        []pool.Member // By value, as block and label are.
	block, label   []int32
	blocks, labels int
}

// bySeed crosses the instances' tasks with their seeds.
func (e *episodes) bySeed() *crossing {
	c := &crossing{noun: "seed", members: e.members}
	seeds, cells := map[string]int32{}, map[[2]int32]int32{}
	for _, p := range e.instances {
		c.block = append(c.block, numberOf(cells, [2]int32{p.place.Stratum, p.place.Task}))
		c.label = append(c.label, numberOf(seeds, p.Seed))
	}
	c.blocks, c.labels = len(cells), len(seeds)
	return c
}

// byReplicate crosses the runs' instances with their replicate labels.
func (r *runs) byReplicate() *crossing {
	c := &crossing{noun: "replicate", members: r.members, blocks: len(r.instances), labels: len(r.Replicates)}
	for n, m := range r.members {
		c.block, c.label = append(c.block, int32(r.instance[n])), append(c.label, m.Unit)
	}
	return c
}

// numberOf numbers keys from 0, in order of first use.
func numberOf[K comparable](numbers map[K]int32, key K) int32 {
	n, ok := numbers[key]
	if !ok {
		n = int32(len(numbers))
		numbers[key] = n
	}
	return n
}

// each visits the values that are not NaN, of the members that keep accepts.
func (c *crossing) each(x []float64, keep func(pool.Member) bool, visit func(block, label int32, v float64)) {
	for i, v := range x {
		if !math.IsNaN(v) && (keep == nil || keep(c.members[i])) {
			visit(c.block[i], c.label[i], v)
		}
	}
}

// A runEffect is the error of a mean that comes from labels that move all blocks
// together. Resampling tasks cannot see it, since every task shares it.
type runEffect struct {
	noun   string
	labels int
	stdErr float64
}

// runEffectLevel is the level of the test for a run effect. Allowing for one among a few
// runs takes nearly all power, so tables without one must seldom seem to have it.
const runEffectLevel = 0.0025

// runEffects returns the labels' effect on x, if there is one. The test compares the
// labels' totals with what shuffling each block's values would give: for 0/1 outcomes it
// is Cochran's Q (1950). The size is the variance component of a two-way layout.
func (c *crossing) runEffects(x []float64, keep func(pool.Member) bool) runEffects {
	if c.labels < 2 {
		return nil
	}
	type sums struct{ n, sum, squares float64 }
	blocks, labels := make([]sums, c.blocks), make([]sums, c.labels)
	c.each(x, keep, func(block, _ int32, v float64) {
		b := &blocks[block]
		b.n, b.sum, b.squares = b.n+1, b.sum+v, b.squares+v*v
	})
	c.each(x, keep, func(block, label int32, v float64) {
		if b, l := &blocks[block], &labels[label]; b.n > 1 {
			mean := b.sum / b.n
			l.n, l.sum, l.squares = l.n+1, l.sum+v-mean, l.squares+b.squares/b.n-mean*mean
		}
	})

	const rounding = 1e-12
	var k, q, between, n, squaredSizes float64
	for _, l := range labels {
		n, squaredSizes = n+l.n, squaredSizes+l.n*l.n
		if l.squares > rounding*l.n {
			k, q, between = k+1, q+l.sum*l.sum/l.squares, between+l.sum*l.sum/l.n
		}
	}
	df := k - 1
	q *= df / k
	if k < 2 || (distuv.ChiSquared{K: df}).Survival(q) >= runEffectLevel {
		return nil
	}
	variance := between / n * k / df * (1 - df/q) // The last factor takes out the noise.
	return runEffects{{c.noun, int(k), math.Sqrt(variance*squaredSizes) / n}}
}

type runEffects []runEffect

// widen adds each effect's Student margin to an interval's margins, in squares.
func (effects runEffects) widen(iv Interval, tail, least float64) Interval {
	for _, e := range effects {
		at, margin := float64(iv.Estimate), exact.Student(1-tail, float64(e.labels-1))*e.stdErr
		iv.Lower = Number(max(at-math.Hypot(at-float64(iv.Lower), margin), least))
		iv.Upper = Number(min(at+math.Hypot(float64(iv.Upper)-at, margin), 1))
	}
	return iv
}

// hasTwins reports whether two labels have the same value in every block, although the
// values vary and the blocks are too many for that to be chance.
func (c *crossing) hasTwins(x []float64, keep func(pool.Member) bool) bool {
	const fewestOfEach = 5 // Of scores above zero, and of scores below one.
	type run struct {
		hash       uint64
		high, lows int
	}
	runs := make([]run, c.labels)
	c.each(x, keep, func(block, label int32, v float64) {
		r := &runs[label]
		r.hash += rng.Derive(math.Float64bits(v), uint64(block))
		if v > 0 {
			r.high++
		}
		if v < 1 {
			r.lows++
		}
	})
	seen := map[run]bool{}
	for _, r := range runs {
		if seen[r] && min(r.high, r.lows) >= fewestOfEach {
			return true
		}
		seen[r] = true
	}
	return false
}

// armEffects returns the run effects on an arm's success.
func (s *standing) armEffects(arm int32) runEffects {
	effects := s.seeds.runEffects(s.success[arm], s.keep)
	if s.labelled() {
		effects = append(effects, s.replicates.runEffects(s.runs.spread(arm, s.success[arm]), s.keep)...)
	}
	return effects
}

// pairEffects returns the run effects on the difference of x, which is an arm's, from
// base. A run that moves both arms alike has none.
func (s *standing) pairEffects(arm int32, x, base []float64) runEffects {
	effects := s.seeds.runEffects(differenceOf(x, base), s.keep)
	if !s.labelled() {
		return effects
	}
	x, base = s.runs.spread(arm, x), s.runs.spread(s.baseline, base)
	parts, shared := [][]float64{differenceOf(x, base)}, false
	s.replicates.each(parts[0], s.keep, func(int32, int32, float64) { shared = true })
	if !shared { // Each arm has runs of its own.
		parts = [][]float64{x, base}
	}
	for _, part := range parts {
		effects = append(effects, s.replicates.runEffects(part, s.keep)...)
	}
	return effects
}

// labelled reports whether replicates have labels that could name runs. Those that only
// number a cell's rows would make a result depend on the order of the rows.
func (c *comparer) labelled() bool { return c.Paired && c.runs != nil }

// repeatsRuns reports whether two of the seeds or runs that the seed scheme redraws are
// the same throughout an arm.
func (s *standing) repeatsRuns(arm int32) bool {
	if s.redrawsRuns {
		return s.replicates.hasTwins(s.runs.spread(arm, s.success[arm]), s.keep)
	}
	return s.seeds.hasTwins(s.success[arm], s.keep)
}
