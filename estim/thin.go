package estim

import (
	"math"
	"slices"

	"github.com/forkgap/forkgap/estim/outcome"
)

// A Thinned is the headroom from the first few replicates of each cell.
type Thinned struct {
	Replicates int `json:"replicates"`
	Headroom
}

// Thin analyses a table as if it had fewer replicates, for up to about a dozen
// counts from 1 to all, to show how the estimators close in on the headroom. It
// keeps each cell's first replicates. Under adaptive replication it reads only the
// first stage, since the second is not a fair sample of the points.
func Thin(t *outcome.Table, opt GapOptions) ([]Thinned, error) {
	f, err := newForks(t)
	if err != nil {
		return nil, err
	}
	if f.survey().sorted() && !f.Paired { // The first few would all be alike.
		if f, err = newForks(f.shuffled(opt.Seed)); err != nil {
			return nil, err
		}
	}
	var rows []outcome.Row
	var order []int // Each row's place in its cell.
	for _, p := range f.pick(isMain) {
		f.eachCell(p.site, func(action int32, c span) {
			n := 0
			for _, r := range f.Rows[c.from:c.to] {
				if f.competes(action) && (r.Infeasible || f.inStage(&r, firstStage)) {
					n, r.Deep = n+1, false
					rows, order = append(rows, r), append(order, n)
				}
			}
		})
	}
	if rows == nil {
		return nil, nil
	}

	thin := outcome.Table{Points: f.Points, Actions: f.Actions, Replicates: f.Replicates, Paired: f.Paired, SideEffects: f.SideEffects, Features: f.Features}
	opt.Scope, opt.MainStrata = Estimators, []string{}
	var results []Thinned
	for n, most := 1, slices.Max(order); ; n = min(max(n+1, int(math.Round(float64(n)*math.Pow(float64(most), 1.0/9)))), most) {
		thin.Rows = thin.Rows[:0]
		for i, r := range rows {
			if order[i] <= n {
				thin.Rows = append(thin.Rows, r)
			}
		}
		r, _, err := decide(&thin, opt)
		if err != nil {
			return nil, err
		}
		if results = append(results, Thinned{n, r.Headroom}); n == most {
			return results, nil
		}
	}
}
