package estim

import (
	"cmp"
	"math"
	"slices"

	"github.com/forkgap/forkgap/bootstrap"
	"github.com/forkgap/forkgap/estim/internal/pool"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/phrase"
)

// Compare gives each arm's success in an episode table, and its paired
// difference from a baseline. Arms are paired by agent, benchmark, task and
// seed, and by nothing else, so a table is refused if two points differ only in
// their alert or source. It does not change the table.
func Compare(t *outcome.Table, opt CompareOptions) (*Comparison, error) {
	if err := cmp.Or(opt.check(), opt.Scope.check()); err != nil {
		return nil, err
	}
	e, err := newEpisodes(t, opt)
	if err != nil {
		return nil, err
	}
	out := &Comparison{Format: resultFormat, Strata: []ComparedStratum{}, Fractional: e.fractional, Settings: opt}
	out.Settings.Baseline = e.Actions[e.baseline].Name

	c, w := &comparer{episodes: e, opt: opt.Resampling, scope: opt.Scope}, phrase.Sentences{}
	if opt.Scheme == bootstrap.Seed && !pool.New(e.members, nil, opt.bootstrap()).Repeated() {
		c.runs = e.newRuns()
		if !pool.New(c.runs.members, nil, opt.bootstrap()).Repeated() {
			c.runs, c.opt.Scheme = nil, bootstrap.Task
			w.When(true, "Every task has one seed and one run, so there are none to resample; tasks were resampled instead.")
		}
	}
	for arm := range int32(len(e.Actions)) {
		c.success = append(c.success, e.byInstance(arm, e.outcomeOr(math.NaN())))
	}

	if out.Standings, err = c.standings(nil); err != nil {
		return nil, err
	}
	out.Resampling = c.opt
	out.Resampling.Resamples = c.drawn
	for id := 0; id < len(e.strata) && len(e.strata) > 1; id++ {
		st, err := c.standings(func(m pool.Member) bool { return int(m.Stratum) == id })
		if err != nil {
			return nil, err
		}
		out.Strata = append(out.Strata, ComparedStratum{e.strata[id].agent, e.strata[id].benchmark, st})
	}
	out.Warnings = c.doubts(w, out)
	return out, nil
}

type comparer struct {
	*episodes
	opt     Resampling
	scope   Scope
	runs    *runs       // Set if runs are resampled in place of seeds.
	success [][]float64 // By arm and instance.
	drawn   int         // The resamples behind the latest standings.
}

// extraResamples caps the resamples of the secondary figures, which are many.
const extraResamples = 10_000

// A standing is the work of comparing the arms on one set of instances.
type standing struct {
	*comparer
	Standings
	arms []int32 // The index of each of Arms.

	// main follows the chosen scheme and overTasks the task scheme, and may be
	// one batch. extra is for the secondary figures, over tasks.
	main, overTasks, extra *batch
}

func (c *comparer) standings(keep func(pool.Member) bool) (Standings, error) {
	opt := c.opt.bootstrap()
	s := &standing{comparer: c, main: newBatch(c.members, keep, opt)}
	if c.runs != nil {
		s.main = newBatch(c.runs.members, keep, opt)
	}
	opt.Scheme = bootstrap.Task
	if s.overTasks = s.main; s.main.Repeated() || c.opt.Scheme == bootstrap.Seed {
		s.overTasks = newBatch(c.members, keep, opt)
	}
	opt.Resamples = min(opt.Resamples, extraResamples)
	s.extra = newBatch(c.members, keep, opt)

	// The batches keep pointers into these, so they may not grow past their size.
	s.Standings = Standings{Tasks: s.extra.Tasks(), Arms: make([]Arm, 0, len(c.Actions)), Differences: make([]Difference, 0, len(c.Actions))}
	for arm := range int32(len(c.Actions)) {
		s.addArm(arm)
	}
	for _, arm := range s.arms {
		if arm != c.baseline && slices.Contains(s.arms, c.baseline) {
			s.addDifference(arm)
		}
	}
	for _, b := range slices.Compact([]*batch{s.main, s.overTasks, s.extra}) {
		if err := b.finish(); err != nil {
			return Standings{}, err
		}
	}
	holm(s.Differences)
	return s.Standings, s.addInterquartileMeans()
}

// mainMean averages an arm's outcomes, given by instance, for the main batch.
func (s *standing) mainMean(arm int32, x []float64) *pool.Mean {
	if s.runs != nil {
		x = s.runs.spread(arm, x)
	}
	return s.main.Mean(x)
}

// clusters returns how many independent things a mean of the main batch has.
func (s *standing) clusters(m *pool.Mean) float64 {
	if s.opt.Scheme == bootstrap.Seed {
		return float64(s.main.Units()) / float64(s.main.Tasks()) / m.Heaviest
	}
	return 1 / m.Heaviest
}

func (s *standing) stdErr(m *pool.Mean) Number {
	if m.Dist == nil {
		return unknown
	}
	s.drawn = len(m.Dist.Draws)
	return Number(m.Dist.StdErr)
}

