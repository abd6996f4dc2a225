package estim

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/forkgap/forkgap/bootstrap"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/phrase"
	"github.com/forkgap/forkgap/internal/rng"
)

// ErrInput is wrapped by errors that an option causes, or a valid table that
// cannot answer the question. An invalid one gives [outcome.ErrInvalid].
var ErrInput = errors.New("cannot analyse")

func inputError(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrInput, fmt.Errorf(format, args...))
}

// Resampling says how intervals are made.
type Resampling struct {
	Scheme bootstrap.Scheme `json:"resample"`

	// Resamples of zero means 10,000, or the bootstrap's own cumulants where
	// there are over 1,000 tasks.
	Resamples int `json:"resamples"`

	Level   float64 `json:"level"` // A fraction, such as 0.95.
	Seed    uint64  `json:"rng_seed"`
	Workers int     `json:"-"` // Zero means one for each core.
}

const minResamples, maxResamples = 100, 5_000_000

// The streams that are derived from Resampling.Seed.
const (
	streamResamples = iota
	streamFolds
	streamTies
	streamShuffle
)

func (r Resampling) check() error {
	switch {
	case !slices.Contains([]bootstrap.Scheme{bootstrap.Task, bootstrap.TaskSeed, bootstrap.Seed}, r.Scheme):
		return inputError("the resampling scheme is %q; use task, task-seed or seed", r.Scheme)
	case !(0.5 <= r.Level && r.Level <= 0.9999):
		return inputError("the level is %g; give a fraction from 0.5 to 0.9999, such as 0.95", r.Level)
	case r.Resamples != 0 && (r.Resamples < minResamples || r.Resamples > maxResamples):
		return inputError("%d resamples were asked for; give %d to %d", r.Resamples, minResamples, maxResamples)
	case r.Workers < 0:
		return inputError("%d workers were asked for; give a positive number, or 0 for one a core", r.Workers)
	}
	return nil
}

// tail is the probability with which each end of an interval may err.
func (r Resampling) tail() float64 { return (1 - r.Level) / 2 }

func (r Resampling) bootstrap() bootstrap.Options {
	return bootstrap.Options{Scheme: r.Scheme, Resamples: r.Resamples, Seed: rng.Derive(r.Seed, streamResamples), Workers: r.Workers}
}

// Thresholds are the decision rule, as fractions. Go needs an estimate of at
// least Go and a lower end above GoLower. Kill needs an upper end below Kill.
type Thresholds struct {
	Go      float64 `json:"go"`
	GoLower float64 `json:"go_lower"`
	Kill    float64 `json:"kill"`
}

// Verdict applies the rule to an interval alone, without the checks of strata
// and evidence that [Gap] adds.
func (t Thresholds) Verdict(iv Interval) Verdict {
	switch {
	case iv.Estimate >= Number(t.Go) && iv.Lower > Number(t.GoLower):
		return Go
	case iv.Upper < Number(t.Kill):
		return Kill
	}
	return Inconclusive
}

// GapOptions control [Gap]. Start from [DefaultGapOptions].
type GapOptions struct {
	Resampling
	Thresholds Thresholds `json:"thresholds"`

	// TaskCap is the most headroom that one task is assumed to hold, so 1 assumes
	// nothing. It bounds what tasks that the sample missed could add. A lower cap is raised
	// toward 1 as far as points have one replicate, since a task may then show nothing.
	TaskCap float64 `json:"task_cap"`

	// Deterministic declares that a rerun of a cell cannot differ. One replicate
	// then suffices, and replicates that are copies do not block a Go.
	Deterministic bool `json:"deterministic"`

	// Absent says what absent and short cells are.
	Absent Absence `json:"absent"`

	// Looks is the number of times that the study will be analysed as it
	// grows. Each look gets an equal share of the error.
	Looks int `json:"looks"`

	// MainStrata names the columns whose every value must earn a Kill: any of
	// "agent", "benchmark", "app" and "family".
	MainStrata []string `json:"main_strata"`

	// The cost-aware value of a rollout is its outcome, less Lambda for each
	// unit of Cost, less Mu if it had a side effect.
	Lambda float64         `json:"lambda"`
	Mu     float64         `json:"mu"`
	Cost   outcome.Measure `json:"cost"`

	// Epsilon is how far below a point's best action another is still near it.
	Epsilon float64 `json:"epsilon"`

	// Evidence is nil for a bare table, whose verdict is provisional.
	Evidence *Evidence `json:"evidence"`

	Scope Scope `json:"-"`
}

