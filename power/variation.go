package power

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/forkgap/forkgap/bootstrap"
	"github.com/forkgap/forkgap/estim"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/phrase"
)

// A Variation is how the difference of two arms varied in an episode table.
// Its JSON form is a summary, and cannot serve as [Deployment.Pilot].
type Variation struct {
	Arm      string `json:"arm"`
	Baseline string `json:"baseline"` // Empty if the pilot has one arm.
	Tasks    int    `json:"tasks"`
	Pairs    int    `json:"pairs"` // Episodes of the arm, each with one of the baseline if there is one.

	// As in [Deployment].
	TaskSD     float64 `json:"task_sd"`
	SeedSD     float64 `json:"seed_sd"`
	Fractional bool    `json:"fractional"`

	TaskRange Range `json:"task_sd_range"`
	SeedRange Range `json:"seed_sd_range"`

	Costs    UnitCosts `json:"unit_costs"` // As in [Pilot].
	Warnings []string  `json:"warnings"`

	draws [][2]float64 // The two deviations on resamples of the tasks.
}

// OneArm reports whether the pilot had no second arm, so that TaskSD is an assumption.
func (v *Variation) OneArm() bool { return v.Baseline == "" }

const variationResamples = 400

// VariationOptions control [FitVariation]. The zero value is ready for use.
type VariationOptions struct {
	Arm      string // Empty means the one whose difference is least certain.
	Baseline string // Empty means the one that [estim.Compare] chooses.
	Seed     uint64

	// TaskSD is what to assume for a pilot of one arm, which cannot show it.
	TaskSD float64
}

// FitVariation splits the variance of a paired difference between tasks and
// seeds, by moments. The observed difference is not carried over: size a study
// for the smallest effect that matters.
//
// A pilot of one arm shows only how its runs of a task vary. The second arm is
// then taken to vary as much, and independently.
func FitVariation(t *outcome.Table, opt VariationOptions) (*Variation, error) {
	c, err := estim.Compare(t, estim.CompareOptions{Baseline: opt.Baseline, Resampling: estim.Resampling{Scheme: bootstrap.Task, Resamples: 100, Level: 0.95}})
	if err != nil {
		return nil, err
	}
	if t, err = t.Sorted(); err != nil {
		return nil, err
	}
	v := &Variation{Fractional: c.Fractional, Costs: recordedCosts(t), Warnings: []string{}}
	if only := c.Settings.Baseline; len(t.Actions) == 1 && cmp.Or(opt.Arm, only) == only {
		v.Arm = only
		err = v.fitReruns(t, opt)
	} else {
		err = v.fitPairs(t, c, opt)
	}
	if err != nil {
		return nil, err
	}
	return v, nil
}

// fitPairs fits both deviations to the differences of two arms.
func (v *Variation) fitPairs(t *outcome.Table, c *estim.Comparison, opt VariationOptions) error {
	arm := opt.Arm
	usable := slices.DeleteFunc(c.Differences, func(d estim.Difference) bool { return d.Tasks < fewestPilotTasks || arm != "" && d.Arm != arm })
	if len(usable) == 0 {
		if arm != "" {
			arm = fmt.Sprintf(" %q", arm)
		}
		return inputError("the pilot has no arm%s that shares %d tasks with the baseline %q; name two arms that do", arm, fewestPilotTasks, c.Settings.Baseline)
	}
	chosen := slices.MaxFunc(usable, func(a, b estim.Difference) int { return cmp.Compare(a.StdErr, b.StdErr) })
	v.Arm, v.Baseline = chosen.Arm, chosen.Baseline
	tasks := v.differences(t)
	if err := v.fit(tasks, deviations(tasks), opt.Seed); err != nil {
		return err
	}
	if v.Pairs == v.Tasks {
		v.Warnings = append(v.Warnings, "The pilot has one pair a task, so all variation is put down to tasks, and seeds will seem not to help.")
	}
	if v.TaskSD+v.SeedSD < 1e-9 {
		return inputError("%q and %q differ by the same amount throughout the pilot, so it shows no variation; use a larger one, or assume the deviations", v.Arm, v.Baseline)
	}
	return nil
}

