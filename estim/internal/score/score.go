// Package score turns one stratum's rollouts into per-point scores whose
// weighted means estimate and bound the headroom.
//
// Every score of a point is judged on data that played no part in choosing
// what to score: another replicate of the point, or another fold of tasks. The
// models that guide those choices decide how tight the bounds are, never
// whether they hold. Since the scores are plain per-point numbers, callers can
// pool, subset and resample them freely.
package score

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Matrix holds the rollouts of one stratum at one stage of replication.
type Matrix struct {
	Macros int
	Points []Point // A task's points are adjacent.
}

// A Point holds the rollouts from one state.
type Point struct {
	Task   int     // From 0, in order of appearance among the first stage.
	Weight float64 // In the stratum's mean.
	Macros []int32 // The feasible macros, in increasing order.

	// Mean is the mean outcome of each feasible macro.
	Mean []float64

	// Y holds independent blocks of replicates, one after another. A block has
	// a mean outcome for every feasible macro, and may be correlated within.
	Y []float64
}

// Blocks returns the number of blocks of replicates.
func (p *Point) Blocks() int { return len(p.Y) / len(p.Macros) }

// eachTask visits the points of each task, which are m.Points[from:to].
func (m *Matrix) eachTask(visit func(from, to int)) {
	for from, to := 0, 0; from < len(m.Points); from = to {
		for to < len(m.Points) && m.Points[to].Task == m.Points[from].Task {
			to++
		}
		visit(from, to)
	}
}

// table returns zeroed storage with size(p) numbers for each point.
func (m *Matrix) table(size func(p *Point) int) [][]float64 {
	total := 0
	for i := range m.Points {
		total += size(&m.Points[i])
	}
	rows, free := make([][]float64, len(m.Points)), make([]float64, total)
	for i := range m.Points {
		n := size(&m.Points[i])
		rows[i], free = free[:n:n], free[n:]
	}
	return rows
}

// likeLast reports whether point i has the task and macros of the one before.
func (m *Matrix) likeLast(i int) bool {
	return i > 0 && m.Points[i-1].Task == m.Points[i].Task && slices.Equal(m.Points[i-1].Macros, m.Points[i].Macros)
}

// sharedTable has a number for each feasible macro, in one row for every run of
// like points. fill is called once for each row.
func (m *Matrix) sharedTable(fill func(i int, row []float64)) [][]float64 {
	rows, free := make([][]float64, len(m.Points)), []float64(nil)
	for i := range m.Points {
		if m.likeLast(i) {
			rows[i] = rows[i-1]
			continue
		}
		n := len(m.Points[i].Macros)
		if len(free) < n {
			free = make([]float64, max(n, 512))
		}
		rows[i], free = free[:n:n], free[n:]
		fill(i, rows[i])
	}
	return rows
}

func cells(p *Point) int    { return len(p.Macros) }
func rollouts(p *Point) int { return len(p.Y) }

// A Stratum is the input of [Analyse].
type Stratum struct {
	First Matrix

	// Deep holds the points that adaptive replication deepened, with the
	// rollouts of both stages. Deep.Points[d] is First.Points[Parent[d]], and
	// was picked with probability P[d].
	Deep   Matrix
	Parent []int
	P      []float64

	// Preference lists every macro, in the order that settles exact ties.
	Preference []int32

	// Exact says that a rollout's outcome is its macro's value, so that a point with one
	// block needs nothing held out.
	Exact bool

	Seed uint64 // For the task folds.
	Want Want
}

// Want says which optional parts of [Scores] and [Detail] to work out.
type Want struct{ Plain, Shrunk, Chosen bool }

// Scores has a value for each point of the first stage. The comments say how
// each weighted mean relates to the headroom H, in expectation.
type Scores struct {
	Estimate []float64 // Cross-fitted oracle - held-out ranking.
	Lower    []float64 // Cross-fitted oracle - the sample's best ranking: at most H.
	Plugin   []float64 // Best sample mean - the sample's best ranking.
	MaxBound []float64 // Best sample mean - held-out ranking: at least H.

	// Plain is Estimate with a chooser that reads only the point's other blocks.
	Plain []float64

	// MomentBound is the moment bound - held-out ranking: at least H. It is
	// nil if no point has two blocks, and is MaxBound at any point with one.
	MomentBound []float64

	// Dependent is set if the blocks are not independent. There is then no moment bound.
	Dependent bool

	// Bound is whichever of the two is tighter on other tasks: at least H.
	Bound []float64

	// Q is an unbiased estimate of each feasible macro's value, and the rankings are
	// the best on it.
	Q [][]float64
	Fixed

	// First and Deep tell more of each stage, as far as was wanted.
	First, Deep Detail
}

