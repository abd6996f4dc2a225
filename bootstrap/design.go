package bootstrap

import (
	"errors"
	"fmt"
	"math"
)

var (
	// ErrInput is wrapped by errors that a design, an option or a value causes.
	ErrInput = errors.New("bootstrap: bad input")

	// ErrTooFew is wrapped when the scheme has nothing to redraw: a stratum of
	// one task, or one unit in every task under [Seed].
	ErrTooFew = errors.New("bootstrap: nothing to resample")
)

// A Scheme says what is redrawn, and so which question an interval answers.
type Scheme string

const (
	// Task redraws whole tasks within each stratum: new tasks of this kind.
	Task Scheme = "task"

	// TaskSeed redraws tasks, and then the units of each drawn task. It
	// answers the same question conservatively, since it counts the noise
	// within a task twice.
	TaskSeed Scheme = "task-seed"

	// Seed redraws the units of every task: these very tasks, run again.
	Seed Scheme = "seed"
)

// A Design says how units are grouped and weighted.
type Design struct {
	// Task gives each unit's task. Tasks are numbered from 0 without gaps.
	Task []int

	// Stratum gives each task's stratum, numbered likewise. Nil is one stratum.
	Stratum []int

	// Weight gives each unit's positive weight. Nil weighs strata equally,
	// tasks equally within a stratum, and units equally within a task. Every
	// resample keeps each stratum's share of the total weight.
	Weight []float64
}

// Options control the resampling.
type Options struct {
	Scheme Scheme // Empty means Task.

	// Resamples is the number of resamples. Zero means 10,000, or none where
	// [Means] has so many tasks that it does not need them.
	Resamples int

	// Jackknife makes [Run] also leave out each task in turn, or each unit under
	// [Seed], which [BCa] and [Distribution.Skewness] need. [Means] does without.
	Jackknife bool

	Seed    uint64
	Workers int // Zero means one for each core. It never changes a result.
}

const (
	defaultResamples = 10_000

	// maxDraws bounds resamples times statistics: 2 GB of them.
	maxDraws = 250_000_000

	// chunk is the number of resamples that come from one random stream. It is
	// fixed, so that the number of workers cannot change a result.
	chunk = 250
)

// A layout is a checked design in the form that resampling needs.
type layout struct {
	Options
	units   [][]int   // By task.
	tasks   [][]int   // By stratum.
	weight  []float64 // By unit; they sum to 1.
	share   []float64 // By stratum; they sum to 1.
	uniform bool      // No resample can change a stratum's total weight.
}

func newLayout(d Design, statistics int, opt Options) (*layout, error) {
	l := &layout{Options: opt, uniform: d.Weight == nil}
	if l.Scheme == "" {
		l.Scheme = Task
	}
	if l.Resamples == 0 {
		l.Resamples = defaultResamples
	}
	switch {
	case l.Scheme != Task && l.Scheme != TaskSeed && l.Scheme != Seed:
		return nil, fmt.Errorf("%w: scheme %q; want task, task-seed or seed", ErrInput, l.Scheme)
	case statistics < 1 || len(d.Task) == 0:
		return nil, fmt.Errorf("%w: %d statistics of %d units; want at least one of each", ErrInput, statistics, len(d.Task))
	case l.Resamples < 2 || l.Resamples > maxDraws/statistics:
		return nil, fmt.Errorf("%w: %d resamples; want 2 to %d for %d statistics", ErrInput, l.Resamples, maxDraws/statistics, statistics)
	}

	var err error
	if l.units, err = members(d.Task, "task"); err != nil {
		return nil, err
	}
	if d.Stratum == nil {
		d.Stratum = make([]int, len(l.units))
	}
	if len(d.Stratum) != len(l.units) {
		return nil, fmt.Errorf("%w: %d strata given for %d tasks; want one a task", ErrInput, len(d.Stratum), len(l.units))
	}
	if l.tasks, err = members(d.Stratum, "stratum"); err != nil {
		return nil, err
	}
	if err := l.weigh(d); err != nil {
		return nil, err
	}

	if l.Scheme == Seed && len(l.units) == len(d.Task) {
		return nil, fmt.Errorf("%w: every task has one unit", ErrTooFew)
	}
	for s, tasks := range l.tasks {
		if l.Scheme != Seed && len(tasks) == 1 {
			return nil, fmt.Errorf("%w: stratum %d has one task", ErrTooFew, s)
		}
	}
	return l, nil
}