// fitReruns fits the deviation between seeds to the runs of a table's only arm.
func (v *Variation) fitReruns(t *outcome.Table, opt VariationOptions) error {
	runs := make([][]float64, len(t.Points))
	for i := range t.Rows {
		if r := &t.Rows[i]; r.Usable() {
			runs[r.Point] = append(runs[r.Point], r.Outcome())
		}
	}
	tasks := slices.DeleteFunc(byTask(t, runs), func(task []float64) bool { return len(task) < 2 })
	if len(tasks) < fewestPilotTasks {
		return inputError("the pilot has one arm, and ran %s more than once; add a second arm, or rerun at least %d tasks",
			phrase.Count(len(tasks), "task"), fewestPilotTasks)
	}
	ofOneArm := deviations(tasks)
	err := v.fit(tasks, func(dst, weights []float64) {
		ofOneArm(dst, weights)
		dst[0], dst[1] = opt.TaskSD, math.Sqrt2*dst[1]
	}, opt.Seed)
	if err == nil && v.SeedSD < 1e-9 {
		return inputError("the pilot has one arm, and its runs of a task never differ, so it shows no variation; add a second arm, or assume the deviations")
	}
	v.Warnings = append(v.Warnings, fmt.Sprintf("The pilot has one arm, so it cannot show how far a difference varies between tasks. "+
		"That is taken to be %s; set it with --task-sd.", phrase.PP(opt.TaskSD)))
	return err
}

// fit sets the two deviations from their statistic, with ranges from resampling the tasks.
func (v *Variation) fit(tasks [][]float64, statistic bootstrap.Statistic, seed uint64) error {
	var design bootstrap.Design
	for task, values := range tasks {
		design.Task, v.Pairs = append(design.Task, task), v.Pairs+len(values)
	}
	dists, err := bootstrap.Run(design, 2, statistic, bootstrap.Options{Resamples: variationResamples, Seed: seed})
	if err != nil {
		return err
	}
	v.Tasks, v.TaskSD, v.SeedSD = len(tasks), min(dists[0].Estimate, 1), min(dists[1].Estimate, 1)
	v.TaskRange, v.SeedRange = rangeOf(dists[0].Draws), rangeOf(dists[1].Draws)
	for b := range variationResamples {
		v.draws = append(v.draws, [2]float64{dists[0].Draws[b], dists[1].Draws[b]})
	}
	return nil
}

// differences pairs the two arms' runs of each instance, and lists the results
// by task.
func (v *Variation) differences(t *outcome.Table) [][]float64 {
	runs := make([][2][]float64, len(t.Points))
	for i := range t.Rows {
		r := &t.Rows[i]
		if side := slices.Index([]string{v.Arm, v.Baseline}, t.Actions[r.Action].Name); side >= 0 && r.Usable() {
			runs[r.Point][side] = append(runs[r.Point][side], r.Outcome())
		}
	}
	differences := make([][]float64, len(runs))
	for point, both := range runs {
		for n := range min(len(both[0]), len(both[1])) {
			differences[point] = append(differences[point], both[0][n]-both[1][n])
		}
	}
	return byTask(t, differences)
}

// byTask gathers the values of each point by task, in a fixed order. Agents that
// share a task count as further seeds of it.
func byTask(t *outcome.Table, byPoint [][]float64) (tasks [][]float64) {
	named := map[[2]string][]float64{}
	for point, values := range byPoint {
		if p := &t.Points[point]; len(values) > 0 {
			key := [2]string{p.Benchmark, p.Task}
			named[key] = append(named[key], values...)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(named), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		tasks = append(tasks, slices.Sorted(slices.Values(named[key])))
	}
	return tasks
}

// deviations returns the statistic of the task and seed deviations.
func deviations(tasks [][]float64) bootstrap.Statistic {
	means, within := make([]float64, len(tasks)), make([]float64, len(tasks))
	for task, x := range tasks {
		means[task], within[task] = stat.PopMeanVariance(x, nil)
	}
	return func(dst, weights []float64) {
		var squares, freedom, share float64
		for task, w := range weights {
			n := float64(len(tasks[task]))
			squares, freedom, share = squares+w*n*within[task], freedom+w*(n-1), share+w/n
		}
		n, seeds := float64(len(tasks)), squares/max(freedom, 1e-12)
		between := stat.PopVariance(means, weights) * n / (n - 1)
		dst[0], dst[1] = math.Sqrt(max(between-share*seeds, 0)), math.Sqrt(max(seeds, 0))
	}
}
