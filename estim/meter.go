package estim

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/parallel"
)

// The figures that a policy has at each point. The table's measures come last.
const (
	figureSuccess = iota
	figureCoverage
	figureRescue
	figureHarm
	figureSideEffect
	figureMeasures
	figureCount = figureMeasures + mostMeasures
)

// mostMeasures is the length of [outcome.Measures]. It sizes arrays, so a test holds
// it to that.
const mostMeasures = 6

// A meter works out the figures of policies at every point of a sample.
type meter struct {
	*sample
	measures []outcome.Measure
	values   [][]float64 // Of the measures, by row.
	rescue   bool
	figures  []int // Those that this table has.
}

func newMeter(s *sample, binary bool) *meter {
	m := &meter{sample: s, measures: s.recorded(), rescue: binary && s.control >= 0, figures: []int{figureSuccess, figureCoverage}}
	if m.rescue {
		m.figures = append(m.figures, figureRescue, figureHarm)
	}
	if s.SideEffects {
		m.figures = append(m.figures, figureSideEffect)
	}
	for i, measure := range m.measures {
		m.values, m.figures = append(m.values, s.Measures[measure]), append(m.figures, figureMeasures+i)
	}
	return m
}

// A reading holds weighted sums of the figures. Weights are kept by figure,
// since any of them can be missing in a row.
type reading [figureCount]struct{ sum, weight float64 }

func (r *reading) add(figure int, x, weight float64) {
	if !math.IsNaN(x) {
		r[figure].sum += weight * x
		r[figure].weight += weight
	}
}

func (r *reading) mean(figure int) float64 { return r[figure].sum / r[figure].weight }

// pointsAtOnce is the number of points in one job.
const pointsAtOnce = 4096

// measure returns each policy's figures, by point of the sample.
func (m *meter) measure(policies []policy) [][figureCount][]float64 {
	columns := make([][figureCount][]float64, len(policies))
	for n := range columns {
		for _, figure := range m.figures {
			columns[n][figure] = make([]float64, len(m.points))
		}
	}
	for _, st := range m.strata {
		parallel.Each((len(st.at)+pointsAtOnce-1)/pointsAtOnce, m.opt.Workers, func(job int) {
			probe := &probe{meter: m, st: st, cells: make([]span, len(m.Actions))}
			for k := job * pointsAtOnce; k < min((job+1)*pointsAtOnce, len(st.at)); k++ {
				probe.moveTo(k)
				for n, pol := range policies {
					probe.record(pol, &columns[n])
				}
			}
		})
	}
	return columns
}

// A probe reads one point of a stratum at a time.
type probe struct {
	*meter
	st      *stratum
	p       *fork
	k, deep int    // The point's place in each stage's matrix; deep may be -1.
	cells   []span // By action, and empty where it is infeasible.
	control span
	counts  []float64
}

func (pr *probe) moveTo(k int) {
	pr.k, pr.p = k, pr.points[pr.st.at[k]]
	var deepened bool
	if pr.deep, deepened = slices.BinarySearch(pr.st.Parent, k); !deepened {
		pr.deep = -1
	}
	clear(pr.cells)
	pr.eachCell(pr.p.site, func(action int32, rows span) {
		if !pr.Rows[rows.from].Infeasible {
			pr.cells[action] = rows
		}
	})
	if pr.meter.control >= 0 {
		pr.control = pr.cells[pr.meter.control]
	}
}

