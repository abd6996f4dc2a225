package estim

import (
	"maps"
	"slices"
)

// A shortfall is the rows that one cell lacks at one stage.
type shortfall struct {
	point  *fork
	action int32
	stage  int
	rows   int
	absent bool // The cell has no row at all.
}

// shortfalls finds the absent and the short cells of the main points. A cell should have as
// many rows as its point's longest cell, and as is usual in its stratum, unless one rollout
// tells all.
func (f *forks) shortfalls(opt GapOptions) (found []shortfall) {
	if opt.Absent == AbsentByDesign || f.oneGrid() {
		return nil
	}
	longest := make([][stages]int, len(f.points))
	f.eachMainCell(func(i int, _ int32, c span) {
		for stage, n := range f.tried(c) {
			if !f.Rows[c.from].Infeasible {
				longest[i][stage] = max(longest[i][stage], n)
			}
		}
	})
	expected, usual := f.expectedActions(opt.Evidence), f.usualRows(longest)

	cells := make([]span, len(f.Actions))
	for i := range f.points {
		p := &f.points[i]
		if !isMain(p) {
			continue
		}
		clear(cells)
		f.eachCell(p.site, func(action int32, c span) { cells[action] = c })
		for action, c := range cells {
			absent := c == span{}
			if !expected[p.place.Stratum][action] || !absent && (f.Rows[c.from].Infeasible || opt.Deterministic) {
				continue
			}
			for stage, n := range f.tried(c) {
				want := max(longest[i][stage], usual[p.place.Stratum][stage], 1)
				if n < want && (stage == firstStage || longest[i][stage] > 0) {
					found = append(found, shortfall{p, int32(action), stage, want - n, absent})
				}
			}
		}
	}
	return found
}

// oneGrid reports whether every point is a grid of one size, with every action.
func (f *forks) oneGrid() bool {
	return !slices.ContainsFunc(f.points, func(p fork) bool {
		return !p.grid || len(p.macros) < len(f.Actions) || p.blocks != f.points[0].blocks
	})
}

// expectedActions says, by stratum, which candidates each point should have: all that any
// point has. Studies declare their own, so with their evidence each stratum is taken apart.
func (f *forks) expectedActions(evidence *Evidence) [][]bool {
	expected := slices.Repeat([][]bool{make([]bool, len(f.Actions))}, len(f.strata))
	for id := 0; evidence != nil && !evidence.Partial && id < len(expected); id++ {
		expected[id] = make([]bool, len(f.Actions))
	}
	f.eachMainCell(func(i int, action int32, _ span) { expected[f.points[i].place.Stratum][action] = true })
	return expected
}

// usualRows returns, by stratum and stage, the most common length of a point's longest cell.
func (f *forks) usualRows(longest [][stages]int) [][stages]int {
	usual := make([][stages]int, len(f.strata))
	for stage := range stages {
		points := make([]map[int]int, len(f.strata))
		for id := range points {
			points[id] = map[int]int{}
		}
		for i := range f.points {
			if n := longest[i][stage]; n > 0 {
				points[f.points[i].place.Stratum][n]++
			}
		}
		for id, counts := range points {
			usual[id][stage] = mode(counts)
		}
	}
	return usual
}

// mode returns the largest of the most common keys, or 0 if there is none.
func mode(counts map[int]int) (best int) {
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		if counts[key] >= counts[best] {
			best = key
		}
	}
	return best
}

// tried returns the number of rows that a cell has at each stage alone, errors included.
func (f *forks) tried(c span) (n [stages]int) {
	n[firstStage] = int(c.to - c.from)
	for row := c.from; f.adaptive && row < c.to; row++ {
		if f.Rows[row].Deep {
			n[firstStage], n[deepStage] = n[firstStage]-1, n[deepStage]+1
		}
	}
	return n
}

// eachMainCell visits the cells of candidates at the main points, which are f.points[i].
func (f *forks) eachMainCell(visit func(i int, action int32, c span)) {
	for i := range f.points {
		if p := &f.points[i]; isMain(p) {
			f.eachCell(p.site, func(action int32, c span) {
				if f.competes(action) {
					visit(i, action, c)
				}
			})
		}
	}
}
