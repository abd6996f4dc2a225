package estim

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/forkgap/forkgap/estim/internal/pool"
	"github.com/forkgap/forkgap/estim/internal/score"
	"github.com/forkgap/forkgap/estim/outcome"
)

// A Gauge measures any choice of actions against the oracle and the best fixed
// ranking, with the weights and the estimator of [Gap]. It is safe for
// concurrent use.
type Gauge struct {
	s      *sample
	lambda float64     // The price of a chooser's own cost.
	q      [][]float64 // By point: an unbiased value of each feasible action.
	own    []float64   // By point: that of the sample's best ranking.
}

// Gauges holds the gauges of one table. Those that it has no use for are nil.
type Gauges struct {
	Success   *Gauge // The outcome, at natural first alerts.
	CostAware *Gauge // The same points, net of cost and side effects.
	Later     *Gauge // The outcome, at later natural alerts.

	Warnings []string
}

// NewGauges prepares a table for measuring choices. It does not change it.
func NewGauges(t *outcome.Table, opt GapOptions) (*Gauges, error) {
	opt.Scope = VerdictOnly
	r, s, err := mainSample(t, opt)
	if err != nil {
		return nil, err
	}
	g := &Gauges{Success: newGauge(s)}
	if worth, _ := s.netValue(r); worth != nil && len(s.points) > 0 {
		net, err := s.newSample(s.pick(isMain), worth, s.opt, score.Want{})
		if err != nil {
			return nil, err
		}
		net.ceiling = math.Inf(1)
		g.CostAware = newGauge(net)
		g.CostAware.lambda = opt.Lambda * indicator(s.Measures[opt.Cost] != nil)
	}
	if points := s.pick(isLater); len(points) > 0 {
		later, err := s.newSample(points, nil, s.opt, score.Want{})
		if err != nil {
			return nil, err
		}
		g.Later = newGauge(later)
	}
	g.Warnings = r.Warnings
	return g, nil
}

func newGauge(s *sample) *Gauge {
	if len(s.points) == 0 {
		return nil
	}
	g := &Gauge{s: s, q: make([][]float64, len(s.points)), own: make([]float64, len(s.points))}
	for _, st := range s.strata {
		for k, i := range st.at {
			macros := s.points[i].macros
			first := slices.IndexFunc(st.Ranking, func(action int32) bool { return slices.Contains(macros, action) })
			g.q[i], g.own[i] = st.Q[k], st.Q[k][slices.Index(macros, st.Ranking[first])]
		}
	}
	return g
}

// Merged returns the gauge with its strata taken as one, so that every task weighs
// the same. That suits a small part of the points, where a stratum with one task would
// otherwise weigh as much as all of another's. Each point keeps its stratum's ranking.
func (g *Gauge) Merged() *Gauge {
	merged, s := *g, *g.s
	merged.s, s.members = &s, slices.Clone(s.members)
	for i := range s.members {
		s.members[i].Stratum, s.members[i].Benchmark = 0, 0
	}
	return &merged
}

// Each visits the gauge's points, with their feasible actions in order of name.
// The points belong to the table, and come in an order that depends on outcomes.
func (g *Gauge) Each(visit func(p *outcome.Point, feasible []string)) {
	for _, p := range g.s.points {
		feasible := make([]string, len(p.macros))
		for j, action := range p.macros {
			feasible[j] = g.s.Actions[action].Name
		}
		visit(p.Point, feasible)
	}
}

// Headroom returns that of the points that keep accepts, or of all if it is nil.
func (g *Gauge) Headroom(keep func(*outcome.Point) bool) (Headroom, error) {
	h, _, err := g.s.headroom(g.group(keep))
	return h, err
}

func (g *Gauge) group(keep func(*outcome.Point) bool) *pool.Group {
	return g.s.group(func(i int) bool { return keep == nil || keep(g.s.points[i].Point) })
}

// A Chooser names a feasible action at each point, and says how much of
// [GapOptions.Cost] it spent on choosing. It must not have read the outcomes of
// the point's task.
type Chooser func(p *outcome.Point) (action string, spent float64)

// earned returns an unbiased value of the choice at each point.
func (g *Gauge) earned(choose Chooser) ([]float64, error) {
	values := make([]float64, len(g.q))
	for i, p := range g.s.points {
		action, spent := choose(p.Point)
		j := slices.Index(p.macros, g.s.actionNamed(action))
		if j < 0 {
			return nil, inputError("%q was chosen at %v, where it is not a feasible candidate", action, p.Point)
		}
		values[i] = g.q[i][j] - g.lambda*spent
	}
	return values, nil
}

// Regret returns how far a chooser is behind the oracle at the points that keep
// accepts. That is the headroom over the chooser in place of a ranking, so its
// estimate usually understates it, and its interval is for the true value.
func (g *Gauge) Regret(choose Chooser, keep func(*outcome.Point) bool) (Headroom, error) {
	earned, err := g.earned(choose)
	if err != nil {
		return noHeadroom, err
	}
	// The scores lower and plugin subtract the sample's best ranking. The others
	// subtract held-out ones, and each moves as its like does.
	s, behind := *g.s, minus(g.own, earned)
	s.lower, s.plugin = plus(s.lower, behind), plus(s.plugin, behind)
	if s.moment != nil {
		s.moment = plus(s.plugin, minus(s.moment, s.maxBound))
	}
	if s.firstEstimate != nil {
		s.firstEstimate = plus(s.lower, minus(s.firstEstimate, s.estimate))
	}
	s.estimate, s.maxBound, s.seen = s.lower, s.plugin, slices.Clone(s.lower)
	for i, single := range s.single {
		if single > 0 {
			s.seen[i] = s.plugin[i]
		}
	}
	h, _, err := s.headroom(g.group(keep))
	return h, err
}

func plus(a, b []float64) []float64  { return floats.AddTo(make([]float64, len(a)), a, b) }
func minus(a, b []float64) []float64 { return floats.SubTo(make([]float64, len(a)), a, b) }
