package power

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/forkgap/forkgap/bootstrap"
	"github.com/forkgap/forkgap/estim"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/parallel"
	"github.com/forkgap/forkgap/internal/rng"
)

// Options control a simulation. Start from [DefaultOptions].
type Options struct {
	// Rule is how each study is analysed. Its Seed and Workers are those of the
	// whole simulation, and its Resamples default to 1,000. If it declares outcomes
	// deterministic, the world is made so: each point's luck is fixed, at the same gap.
	Rule estim.GapOptions `json:"rule"`

	// Studies is the number behind each reported rate.
	Studies int `json:"studies"`

	// Progress, if set, is told of each finished study, from any goroutine.
	Progress func(stage string, done, total int) `json:"-"`
}

// DefaultOptions returns the standard rule and 1,000 studies.
func DefaultOptions() Options { return Options{Rule: estim.DefaultGapOptions(), Studies: 1000} }

const (
	// simulatedResamples is enough, since their error averages out over studies.
	simulatedResamples = 1000

	maxStudies = 1_000_000
)

func (o Options) check() error {
	if o.Studies < 1 || o.Studies > maxStudies {
		return inputError("the number of studies is %d; give 1 to %d", o.Studies, maxStudies)
	}
	return o.Rule.Check()
}

// TheseTasks reports whether studies speak of their own tasks on new seeds, and
// not of new tasks like them. The rule declares that by resampling seeds.
func (o Options) TheseTasks() bool { return o.Rule.Scheme == bootstrap.Seed }

// each runs n studies on every core, each with the seed that path and its own
// number give. A study can end the run early by returning false. If studies
// fail, the error is that of the first.
func (o Options) each(ctx context.Context, stage string, n int, path []uint64, study func(i int, seed uint64) (bool, error)) error {
	var done atomic.Int64
	var stop atomic.Bool
	errs := make([]error, n)
	parallel.Each(n, o.Rule.Workers, func(i int) {
		if stop.Load() || ctx.Err() != nil {
			return
		}
		more, err := study(i, rng.Derive(rng.Derive(o.Rule.Seed, path...), uint64(i)))
		if errs[i] = err; err != nil || !more {
			stop.Store(true)
		}
		if o.Progress != nil {
			o.Progress(stage, int(done.Add(1)), n)
		}
	})
	return cmp.Or(ctx.Err(), cmp.Or(errs...))
}

// A Study is the result of one simulated study.
type Study struct {
	estim.Headroom
	Verdict estim.Verdict

	// Truth is the headroom that the study estimates. That is the world's gap,
	// unless [Options.TheseTasks]. Then it is the headroom of the tasks that gave
	// the study a point, on new seeds, over those tasks' own best ranking.
	Truth estim.Number

	// NearBest is the greatest share of points at which any one macro is near
	// the best. Like the textbook intervals, it needs the scope Estimators.
	NearBest estim.Number
}

// Simulate draws studies and analyses each with [estim.Gap]. Study i depends
// only on the seed and on i. A study that the estimator refuses, or can give no
// interval, is an error and never counts as a verdict.
//
// The rule's scope is taken as VerdictOnly unless it is Estimators.
func Simulate(ctx context.Context, w World, d Design, opt Options) ([]Study, error) {
	l, err := newJudgingLab(w, d, opt)
	if err != nil {
		return nil, err
	}
	return l.simulate(ctx, w.Gap, l.design, opt.Studies)
}

// A lab runs studies in one world, at any gap and design.
type lab struct {
	Options
	world  World  // The one that was asked about, with its defaults.
	design Design // Likewise.
	stage  string // Added to what Progress is told.

	natures []nature
	tuned   map[float64][]nature

	// ownTruth has each study's Truth worked out from its own tasks. A search only
	// counts verdicts, and spares that time.
	ownTruth bool

	// memo, if set, holds a Study for each studyKey that has been run under
	// these options.
	memo *sync.Map
}

type studyKey struct {
	World
	Design
	seed uint64
}

