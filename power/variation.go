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
)

// A Variation is how the difference of two arms varied in an episode table.
// Its JSON form is a summary, and cannot serve as [Deployment.Pilot].
type Variation struct {
	Arm      string `json:"arm"`
	Baseline string `json:"baseline"`
	Tasks    int    `json:"tasks"`
	Pairs    int    `json:"pairs"` // Episodes of the arm, each with one of the baseline.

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

const variationResamples = 400

// VariationOptions control [FitVariation]. The zero value is ready for use.
type VariationOptions struct {
	Arm      string // Empty means the one whose difference is least certain.
	Baseline string // Empty means the one that [estim.Compare] chooses.
	Seed     uint64
}

// FitVariation splits the variance of a paired difference between tasks and
// seeds, by moments. The observed difference is not carried over: size a study
// for the smallest effect that matters.
func FitVariation(t *outcome.Table, opt VariationOptions) (*Variation, error) {
	arm := opt.Arm
	c, err := estim.Compare(t, estim.CompareOptions{Baseline: opt.Baseline, Resampling: estim.Resampling{Scheme: bootstrap.Task, Resamples: 100, Level: 0.95}})
	if err != nil {
		return nil, err
	}
	usable := slices.DeleteFunc(c.Differences, func(d estim.Difference) bool { return d.Tasks < fewestPilotTasks || arm != "" && d.Arm != arm })
	if len(usable) == 0 {
		if arm != "" {
			arm = fmt.Sprintf(" %q", arm)
		}
		return nil, inputError("the pilot has no arm%s that shares %d tasks with the baseline %q; name two arms that do", arm, fewestPilotTasks, c.Settings.Baseline)
	}
	chosen := slices.MaxFunc(usable, func(a, b estim.Difference) int { return cmp.Compare(a.StdErr, b.StdErr) })
	if t, err = t.Sorted(); err != nil {
		return nil, err
	}
	v := &Variation{Arm: chosen.Arm, Baseline: chosen.Baseline, Fractional: c.Fractional, Costs: recordedCosts(t), Warnings: []string{}}
	tasks := v.differences(t)

	var design bootstrap.Design
	for task, differences := range tasks {
		design.Task, v.Pairs = append(design.Task, task), v.Pairs+len(differences)
	}
	if v.Tasks = len(tasks); v.Pairs == v.Tasks {
		v.Warnings = append(v.Warnings, "The pilot has one pair a task, so all variation is put down to tasks, and seeds will seem not to help.")
	}
	dists, err := bootstrap.Run(design, 2, deviations(tasks), bootstrap.Options{Resamples: variationResamples, Seed: opt.Seed})
	if err != nil {
		return nil, err
	}
	v.TaskSD, v.SeedSD = min(dists[0].Estimate, 1), min(dists[1].Estimate, 1)
	if v.TaskSD+v.SeedSD < 1e-9 {
		return nil, inputError("%q and %q differ by the same amount throughout the pilot, so it shows no variation; use a larger one, or assume the deviations", v.Arm, v.Baseline)
	}
	v.TaskRange, v.SeedRange = rangeOf(dists[0].Draws), rangeOf(dists[1].Draws)
	for b := range variationResamples {
		v.draws = append(v.draws, [2]float64{dists[0].Draws[b], dists[1].Draws[b]})
	}
	return v, nil
}

// differences pairs the two arms' runs of each instance, and lists the results
// by task. Agents that share a task count as further seeds of it.
func (v *Variation) differences(t *outcome.Table) (tasks [][]float64) {
	runs := make([][2][]float64, len(t.Points))
	for i := range t.Rows {
		r := &t.Rows[i]
		if side := slices.Index([]string{v.Arm, v.Baseline}, t.Actions[r.Action].Name); side >= 0 && r.Usable() {
			runs[r.Point][side] = append(runs[r.Point][side], r.Outcome())
		}
	}
	byTask := map[[2]string][]float64{}
	for point, both := range runs {
		p := &t.Points[point]
		key := [2]string{p.Benchmark, p.Task}
		for n := range min(len(both[0]), len(both[1])) {
			byTask[key] = append(byTask[key], both[0][n]-both[1][n])
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(byTask), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		tasks = append(tasks, slices.Sorted(slices.Values(byTask[key])))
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