// Detail has a row for each point of one stage.
type Detail struct {
	Shrunk [][]float64 // Each feasible macro's value, shrunk as for choosing.
	Chosen [][]float64 // Like Point.Y: the share of choices scored on each entry.
}

// Analyse scores a stratum. Its only error is [ranking.ErrTooLarge].
func Analyse(s *Stratum) (*Scores, error) {
	adaptive, splits := len(s.Deep.Points) > 0, s.splits()
	first := s.newStage(&s.First, splits, Want{Shrunk: s.Want.Shrunk || adaptive, Chosen: s.Want.Chosen}, adaptive)
	out := &Scores{First: first.Detail, Q: make([][]float64, len(s.First.Points))}
	for i := range out.Q {
		out.Q[i] = s.First.Points[i].Mean
	}
	var deep *stage
	if adaptive {
		deep = s.newStage(&s.Deep, splits, s.Want, true)
		out.Deep, out.Q = deep.Detail, s.deepValues(first.Shrunk)
	}

	var err error
	if out.Fixed, err = s.rank(out.Q, splits); err != nil {
		return nil, err
	}

	// over subtracts a mix of held-out rankings from a per-point value.
	over := func(mix [][]float64, value func(st *stage, i int) float64) []float64 {
		g := make([]float64, len(s.First.Points))
		for i := range g {
			g[i] = value(first, i) - floats.Dot(mix[i], s.First.Points[i].Mean)
		}
		if !adaptive {
			return g
		}
		gDeep, lead := make([]float64, len(s.Parent)), make([]float64, len(g))
		for d, i := range s.Parent {
			gDeep[d] = value(deep, d) - floats.Dot(mix[i], s.Deep.Points[d].Mean)
		}
		for i, shrunk := range first.Shrunk {
			lead[i] = slices.Max(shrunk) - floats.Dot(mix[i], shrunk)
		}
		return s.deepen(lead, g, gDeep)
	}
	out.Estimate = over(out.Held, func(st *stage, i int) float64 { return st.oracle[i] })
	out.MaxBound = over(out.Cautious, func(st *stage, i int) float64 { return slices.Max(st.Points[i].Mean) })
	out.Dependent = first.dependent || adaptive && deep.dependent
	if out.Bound = out.MaxBound; first.moment != nil && !out.Dependent {
		out.MomentBound = over(out.Cautious, func(st *stage, i int) float64 { return st.moment[i] })
		out.Bound = tightest(&s.First, splits, out.MaxBound, out.MomentBound)
	}
	if s.Want.Plain {
		out.Plain = over(out.Held, func(st *stage, i int) float64 { return st.Points[i].leaveOneOut() })
	}
	out.Lower, out.Plugin = make([]float64, len(out.Q)), make([]float64, len(out.Q))
	for i, q := range out.Q {
		out.Lower[i] = out.Estimate[i] + floats.Dot(out.Held[i], q) - q[out.Own[i]]
		out.Plugin[i] = out.MaxBound[i] + floats.Dot(out.Cautious[i], q) - q[out.Own[i]]
	}
	return out, nil
}

// A stage is a matrix with its oracle's scores.
type stage struct {
	*Matrix
	Detail
	oracle []float64
	moment []float64 // Nil if no point has two blocks at any stage.

	dependent bool
}

func (s *Stratum) newStage(m *Matrix, splits *splits, want Want, deepened bool) *stage {
	st := &stage{Matrix: m}
	if want.Shrunk {
		st.Shrunk = m.table(cells)
	}
	if want.Chosen {
		st.Chosen = m.table(rollouts)
	}
	model := newModel(m)
	st.oracle = crossFit(model, splits, st.Detail)
	for i := range m.Points {
		if p := &m.Points[i]; s.Exact && p.Blocks() == 1 {
			st.takeBest(i)
		}
	}
	if deepened || slices.ContainsFunc(m.Points, func(p Point) bool { return p.Blocks() > 1 }) {
		st.moment = momentBound(model)
		st.dependent = st.moment == nil
	}
	return st
}

// takeBest has the oracle take the best macro of a point with one block.
func (st *stage) takeBest(i int) {
	best := floats.MaxIdx(st.Points[i].Mean)
	if st.oracle[i] = st.Points[i].Mean[best]; st.Chosen != nil {
		clear(st.Chosen[i])
		st.Chosen[i][best] = 1
	}
}