func (s *standing) addArm(arm int32) {
	x, tail := s.success[arm], s.opt.tail()
	record, sum := Arm{Name: s.Actions[arm].Name, SideEffects: noInterval, IQM: noInterval, Pass: []Pass{}}, 0.0
	s.extra.Each(func(i int) {
		if !math.IsNaN(x[i]) {
			record.Instances, sum = record.Instances+1, sum+x[i]
		}
		c := s.cell(s.instances[i].site, arm)
		for _, r := range s.Rows[c.from:c.to] {
			if r.Usable() {
				record.Episodes++
			} else if !r.Infeasible {
				record.Errors++
			}
		}
	})
	if record.Episodes+record.Errors == 0 {
		return
	}
	s.Arms, s.arms = append(s.Arms, record), append(s.arms, arm)
	a := &s.Arms[len(s.Arms)-1]
	a.ByInstance, a.ErrorsFailed = Number(sum/float64(a.Instances)), Number(s.extra.Average(s.byInstance(arm, s.outcomeOr(0))))

	s.main.add(s.mainMean(arm, x), func(m *pool.Mean) {
		a.OverTasks = rateInterval(m, tail, s.clusters(m))
		a.Success, a.Lower, a.Upper, a.StdErr, a.Tasks = a.OverTasks.Estimate, a.OverTasks.Lower, a.OverTasks.Upper, s.stdErr(m), m.Tasks
	})
	if s.overTasks != s.main {
		s.overTasks.addRate(x, s.opt.tail(), &a.OverTasks)
	}
	if s.SideEffects {
		s.extra.addRate(s.byInstance(arm, s.ifUsable(func(row int32) float64 { return indicator(s.Rows[row].SideEffect) })), s.opt.tail(), &a.SideEffects)
	}
	a.Costs = map[outcome.Measure]Interval{}
	for _, measure := range s.recorded() {
		s.extra.add(s.extra.Mean(s.cost(arm, measure)), func(m *pool.Mean) {
			iv := meanInterval(m, tail)
			if iv.Lower = max(iv.Lower, 0); measure == outcome.Timeout {
				iv = rateInterval(m, tail, 1/m.Heaviest)
			}
			a.Costs[measure] = iv
		})
	}
	s.addPass(arm, a)
}

// recorded lists the measures that the table has.
func (ix *index) recorded() []outcome.Measure {
	return slices.DeleteFunc(outcome.Measures(), func(m outcome.Measure) bool { return ix.Measures[m] == nil })
}

func (e *episodes) cost(arm int32, measure outcome.Measure) []float64 {
	values := e.Measures[measure]
	return e.byInstance(arm, e.ifUsable(func(row int32) float64 { return values[row] }))
}

func (s *standing) addDifference(arm int32) {
	s.Differences = append(s.Differences, Difference{
		Arm: s.Actions[arm].Name, Baseline: s.Actions[s.baseline].Name,
		Costs: map[outcome.Measure]Interval{}, Improvement: noInterval,
	})
	d, tail := &s.Differences[len(s.Differences)-1], s.opt.tail()
	x, base := onBoth(s.success[arm], s.success[s.baseline])
	s.extra.Each(func(i int) {
		if !math.IsNaN(x[i]) {
			d.Instances++
		} else if !math.IsNaN(s.success[arm][i]) || !math.IsNaN(s.success[s.baseline][i]) {
			d.Unpaired++
		}
	})
	extreme := func(onError float64) Number {
		x, base := onBoth(s.byInstance(arm, s.outcomeOr(onError)), s.byInstance(s.baseline, s.outcomeOr(1-onError)))
		return Number(s.extra.Average(x) - s.extra.Average(base))
	}
	d.Least, d.Most = extreme(0), extreme(1)

	interval := func(m *pool.Mean, clusters float64) Interval {
		lower, upper := m.DifferenceLimits(tail, clusters)
		return newInterval(m.Value, lower, upper)
	}
	overTasks := func(m *pool.Mean) {
		d.OverTasks = interval(m, 1/m.Heaviest)
		if d.Test == "" {
			p, test := m.PairedTest()
			d.PUnadjusted, d.Test = Number(p), test
		}
	}
	s.main.add(s.mainMean(arm, x).Minus(s.mainMean(s.baseline, base)), func(m *pool.Mean) {
		d.Interval, d.StdErr, d.Tasks = interval(m, s.clusters(m)), s.stdErr(m), m.Tasks
		if p := m.StudentTest(); s.opt.Scheme == bootstrap.Seed && !math.IsNaN(p) {
			d.PUnadjusted, d.Test = Number(p), "t"
		}
		if s.overTasks == s.main {
			overTasks(m)
		}
	})
	if s.overTasks != s.main {
		s.overTasks.add(s.overTasks.Mean(x).Minus(s.overTasks.Mean(base)), overTasks)
	}

	for _, measure := range s.recorded() {
		x, base := onBoth(s.cost(arm, measure), s.cost(s.baseline, measure))
		s.extra.add(s.extra.Mean(x).Minus(s.extra.Mean(base)), func(m *pool.Mean) {
			if d.Costs[measure] = meanInterval(m, tail); measure == outcome.Timeout {
				d.Costs[measure] = interval(m, 1/m.Heaviest)
			}
		})
	}
	if s.fractional {
		s.extra.addRate(s.improvement(arm, x), s.opt.tail(), &d.Improvement)
	}
}

// holm sets each P by Holm's (1979) step-down adjustment.
func holm(differences []Difference) {
	var tested []*Difference
	for i := range differences {
		d := &differences[i]
		if d.P = d.PUnadjusted; d.P.Known() {
			tested = append(tested, d)
		}
	}
	slices.SortFunc(tested, func(a, b *Difference) int { return cmp.Compare(a.P, b.P) })
	floor := Number(0)
	for rank, d := range tested {
		floor = min(max(floor, d.P*Number(len(tested)-rank)), 1)
		d.P = floor
	}
}
