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
	if err := cmp.Or(opt.check(), opt.Scope.check(), opt.Absent.Check()); err != nil {
		return nil, err
	}
	e, err := newEpisodes(t, opt)
	if err != nil {
		return nil, err
	}
	out := &Comparison{Format: resultFormat, Strata: []ComparedStratum{}, Fractional: e.fractional, Settings: opt}
	out.Settings.Baseline = e.Actions[e.baseline].Name
	out.Settings.Absent = cmp.Or(opt.Absent, AbsentLost)

	c := newComparer(e, opt)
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
	out.Warnings = c.doubts(out)
	return out, nil
}

type comparer struct {
	*episodes
	opt   Resampling
	scope Scope

	success [][]float64     // By arm and instance.
	lost    []*lostEpisodes // By arm.

	// runs and replicates are nil if there is one replicate.
	runs              *runs
	seeds, replicates *crossing
	redrawsRuns       bool // Runs are resampled in place of seeds.

	drawn    int // The resamples behind the latest standings.
	warnings phrase.Sentences
}

func newComparer(e *episodes, opt CompareOptions) *comparer {
	c := &comparer{episodes: e, opt: opt.Resampling, scope: opt.Scope, seeds: e.bySeed(), warnings: phrase.Sentences{}}
	if len(e.Replicates) > 1 {
		c.runs = e.newRuns()
		c.replicates = c.runs.byReplicate()
	}
	if opt.Scheme == bootstrap.Seed && !pool.New(e.members, nil, opt.bootstrap()).Repeated() {
		c.redrawsRuns = c.runs != nil && pool.New(c.runs.members, nil, opt.bootstrap()).Repeated()
		if !c.redrawsRuns {
			c.opt.Scheme = bootstrap.Task
			c.warnings.When(true, "Every task has one seed and one run, so there are none to resample; tasks were resampled instead.")
		}
	}
	c.lost = make([]*lostEpisodes, len(e.Actions))
	for arm := range int32(len(e.Actions)) {
		c.success = append(c.success, e.byInstance(arm, e.outcomeOr(math.NaN())))
		if arm != e.baseline {
			c.lost[arm] = e.newLostEpisodes(arm, opt.Absent)
		}
	}
	return c
}

// extraResamples caps the resamples of the secondary figures, which are many.
const extraResamples = 10_000

// A standing is the work of comparing the arms on one set of instances.
type standing struct {
	*comparer
	Standings
	keep      func(pool.Member) bool // Nil for the pooled standings.
	arms      []int32                // The index of each of Arms.
	pairings  []*pairing             // One for each of Differences.
	repeating map[int32]bool         // The arms in which the seed scheme met one run twice.

	// main follows the chosen scheme and overTasks the task scheme, and may be
	// one batch. extra is for the secondary figures, over tasks.
	main, overTasks, extra *batch
}

func (c *comparer) standings(keep func(pool.Member) bool) (Standings, error) {
	opt := c.opt.bootstrap()
	s := &standing{comparer: c, keep: keep, repeating: map[int32]bool{}, main: newBatch(c.members, keep, opt)}
	if c.redrawsRuns {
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
	s.decideDifferences()
	return s.Standings, s.addInterquartileMeans()
}

// mainMean averages an arm's outcomes, given by instance, for the main batch. They count
// a missing episode as fill, or leave it out if that is NaN.
func (s *standing) mainMean(arm int32, x []float64, fill float64) *pool.Mean {
	switch {
	case !s.redrawsRuns:
	case math.IsNaN(fill):
		x = s.runs.spread(arm, x)
	default:
		x = s.runs.spreadFilled(arm, x, fill)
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
	if a.AsScored = a.ErrorsFailed; a.Errors > 0 {
		a.AsScored = Number(s.extra.Average(s.byInstance(arm, s.asScored)))
	}

	s.addSuccess(arm, a)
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

// addSuccess adds an arm's success and its intervals.
func (s *standing) addSuccess(arm int32, a *Arm) {
	x, tail, effects := s.success[arm], s.opt.tail(), s.armEffects(arm)
	s.main.add(s.mainMean(arm, x, math.NaN()), func(m *pool.Mean) {
		a.OverTasks = rateInterval(m, tail, s.clusters(m))
		iv := effects.widen(a.OverTasks, tail, 0)
		a.Success, a.Lower, a.Upper, a.StdErr, a.Tasks = iv.Estimate, iv.Lower, iv.Upper, s.stdErr(m), m.Tasks
		if s.keep == nil {
			s.explainWidth(a, a.OverTasks, s.clusters(m), effects)
		}
	})
	if s.overTasks == s.main {
		return
	}
	s.repeating[arm] = s.opt.Scheme == bootstrap.Seed && s.repeatsRuns(arm)
	s.overTasks.add(s.overTasks.Mean(x), func(m *pool.Mean) {
		a.OverTasks = rateInterval(m, tail, 1/m.Heaviest)
		if s.repeating[arm] {
			iv := Interval{a.Success, a.Lower, a.Upper}.reaching(a.OverTasks.Lower, a.OverTasks.Upper)
			a.Lower, a.Upper = iv.Lower, iv.Upper
			s.warnings.When(s.keep == nil, "Two runs of arm %q agree on every task, like copies, so its interval is no narrower than that over tasks. %s", a.Name, causesOfCopies)
		}
	})
}

// recorded lists the measures that the table has.
func (ix *index) recorded() []outcome.Measure {
	return slices.DeleteFunc(outcome.Measures(), func(m outcome.Measure) bool { return ix.Measures[m] == nil })
}

func (e *episodes) cost(arm int32, measure outcome.Measure) []float64 {
	values := e.Measures[measure]
	return e.byInstance(arm, e.ifUsable(func(row int32) float64 { return values[row] }))
}
