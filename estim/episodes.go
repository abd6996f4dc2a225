package estim

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/forkgap/forkgap/estim/internal/pool"
	"github.com/forkgap/forkgap/estim/outcome"
)

// episodes is an episode table prepared for comparing its arms.
type episodes struct {
	*index
	instances  []*fork // In order of content.
	members    []pool.Member
	baseline   int32
	fractional bool
}

func newEpisodes(t *outcome.Table, opt CompareOptions) (*episodes, error) {
	ix, err := newIndex(t)
	if err != nil {
		return nil, err
	}
	for i := 1; i < len(ix.sites); i++ {
		if a, b := &ix.sites[i-1], &ix.sites[i]; a.place == b.place {
			return nil, inputError("%v is also there with another alert or source, and arms are paired by task and seed alone; "+
				"for end-to-end runs leave those columns unread (--column alert= --column source=), and for forks use gap", b.Point)
		}
	}
	e := &episodes{index: ix, fractional: ix.fractional()}
	if e.baseline, err = e.findBaseline(opt.Baseline); err != nil {
		return nil, err
	}

	instances := make([]fork, len(ix.sites))
	var arms arena[int32]
	var hashes arena[uint64]
	for i := range instances {
		p, n := &instances[i], 0
		p.site = &ix.sites[i]
		ix.eachCell(p.site, func(int32, span) { n++ })
		p.macros, p.hashes = arms.take(n)[:0], hashes.take(n)[:0]
		ix.eachCell(p.site, func(arm int32, rows span) {
			var hash uint64
			for _, r := range ix.Rows[rows.from:rows.to] {
				if r.Usable() {
					hash += hashOutcome(r.Outcome(), 0)
				}
			}
			p.macros, p.hashes = append(p.macros, arm), append(p.hashes, hash)
		})
		e.instances = append(e.instances, p)
	}
	ix.arrange(e.instances, opt.Seed)
	for _, p := range e.instances {
		e.members = append(e.members, p.place)
	}
	return e, nil
}

func (ix *index) fractional() bool {
	return slices.ContainsFunc(ix.Rows, func(r outcome.Row) bool { return r.Usable() && r.Outcome()*(1-r.Outcome()) != 0 })
}

// baselineNames are what people call the arm that does nothing new.
var baselineNames = []string{"baseline", "control", "base", "none", "no_recovery", "no-recovery", "continue"}

func (e *episodes) findBaseline(name string) (int32, error) {
	names := make([]string, len(e.Actions))
	for i, a := range e.Actions {
		names[i] = a.Name
	}
	if name != "" {
		if i := slices.Index(names, name); i >= 0 {
			return int32(i), nil
		}
		return 0, inputError("the baseline %q is not an arm; choose one of %q", name, names[:min(len(names), 30)])
	}
	for _, usual := range baselineNames {
		if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, usual) }); i >= 0 {
			return int32(i), nil
		}
	}
	return 0, nil
}

// byInstance returns an arm's mean of some value at each instance. The value is
// NaN for a row that does not count, and so is the mean without any that does.
func (e *episodes) byInstance(arm int32, of value) []float64 {
	x := make([]float64, len(e.instances))
	for i, p := range e.instances {
		sum, n := 0.0, 0.0
		for c := e.cell(p.site, arm); c.from < c.to; c.from++ {
			if v := of(c.from); !math.IsNaN(v) {
				sum, n = sum+v, n+1
			}
		}
		x[i] = sum / n
	}
	return x
}

// outcomeOr returns a row's outcome, with a stand-in for an error.
func (e *episodes) outcomeOr(onError float64) value {
	return func(row int32) float64 {
		switch r := &e.Rows[row]; {
		case r.Infeasible:
			return math.NaN()
		case r.Error:
			return onError
		default:
			return r.Outcome()
		}
	}
}

// asScored is a row's outcome, where an error has the score that its producer gave it, or 0.
func (e *episodes) asScored(row int32) float64 {
	if r := &e.Rows[row]; r.Error && !r.Infeasible && 0 < r.Success && r.Success <= 1 {
		return r.Outcome()
	}
	return e.outcomeOr(0)(row)
}

// ifUsable limits a value to the rows that have an outcome.
func (e *episodes) ifUsable(of value) value {
	return func(row int32) float64 {
		if !e.Rows[row].Usable() {
			return math.NaN()
		}
		return of(row)
	}
}

// onBoth returns copies of x and y that are NaN wherever either is.
func onBoth(x, y []float64) (xs, ys []float64) {
	xs, ys = slices.Clone(x), slices.Clone(y)
	for i := range x {
		if math.IsNaN(x[i] + y[i]) {
			xs[i], ys[i] = math.NaN(), math.NaN()
		}
	}
	return xs, ys
}

// runs lists the replicates of every instance as members of their own.
type runs struct {
	*episodes
	members  []pool.Member // Unit is the replicate.
	instance []int
}

func (e *episodes) newRuns() *runs {
	r := &runs{episodes: e}
	type run struct {
		replicate int32
		instance  int
	}
	var task []run
	for i, p := range e.instances {
		for _, row := range e.Rows[p.from:p.to] {
			task = append(task, run{row.Replicate, i})
		}
		if i+1 < len(e.instances) && e.members[i+1].Task == p.place.Task {
			continue
		}
		slices.SortFunc(task, func(a, b run) int { return cmp.Or(int(a.replicate-b.replicate), a.instance-b.instance) })
		for _, run := range slices.Compact(task) {
			m := e.members[run.instance]
			m.Unit = run.replicate
			r.members, r.instance = append(r.members, m), append(r.instance, run.instance)
		}
		task = task[:0]
	}
	return r
}

// spread returns an arm's outcome in each run, at the instances where its mean
// is not NaN.
func (r *runs) spread(arm int32, means []float64) []float64 {
	x, outcomeOf := make([]float64, len(r.members)), r.outcomeOr(math.NaN())
	for n, i := range r.instance {
		c := r.cell(r.instances[i].site, arm)
		at, found := slices.BinarySearchFunc(r.Rows[c.from:c.to], r.members[n].Unit, func(row outcome.Row, replicate int32) int {
			return int(row.Replicate - replicate)
		})
		if x[n] = math.NaN(); found && !math.IsNaN(means[i]) {
			x[n] = outcomeOf(c.from + int32(at))
		}
	}
	return x
}

// spreadFilled is spread with fill for each run that has no outcome. A run that no arm
// has is no member, so each instance's runs are then moved to have the given mean.
func (r *runs) spreadFilled(arm int32, means []float64, fill float64) []float64 {
	x, sums, counts := r.spread(arm, means), make([]float64, len(means)), make([]float64, len(means))
	for n, i := range r.instance {
		if math.IsNaN(x[n]) {
			x[n] = fill
		}
		sums[i], counts[i] = sums[i]+x[n], counts[i]+1
	}
	for n, i := range r.instance {
		x[n] += means[i] - sums[i]/counts[i]
	}
	return x
}