func (pr *probe) record(pol policy, columns *[figureCount][]float64) {
	action, i := pol.action, pr.st.at[pr.k]
	covered := action < 0 || pr.cells[action] != span{}
	if !covered && pol.kind != BaselineAction && pr.meter.control >= 0 {
		action = pr.meter.control
	}

	var first, deep reading
	pr.read(&first, pol.kind, action, firstStage)
	if pr.deep >= 0 {
		pr.read(&deep, pol.kind, action, deepStage)
	}
	for _, figure := range pr.figures {
		x := first.mean(figure)
		if pr.deep >= 0 {
			x += (deep.mean(figure) - x) / pr.p.DeepenP
		}
		columns[figure][i] = x
	}

	// A candidate's success comes from the estimator itself, so that the oracle
	// less the best ranking is the estimate.
	q := pr.st.Q[pr.k]
	if action < 0 {
		columns[figureSuccess][i] = floats.Dot(pr.st.Held[pr.k], q) + pr.st.Estimate[pr.k]*indicator(pol.kind == Oracle)
	} else if pr.st.Parent != nil {
		if j, ok := slices.BinarySearch(pr.p.macros, action); ok {
			columns[figureSuccess][i] = q[j]
		}
	}
	columns[figureCoverage][i] = indicator(covered)

	// Adaptive weights leave rescue and harm noisier than success. Their
	// difference is known to be that of two successes, and is set to it.
	if j, ok := slices.BinarySearch(pr.p.macros, pr.meter.control); ok && pr.rescue && pr.st.Parent != nil {
		rescue, harm := &columns[figureRescue][i], &columns[figureHarm][i]
		off := columns[figureSuccess][i] - q[j] - (*rescue - *harm)
		*rescue, *harm = *rescue+off/2, *harm-off/2
	}
}

// read adds up the rows that a policy rests on at one stage.
func (pr *probe) read(r *reading, kind PolicyKind, action int32, stage int) {
	switch kind {
	case BestRanking:
		for j, share := range pr.st.Held[pr.k] {
			if share > 0 {
				var cell reading
				pr.addCell(&cell, pr.p.macros[j], stage, nil)
				for _, figure := range pr.figures {
					r.add(figure, cell.mean(figure), share)
				}
			}
		}
	case Oracle:
		k, chosen := len(pr.p.macros), pr.st.Scores.First.Chosen[pr.k]
		if stage == deepStage {
			chosen = pr.st.Scores.Deep.Chosen[pr.deep]
		}
		pr.counts = append(pr.counts[:0], make([]float64, len(chosen))...)
		pr.eachRollout(pr.p, stage, func(_ int32, j, block int) { pr.counts[block*k+j]++ })
		for j, action := range pr.p.macros {
			pr.addCell(r, action, stage, func(row int32) float64 {
				at := int(pr.block[stage][row])*k + j
				return chosen[at] / pr.counts[at]
			})
		}
	default:
		pr.addCell(r, action, stage, nil)
	}
}

// addCell adds the rows of an action, with equal weights if weight is nil.
//
// Rescue and harm pair each row with the control's of the same replicate. If
// the two have none in common, they were independent, and every row is set
// against the control's mean.
func (pr *probe) addCell(r *reading, action int32, stage int, weight func(row int32) float64) {
	paired, success, total := false, 0.0, 0.0
	pr.eachPair(pr.cells[action], pr.control, stage, func(row, partner int32) {
		w := 1.0
		paired = paired || partner >= 0
		if weight != nil {
			if w = weight(row); w == 0 {
				return
			}
		}
		y := pr.outcome(row)
		success, total = success+w*y, total+w
		if partner >= 0 {
			base := pr.outcome(partner)
			r.add(figureRescue, y*(1-base), w)
			r.add(figureHarm, (1-y)*base, w)
		}
		r.add(figureSideEffect, indicator(pr.Rows[row].SideEffect), w)
		for m, values := range pr.values {
			r.add(figureMeasures+m, values[row], w)
		}
	})
	if total == 0 {
		return
	}
	y := success / total
	r.add(figureSuccess, y, total)
	if pr.rescue && !paired {
		sum, runs := 0.0, 0.0
		pr.eachPair(pr.control, span{}, stage, func(row, _ int32) { sum, runs = sum+pr.outcome(row), runs+1 })
		r.add(figureRescue, y*(1-sum/runs), total)
		r.add(figureHarm, (1-y)*sum/runs, total)
	}
}

// eachPair visits the rows of a cell that a stage reads, each with the row of
// the other cell that shared its seed, or -1.
func (f *forks) eachPair(c, other span, stage int, visit func(row, partner int32)) {
	paired, at := f.Paired || c == other, other.from
	for row := c.from; row < c.to; row++ {
		r := &f.Rows[row]
		if !f.inStage(r, stage) {
			continue
		}
		for paired && at < other.to && f.Rows[at].Replicate < r.Replicate {
			at++
		}
		if paired && at < other.to && f.Rows[at].Replicate == r.Replicate && f.inStage(&f.Rows[at], stage) {
			visit(row, at)
		} else {
			visit(row, -1)
		}
	}
}