func newLab(w World, d Design, opt Options) (*lab, error) {
	natures, d, err := w.natures(d)
	if err = cmp.Or(err, opt.check()); err != nil {
		return nil, err
	}
	opt.Rule.Resamples = cmp.Or(opt.Rule.Resamples, simulatedResamples)
	if opt.Rule.Scope != estim.Estimators {
		opt.Rule.Scope = estim.VerdictOnly
	}
	if opt.Rule.Deterministic && w.SideEffects > 0 {
		return nil, inputError("simulated side effects are random, so outcomes with them cannot be deterministic; leave out one of the two")
	}
	for i := range natures {
		natures[i].steps = 0 // The verdict does not read them.
		natures[i].deterministic = natures[i].deterministic || opt.Rule.Deterministic
	}
	return &lab{Options: opt, world: w.complete(), design: d, natures: natures, tuned: map[float64][]nature{}}, nil
}

// newJudgingLab returns a lab whose studies have the Truth of the rule's scope.
func newJudgingLab(w World, d Design, opt Options) (*lab, error) {
	l, err := newLab(w, d, opt)
	if err != nil {
		return nil, err
	}
	l.ownTruth = opt.TheseTasks()
	return l, nil
}

func (l *lab) at(gap float64) ([]nature, error) {
	if l.tuned[gap] == nil {
		natures, errs := slices.Clone(l.natures), make([]error, len(l.natures))
		parallel.Each(len(natures), l.Rule.Workers, func(i int) {
			if errs[i] = natures[i].tune(gap); l.ownTruth {
				natures[i].forecast = natures[i].forecaster()
			}
		})
		if err := cmp.Or(errs...); err != nil {
			return nil, err
		}
		l.tuned[gap] = natures
	}
	return l.tuned[gap], nil
}

// run hands each of n studies to visit, until that returns false. Study i comes
// from nature i, counting round.
func (l *lab) run(ctx context.Context, gap float64, d Design, n int, path []uint64, visit func(i int, s Study) bool) error {
	natures, err := l.at(gap)
	if err != nil {
		return err
	}
	if _, err := d.complete(); err != nil {
		return err
	}
	growers := sync.Pool{New: func() any { return newGrower(d) }}
	stage := fmt.Sprintf("%s%s world, %.3g pp, %s", l.stage, l.world.Kind, 100*gap, d.size())
	w := l.world
	if w.Gap = gap; gap == 0 { // Without special tasks, these pairs are the same world.
		w.Kind = cmp.Or(map[Kind]Kind{Clustered: Sparse, Mixed: Rare}[w.Kind], w.Kind)
	}
	return l.each(ctx, stage, n, path, func(i int, seed uint64) (bool, error) {
		key := studyKey{w, d, seed}
		if l.memo != nil {
			if s, ok := l.memo.Load(key); ok {
				return visit(i, s.(Study)), nil
			}
		}
		g := growers.Get().(*grower)
		defer growers.Put(g)
		table, err := g.grow(&natures[i%len(natures)], seed)
		if err != nil {
			return false, err
		}
		s, err := l.analyse(g, table, gap, seed)
		if err != nil {
			return false, err
		}
		if l.memo != nil {
			l.memo.Store(key, s)
		}
		return visit(i, s), nil
	})
}

// analyse runs the estimator on the table that g drew last, in a world of that gap.
func (l *lab) analyse(g *grower, table *outcome.Table, gap float64, seed uint64) (Study, error) {
	rule := l.Rule
	rule.Seed, rule.Workers = rng.Derive(seed, streamAnalysis), 1
	r, err := estim.Gap(table, rule)
	if err != nil {
		return Study{}, err
	}
	if !r.Upper.Known() {
		return Study{}, inputError("a study of %s had points in only one task, and so no interval; run more tasks, or raise the alert rate", g.size())
	}
	s := Study{Headroom: r.Headroom, Verdict: r.Verdict, Truth: estim.Number(gap), NearBest: unknown}
	if l.ownTruth {
		s.Truth = estim.Number(g.ownHeadroom())
	}
	if r.Descriptive != nil {
		s.NearBest = slices.Max(slices.Collect(maps.Values(r.Descriptive.NearBest)))
	}
	return s, nil
}

func (l *lab) simulate(ctx context.Context, gap float64, d Design, n int, path ...uint64) ([]Study, error) {
	studies := make([]Study, n)
	err := l.run(ctx, gap, d, n, path, func(i int, s Study) bool {
		studies[i] = s
		return true
	})
	if err != nil {
		return nil, err
	}
	return studies, nil
}
