package pool

import (
	"gonum.org/v1/gonum/floats"

	"github.com/forkgap/forkgap/bootstrap"
	"github.com/forkgap/forkgap/internal/exact"
)

// Independent returns the number of the group's independent parts: its units if the tasks
// are taken as fixed, and otherwise its tasks.
func (g *Group) Independent() int {
	if g.opt.Scheme == bootstrap.Seed {
		return g.Units()
	}
	return g.Tasks()
}

// parts returns the mean of x in each independent part, and that part's weight. No value
// may be missing.
func (g *Group) parts(x []float64) (means, weights []float64) {
	cells, strata, pooled := g.tally(x)
	means, weights = make([]float64, g.Independent()), make([]float64, g.Independent())
	for _, e := range g.entries {
		c := g.cells[e.cell]
		part, w := c.task, 1/(pooled.n*strata[c.stratum].n*cells[e.cell].n)
		if g.opt.Scheme == bootstrap.Seed {
			part = e.unit
		}
		means[part] += w * x[e.member]
		weights[part] += w
	}
	floats.Div(means, weights)
	return means, weights
}

// Upper returns Gaffke's upper limit for the mean of x. It allows for parts that the
// sample missed, which may be as high as most.
func (g *Group) Upper(x []float64, most, tail float64) float64 {
	means, weights := g.parts(x)
	return exact.MeanUpper(means, weights, most, tail)
}

// Lower is the mirror image of [Group.Upper].
func (g *Group) Lower(x []float64, least, tail float64) float64 {
	means, weights := g.parts(x)
	floats.Scale(-1, means)
	return -exact.MeanUpper(means, weights, -least, tail)
}
