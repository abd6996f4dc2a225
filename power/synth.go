package power

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/rng"
)

// Synthesize draws one study's outcome table. Its population's headroom is
// w.Gap for every agent and benchmark.
func Synthesize(w World, d Design, seed uint64) (*outcome.Table, error) {
	natures, d, err := w.natures(d)
	if err != nil {
		return nil, err
	}
	n := &natures[rng.Mix(seed)%uint64(len(natures))]
	if err := n.tune(w.Gap); err != nil {
		return nil, err
	}
	return newGrower(d).grow(n, seed)
}

// The streams of one study. Each part has its own, so that designs which differ
// in one respect see the same luck in the others.
const (
	streamPoints = iota
	streamRollouts
	streamDeepening
	streamSteps
	streamAnalysis
)

// A grower draws the tables of one design. Each reuses the memory of the last.
type grower struct {
	Design
	*nature
	table                            outcome.Table
	tasks, seeds, agents, benchmarks []string

	q     []float64 // The chance of success, by point and macro; NaN if masked.
	first []outcome.Row
	luck  []uint32

	task, point term // Scratch.

	// outlooks sums over the tasks that have a point, if the nature has a forecast.
	outlooks map[stratum]outlook
}

func newGrower(d Design) *grower {
	g := &grower{Design: d, tasks: labels("task", d.Tasks), seeds: labels("", d.Seeds), agents: []string{""}, benchmarks: []string{""}}
	g.outlooks = map[stratum]outlook{}
	if d.Agents > 1 {
		g.agents = labels("agent", d.Agents)
	}
	if d.Benchmarks > 1 {
		g.benchmarks = labels("benchmark", d.Benchmarks)
	}
	g.table = outcome.Table{Paired: true, Replicates: labels("", d.Replicates), Actions: make([]outcome.Action, d.Macros)}
	if d.Adaptive {
		g.table.Replicates = labels("", deepening*d.Replicates)
	}
	return g
}

// labels numbers n things from 1. Names are padded, so that they sort.
func labels(prefix string, n int) []string {
	width := 0
	if prefix != "" {
		width = len(strconv.Itoa(n))
	}
	list := make([]string, n)
	for i := range list {
		list[i] = fmt.Sprintf("%s%0*d", prefix, width, i+1)
	}
	return list
}

func (g *grower) grow(n *nature, seed uint64) (*outcome.Table, error) {
	g.reset(n)
	r := rng.New(seed, streamPoints)
	for _, benchmark := range g.benchmarks {
		for _, task := range g.tasks {
			g.addTask(n, benchmark, task, g.agents, g.seeds, r)
		}
	}
	return g.rollOutAll(seed)
}

// reset empties the table for a study of a nature.
func (g *grower) reset(n *nature) {
	t := &g.table
	g.nature, g.q, t.Points, t.SideEffects = n, g.q[:0], t.Points[:0], n.sideEffects > 0
	clear(g.outlooks)
	for a, name := range n.names {
		t.Actions[a].Name = name
	}
}

// addTask draws a task of a nature, and appends its points and their true values.
func (g *grower) addTask(n *nature, benchmark, name string, agents, seeds []string, r *rand.Rand) {
	n.drawTerm(&g.task, r)
	first := len(g.table.Points)
	for _, seed := range seeds {
		for _, agent := range agents {
			if r.Float64() < n.alertRate {
				g.table.Points = append(g.table.Points, outcome.Point{Agent: agent, Benchmark: benchmark, Task: name, Seed: seed})
				g.q = n.appendValues(g.q, &g.task, &g.point, n.drawPattern(r), r)
			}
		}
	}
	if n.forecast == nil {
		return
	}
	own := n.forecast(&g.task)
	for _, agent := range agents {
		if slices.ContainsFunc(g.table.Points[first:], func(p outcome.Point) bool { return p.Agent == agent }) {
			sum := g.outlooks[stratum{agent, benchmark}]
			sum.add(1, own)
			g.outlooks[stratum{agent, benchmark}] = sum
		}
	}
}

// rollOutAll draws the rows of the points that were added.
func (g *grower) rollOutAll(seed uint64) (*outcome.Table, error) {
	t := &g.table
	if len(t.Points) == 0 {
		return nil, inputError("no seed raised an alert; raise the alert rate, or run more tasks or seeds")
	}
	src, replicates := rng.Source(seed, streamRollouts), g.Replicates
	if g.Adaptive {
		replicates = firstReplicates
	}
	t.Rows = slices.Grow(t.Rows[:0], len(g.q)*g.Replicates)
	for point := range t.Points {
		g.addRows(src, point, nil, replicates)
	}
	if g.Adaptive {
		g.deepen(src, rng.New(seed, streamDeepening))
	}
	if g.steps > 0 {
		g.drawSteps(rng.Source(seed, streamSteps))
	}
	return t, nil
}

// addRows appends a point's rows, with n replicates in each feasible cell. If
// earlier holds the rows of its first stage, only the rest are drawn.
func (g *grower) addRows(src *rand.PCG, point int, earlier []outcome.Row, n int) {
	from := 0
	if earlier != nil {
		from = firstReplicates
	}
	g.luck = g.luck[:0]
	for range n - from {
		g.luck = append(g.luck, uint32(src.Uint64()))
	}
	shared, harm, rows := odds(math.Sqrt(g.sharing)), odds(g.sideEffects), g.table.Rows
	for a, q := range g.q[point*g.Macros:][:g.Macros] {
		for len(earlier) > 0 && int(earlier[0].Action) == a {
			rows, earlier = append(rows, earlier[0]), earlier[1:]
		}
		if math.IsNaN(q) {
			if from == 0 {
				rows = append(rows, outcome.Row{Point: int32(point), Action: int32(a), Infeasible: true})
			}
			continue
		}
		start, success := len(rows), odds(q)
		rows = slices.Grow(rows, len(g.luck))[:start+len(g.luck)]
		for r, common := range g.luck {
			row := &rows[start+r]
			row.Point, row.Action, row.Replicate = int32(point), int32(a), int32(from+r)
			row.Success = rollOut(src.Uint64(), common, shared, success)
			row.SideEffect, row.Infeasible, row.Deep = harm > 0 && src.Uint64()>>32 < harm, false, from > 0
		}
	}
	g.table.Rows = rows
}

// drawSteps gives each rollout a length that is unrelated to its outcome.
func (g *grower) drawSteps(src *rand.PCG) {
	steps := make([]float64, len(g.table.Rows))
	extra := distuv.Poisson{Lambda: max(g.steps-1, math.SmallestNonzeroFloat64), Src: src}
	for i, row := range g.table.Rows {
		if steps[i] = math.NaN(); row.Usable() {
			steps[i] = 1 + extra.Rand()
		}
	}
	g.table.Measures = map[outcome.Measure][]float64{outcome.Steps: steps}
}