// A Scope says how much of a result is worked out. What is in scope has the
// same value under all of them.
type Scope int

// Simulations use the narrower scopes, which are several times faster.
const (
	Everything  Scope = iota
	Estimators        // No policies or variants.
	VerdictOnly       // Nor descriptive figures, nor textbook intervals.
)

func (s Scope) check() error {
	if s < Everything || s > VerdictOnly {
		return inputError("the scope is %d; use Everything, Estimators or VerdictOnly", s)
	}
	return nil
}

// DefaultGapOptions returns the standard rule: Go at 8 pp with a lower end
// above 3, Kill below 3, and 95% intervals over tasks.
func DefaultGapOptions() GapOptions {
	return GapOptions{
		Resampling: Resampling{Scheme: bootstrap.Task, Level: 0.95},
		Thresholds: Thresholds{Go: 0.08, GoLower: 0.03, Kill: 0.03},
		TaskCap:    1, Absent: AbsentLost, Looks: 1, MainStrata: []string{"agent", "benchmark"},
		Lambda: 0.005, Mu: 1, Cost: outcome.Steps, Epsilon: 0.05,
	}
}

// stratumColumns gives the value of each column that can define main strata.
var stratumColumns = map[string]func(*outcome.Point) string{
	"agent":     func(p *outcome.Point) string { return p.Agent },
	"benchmark": func(p *outcome.Point) string { return p.Benchmark },
	"app":       func(p *outcome.Point) string { return p.App },
	"family":    func(p *outcome.Point) string { return p.Family },
}

// maxPrice keeps cost-aware values far from overflow.
const maxPrice = 1e6

// Check reports the first option that is out of range. [Gap] calls it itself.
func (o GapOptions) Check() error {
	t := o.Thresholds
	switch {
	case !(0 <= t.Kill && t.Kill <= t.Go && 0 <= t.GoLower && t.GoLower <= t.Go && 0 < t.Go && t.Go <= 1):
		return inputError("the thresholds are go %.10g pp, go-lower %.10g pp and kill %.10g pp; keep them within 0 to 100 pp, with go the largest and above 0",
			100*t.Go, 100*t.GoLower, 100*t.Kill)
	case !(0 < o.TaskCap && o.TaskCap <= 1):
		return inputError("the task cap is %g; give a fraction above 0 and at most 1, such as 0.8", o.TaskCap)
	case o.Looks < 1 || o.Looks > 1000:
		return inputError("the number of looks is %d; give 1 to 1000", o.Looks)
	case !(0 <= o.Lambda && o.Lambda <= maxPrice && 0 <= o.Mu && o.Mu <= maxPrice):
		return inputError("lambda is %g and mu is %g; give prices from 0 to %g", o.Lambda, o.Mu, maxPrice)
	case !slices.Contains(outcome.Measures(), o.Cost):
		return inputError("the cost is %q; use one of %v", o.Cost, outcome.Measures())
	case !(0 <= o.Epsilon && o.Epsilon <= 1):
		return inputError("epsilon is %s; give 0 to 100 pp", phrase.PP(o.Epsilon))
	}
	for _, column := range o.MainStrata {
		if stratumColumns[column] == nil {
			return inputError("main strata cannot come from %q; use agent, benchmark, app or family", column)
		}
	}
	return cmp.Or(o.check(), o.Absent.Check(), o.Scope.check())
}

// gapTail is the error of each end of the headroom's interval at this look.
func (o GapOptions) gapTail() float64 { return o.tail() / float64(o.Looks) }

// KillTasks returns the fewest tasks that can earn a Kill, or 0 if none can or
// an option is out of range. Under [bootstrap.Seed] each seed of a task counts as one.
func (o GapOptions) KillTasks() int {
	share := o.Thresholds.Kill / o.TaskCap
	if o.Check() != nil || share < 1e-9 {
		return 0
	}
	return max(2, int(math.Log(o.gapTail())/math.Log1p(-min(share, 1)))+1)
}