// members inverts a numbering: it lists the items of each group.
func members(group []int, name string) ([][]int, error) {
	sizes, groups := make([]int, len(group)), 0
	for _, g := range group {
		if g < 0 || g >= len(group) {
			return nil, fmt.Errorf("%w: %s %d; want numbers from 0 without gaps", ErrInput, name, g)
		}
		sizes[g]++
		groups = max(groups, g+1)
	}
	lists, free := make([][]int, groups), make([]int, len(group))
	for g, n := range sizes[:groups] {
		if n == 0 {
			return nil, fmt.Errorf("%w: %s %d is empty; want numbers from 0 without gaps", ErrInput, name, g)
		}
		lists[g], free = free[:0:n], free[n:]
	}
	for item, g := range group {
		lists[g] = append(lists[g], item)
	}
	return lists, nil
}

func (l *layout) weigh(d Design) error {
	if d.Weight != nil && len(d.Weight) != len(d.Task) {
		return fmt.Errorf("%w: %d weights for %d units; want one a unit", ErrInput, len(d.Weight), len(d.Task))
	}
	l.weight, l.share = make([]float64, len(d.Task)), make([]float64, len(l.tasks))
	total := 0.0
	for i, task := range d.Task {
		w := 1 / float64(len(l.units[task])*len(l.tasks[d.Stratum[task]]))
		if d.Weight != nil {
			w = d.Weight[i]
		}
		l.weight[i] = w
		if total += w; !(w > 0) || math.IsInf(total, 0) {
			return fmt.Errorf("%w: unit %d has weight %g; want a positive, finite one", ErrInput, i, w)
		}
	}
	for i, task := range d.Task {
		l.weight[i] /= total
		l.share[d.Stratum[task]] += l.weight[i]
	}
	return nil
}

// smallSample returns the two corrections that few clusters call for: the
// factor sqrt(n/(n-1)) by which a bootstrap understates a standard error, and
// the degrees of freedom. Groups that are redrawn apart are combined as by
// Satterthwaite (1946), as if their members were equally variable. A task of
// one unit under [Seed] shows no noise, so the factor makes up for it too.
func (l *layout) smallSample() (factor, df float64) {
	var full, seen, known, squares float64
	group := func(n int, variance float64) {
		full += variance
		if n > 1 {
			seen += variance * float64(n-1) / float64(n)
			known += variance
			squares += variance * variance / float64(n-1)
		}
	}
	for _, tasks := range l.tasks {
		between := 0.0
		for _, task := range tasks {
			var sum, within float64
			for _, i := range l.units[task] {
				sum += l.weight[i]
				within += l.weight[i] * l.weight[i]
			}
			between += sum * sum
			if l.Scheme == Seed {
				group(len(l.units[task]), within)
			}
		}
		if l.Scheme != Seed {
			group(len(tasks), between)
		}
	}
	return math.Sqrt(full / seen), known * known / squares
}

// cumulants returns the variance and third cumulant, under the scheme, of a
// statistic that moves by influence[i] each time that unit i is drawn.
func (l *layout) cumulants(influence []float64) (k2, k3 float64) {
	for _, tasks := range l.tasks {
		centre := 0.0
		for _, task := range tasks {
			centre += sumOver(influence, l.units[task]) / float64(len(tasks))
		}
		for _, task := range tasks {
			units := l.units[task]
			sum := sumOver(influence, units)
			var between, within2, within3 float64
			if l.Scheme != Seed {
				between = sum - centre
			}
			if l.Scheme != Task {
				for _, i := range units {
					e := influence[i] - sum/float64(len(units))
					within2 += e * e
					within3 += e * e * e
				}
			}
			k2 += between*between + within2
			k3 += between*between*between + 3*between*within2 + within3
		}
	}
	return k2, k3
}

func sumOver(x []float64, indices []int) float64 {
	sum := 0.0
	for _, i := range indices {
		sum += x[i]
	}
	return sum
}
