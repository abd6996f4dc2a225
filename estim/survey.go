package estim

import (
	"math"
	"slices"

	"github.com/forkgap/forkgap/estim/outcome"
)

// A census counts what is unusual among the main analysis's points.
type census struct {
	Data
	points, pilots  int
	present         [][]bool // By stratum and action: whether it has any row.
	cells           []int    // By stratum: the number that have rows.
	sites           []int    // By stratum.
	errorsOnly      []bool   // By action.
	barren, wrecked int      // Points with nothing feasible, and with a cell of errors only.

	fewestTried, mostTried int // Rows in a cell's first stage, errors included.
	single                 int // Points with nothing to hold out.

	// Cells with several rollouts, and those of them that disagree.
	repeated, mixed int

	// How far outcomes move from one replicate to the next, in all and on
	// balance. The two are equal only if every cell is sorted the same way.
	travel, drift float64
}

// survey describes the data.
func (f *forks) survey() *census {
	c := &census{
		Data:        Data{Paired: f.Paired, SuccessOnly: !f.SideEffects, MinReplicates: math.MaxInt},
		fewestTried: math.MaxInt, present: make([][]bool, len(f.strata)), errorsOnly: make([]bool, len(f.Actions)),
		cells: make([]int, len(f.strata)), sites: make([]int, len(f.strata)),
	}
	for i := range f.points {
		if p := &f.points[i]; isMain(p) {
			c.addPoint(f, p)
		} else if p.Pilot {
			c.pilots++
		}
	}
	for action := range f.Actions {
		if f.candidate[action] && slices.ContainsFunc(c.present, func(has []bool) bool { return has != nil && has[action] }) {
			c.Actions++
		}
	}
	c.DroppedPoints, c.MinReplicates = c.barren+c.wrecked, min(c.MinReplicates, c.MaxReplicates)
	return c
}

func (c *census) addPoint(f *forks, p *fork) {
	st := p.place.Stratum
	if c.present[st] == nil {
		c.present[st] = make([]bool, len(f.Actions))
	}
	c.points++
	c.sites[st]++
	if p.blocks[p.lastStage()] == 1 && len(p.macros) > 1 {
		c.single++
	}
	switch {
	case len(p.macros) == 0 && !slices.ContainsFunc(f.Rows[p.from:p.to], func(r outcome.Row) bool { return r.Error }):
		c.barren++
	case p.blocks[firstStage] == 0:
		c.wrecked++
	case p.blocks[deepStage] > 0:
		c.Deepened++
	}
	if p.grid {
		for _, action := range p.macros {
			c.present[st][action] = true
		}
		c.cells[st] += len(p.macros)
		c.addGrid(f.Rows[p.from:p.to], p.blocks[firstStage])
		return
	}
	f.eachCell(p.site, func(action int32, rows span) {
		if !f.competes(action) {
			return
		}
		c.present[st][action] = true
		c.cells[st]++
		if !f.Rows[rows.from].Infeasible {
			c.errorsOnly[action] = !f.candidate[action]
			c.addCell(f, rows)
		}
	})
}

func (c *census) addCell(f *forks, rows span) {
	// Outcomes cannot be predicted, so they are summed and never branched on.
	var n, tried int
	var sum, partial, travel, first, last float64
	for i := rows.from; i < rows.to; i++ {
		r := &f.Rows[i]
		if !f.adaptive || !r.Deep {
			tried++
		}
		if r.Error {
			c.Errors++
			continue
		}
		y := r.Outcome()
		if n == 0 {
			first, last = y, y
		}
		n, sum, partial, travel, last = n+1, sum+y, partial+y*(1-y), travel+math.Abs(y-last), y
	}
	c.Rollouts, c.Successes, c.Fractional = c.Rollouts+n, c.Successes+sum, c.Fractional || partial > 0
	c.fewestTried, c.mostTried = min(c.fewestTried, tried), max(c.mostTried, tried)
	if n > 0 {
		c.MinReplicates, c.MaxReplicates = min(c.MinReplicates, n), max(c.MaxReplicates, n)
	}
	if n > 1 {
		c.repeated++
		c.travel, c.drift = c.travel+travel, c.drift+last-first
		c.mixed += int(math.Float64bits(0-travel) >> 63)
	}
}

// addGrid is addCell for cells of n rows each, all with an outcome.
func (c *census) addGrid(rows []outcome.Row, n int) {
	c.Rollouts, c.fewestTried, c.mostTried = c.Rollouts+len(rows), min(c.fewestTried, n), max(c.mostTried, n)
	c.MinReplicates, c.MaxReplicates = min(c.MinReplicates, n), max(c.MaxReplicates, n)
	if n > 1 {
		c.repeated += len(rows) / n
	}
	var sum, squares float64
	for ; len(rows) > 0; rows = rows[n:] {
		first := rows[0].Outcome()
		travel, last := 0.0, first
		for i := range rows[:n] {
			y := rows[i].Outcome()
			sum, squares, travel, last = sum+y, squares+y*y, travel+math.Abs(y-last), y
		}
		c.travel, c.drift, c.mixed = c.travel+travel, c.drift+last-first, c.mixed+int(math.Float64bits(0-travel)>>63)
	}
	c.Successes, c.Fractional = c.Successes+sum, c.Fractional || squares < sum
}

// sortedCells is the number of cells that, all in one order, cannot be chance.
const sortedCells = 20

// sorted reports whether every cell's replicates are in order of outcome.
func (c *census) sorted() bool { return c.mixed >= sortedCells && c.travel-math.Abs(c.drift) < 1e-6 }
