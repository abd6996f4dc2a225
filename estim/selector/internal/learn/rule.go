package learn

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/forkgap/forkgap/estim/selector/internal/model"
)

const ruleDepth, ruleCuts = 3, 7

// Rule returns a shallow tree whose leaves each put one macro before the best
// ranking, or that ranking if no tree beats it on inner folds.
func (s *Set) Rule() *model.Model {
	s.needGrid()
	m := s.Fixed()
	best := s.compete(func(rows []int, enter func(chosen []int32)) { s.rule(rows, ruleCuts, enter) })
	if best < 0 {
		return m
	}
	if tree := s.rule(s.all, best+1, func([]int32) {}); tree.Low != nil {
		m.Method, m.Rule = model.Tree, tree
	}
	return m
}

// A twig is a leaf of a rule that may yet be cut.
type twig struct {
	node         *model.Node
	rows, others []int
	depth        int
	next         cut
}

// rule grows a tree on rows, always by the cut that earns most. After each of
// the given number of turns, enter is given its choice at every point.
func (s *Set) rule(rows []int, turns int, enter func(chosen []int32)) *model.Node {
	// A point's statistics are what each macro would gain over the ranking.
	fixed, c := s.ranked(rows), s.newCutter(func(sums []float64) float64 { return max(0, slices.Max(sums[:s.k])) })
	for _, i := range rows {
		stats, u := c.stats[i*(s.k+1):], s.net[i*s.k:]
		for _, a := range s.feasible[i] {
			stats[a] = s.weight[i] * (u[a] - u[fixed[i]])
		}
		stats[s.k] = s.weight[i]
	}

	chosen := slices.Clone(fixed)
	sprout := func(n *model.Node, rows, others []int, depth int) twig {
		gains := c.sum(rows)[:s.k]
		macro := int32(floats.MaxIdx(gains))
		if n.Points = len(rows); gains[macro] > model.Tie {
			n.Macro = s.macros[macro]
		}
		for _, i := range others {
			if chosen[i] = fixed[i]; n.Macro != "" && slices.Contains(s.feasible[i], macro) {
				chosen[i] = macro
			}
		}
		t := twig{node: n, rows: rows, others: others, depth: depth}
		if depth < ruleDepth {
			t.next = c.best(rows)
		}
		return t
	}
	root := &model.Node{}
	twigs := []twig{sprout(root, rows, s.without(rows), 0)}
	for range turns {
		best := 0
		for j, t := range twigs {
			if t.next.gain > twigs[best].next.gain {
				best = j
			}
		}
		if t := twigs[best]; t.next.gain > 0 {
			*t.node = s.question(t.next)
			low, high := s.part(t.rows, t.next)
			othersLow, othersHigh := s.part(t.others, t.next)
			twigs[best] = sprout(t.node.Low, low, othersLow, t.depth+1)
			twigs = append(twigs, sprout(t.node.High, high, othersHigh, t.depth+1))
		}
		enter(chosen)
	}
	return root
}
