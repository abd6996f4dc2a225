package learn

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/forkgap/forkgap/estim/selector/internal/model"
)

// boostRounds are the numbers of trees that inner folds choose from.
var boostRounds = []int{5, 10, 20, 40}

const (
	boostDepth  = 3
	boostRate   = 0.2
	leafPenalty = 10 // Points.
)

// A booster adds trees that follow the loss's descent. One tree serves all
// macros and heads, and is cut for the net value.
type booster struct {
	*cutter
	target
	z, descents []float64 // By point and output.
}

// boost fits trees on rows, up to one of boostRounds. visit, if not nil, is
// given every point's outputs at each of those.
func (s *Set) boost(rows []int, t target, base []float64, stages int, visit func(z []float64)) (trees []*model.Node, z []float64) {
	n := len(s.points)
	b := booster{target: t, z: slices.Repeat(base, n), descents: make([]float64, n*t.width)}
	b.cutter = s.newCutter(func(sums []float64) (squares float64) {
		for _, sum := range sums[:s.k] {
			squares += sum * sum
		}
		return squares / (sums[s.k] + leafPenalty)
	})
	others, scratch := s.without(rows), make([]float64, s.k)
	for round := 1; round <= boostRounds[stages-1]; round++ {
		for _, i := range rows {
			descent, stats := b.descents[i*t.width:][:t.width], b.stats[i*(s.k+1):]
			s.descentAt(descent, i, t, b.z[i*t.width:], scratch)
			for _, a := range s.feasible[i] {
				stats[a] = s.weight[i] * s.netOf(t, descent, a)
			}
			stats[s.k] = s.weight[i]
		}
		trees = append(trees, b.grow(rows, others, boostDepth))
		if visit != nil && slices.Contains(boostRounds, round) {
			visit(b.z)
		}
	}
	return trees, b.z
}

// grow fits a tree on rows, and adds it to their outputs and to those of others.
func (b *booster) grow(rows, others []int, depth int) *model.Node {
	if depth > 0 {
		if at := b.best(rows); at.gain > 0 {
			n := b.question(at)
			low, high := b.part(rows, at)
			othersLow, othersHigh := b.part(others, at)
			n.Low, n.High = b.grow(low, othersLow, depth-1), b.grow(high, othersHigh, depth-1)
			return &n
		}
	}
	add, weight := make([]float64, b.width), make([]float64, b.k)
	for _, i := range rows {
		floats.AddScaled(add, b.weight[i], b.descents[i*b.width:][:b.width])
		for _, a := range b.feasible[i] {
			weight[a] += b.weight[i]
		}
	}
	for o := range add {
		add[o] *= boostRate / (weight[o%b.k] + leafPenalty)
	}
	for _, part := range [][]int{rows, others} {
		for _, i := range part {
			floats.Add(b.z[i*b.width:][:b.width], add)
		}
	}
	return &model.Node{Add: add}
}

func roundLeaves(n *model.Node) {
	if n.Low == nil {
		n.Add = rounded(1, n.Add)
		return
	}
	roundLeaves(n.Low)
	roundLeaves(n.High)
}
