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

	doubts  *doubts // Nil at later alerts, of which nothing is claimed.
	success *Gauge  // Of a cost-aware gauge: that of the outcome alone.
}

// Gauges holds the gauges of one table. Success is never nil, and the others are
// if the table has no use for them.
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
	if len(s.points) == 0 {
		return nil, inputError("the table has no usable natural first alert; pilot points, injected ones and later alerts stay out")
	}
	g := &Gauges{Success: newGauge(s)}
	if g.Success.doubts, err = newDoubts(s, r, opt.Deterministic); err != nil {
		return nil, err
	}
	if worth, _ := s.netValue(r); worth != nil {
		net, err := s.newSample(s.pick(isMain), worth, s.opt, score.Want{})
		if err != nil {
			return nil, err
		}
		net.ceiling = math.Inf(1)
		g.CostAware = newGauge(net)
		g.CostAware.doubts, g.CostAware.success = g.Success.doubts, g.Success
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
	g := &Gauge{s: s, q: s.values(), own: make([]float64, len(s.points))}
	for _, st := range s.strata {
		for k, i := range st.at {
			g.own[i] = st.Q[k][st.Own[k]]
		}
	}
	return g
}

// values returns, by point, an unbiased value of each feasible action.
func (s *sample) values() [][]float64 {
	q := make([][]float64, len(s.points))
	for _, st := range s.strata {
		for k, i := range st.at {
			q[i] = st.Q[k]
		}
	}
	return q
}

// kept returns the group of the points that keep accepts, or of all if it is nil.
func (s *sample) kept(keep func(*outcome.Point) bool) *pool.Group {
	return s.group(func(i int) bool { return keep == nil || keep(s.points[i].Point) })
}

// merged returns the gauge with its strata taken as one.
func (g *Gauge) merged() *Gauge {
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

// A Chooser names a feasible action at each point, and says how much of
// [GapOptions.Cost] it spent on choosing. It must not have read the outcomes of
// the point's task.
type Chooser func(p *outcome.Point) (action string, spent float64)

// ScoreOptions say what [Gauge.Score] measures. Any of them may be left out.
type ScoreOptions struct {
	// Choose is what is scored. Without it, the regret is that of the best fixed
	// ranking, which is the headroom.
	Choose Chooser

	// Fixed is a ranking that was chosen on other tasks. A gain needs it and Choose.
	Fixed Chooser

	// Keep limits the score to the points that it accepts.
	Keep func(*outcome.Point) bool

	// Cluster names groups of tasks that are alike, such as families. The gain's
	// interval is then widened to hold for new groups.
	Cluster func(*outcome.Point) string

	// MergeStrata makes every task weigh the same, whatever its stratum. That suits a
	// small part of the points, where a stratum with one task would otherwise weigh
	// as much as all of another's. Each point keeps its stratum's ranking.
	MergeStrata bool
}

// A Score is how a chooser did.
type Score struct {
	Value Number // What it earned.

	// Gain is over the fixed ranking. Among nearly tied rankings a held-out one scores
	// too low, which flatters any rival, so the lower end also holds against the whole
	// sample's best ranking. Both ends allow for any outcomes of what is missing.
	Gain Interval

	// Regret is the headroom over the chooser in place of a ranking. So its estimate
	// usually understates it, and its interval is for the true value.
	Regret Headroom
}

// Score measures a chooser against the oracle and a fixed ranking.
func (g *Gauge) Score(opt ScoreOptions) (score Score, err error) {
	if opt.MergeStrata {
		g = g.merged()
	}
	group := g.s.kept(opt.Keep)
	score = Score{Value: unknown, Gain: noInterval, Regret: noHeadroom}
	if opt.Choose == nil {
		score.Regret, _, err = g.s.headroom(group)
		if err == nil && g.doubts != nil && g.success == nil {
			score.Regret.Interval, err = g.doubts.widenHeadroom(score.Regret.Interval, opt.Keep)
		}
		return score, err
	}
	earned, err := g.earned(opt.Choose)
	if err != nil {
		return score, err
	}
	score.Value = Number(group.Average(earned))
	if score.Regret, err = g.regret(group, earned); err == nil && opt.Fixed != nil && group.Size() > 0 {
		score.Gain, err = g.safeGain(opt)
	}
	return score, err
}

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

// regret is the headroom over what a chooser earned at each point.
func (g *Gauge) regret(group *pool.Group, earned []float64) (Headroom, error) {
	// The scores lower and plugin subtract the sample's best ranking. The others
	// subtract held-out ones, and each moves as its like does.
	s, behind := *g.s, minus(g.own, earned)
	s.lower, s.plugin = plus(s.lower, behind), plus(s.plugin, behind)
	if s.moment != nil {
		s.moment = plus(s.plugin, minus(s.moment, s.maxBound))
	}
	s.bound = plus(s.plugin, minus(s.bound, s.maxBound))
	s.estimate, s.maxBound = s.lower, s.plugin
	h, _, err := s.headroom(group)
	return h, err
}

func plus(a, b []float64) []float64  { return floats.AddTo(make([]float64, len(a)), a, b) }
func minus(a, b []float64) []float64 { return floats.SubTo(make([]float64, len(a)), a, b) }
