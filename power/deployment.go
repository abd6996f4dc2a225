package power

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/forkgap/forkgap/bootstrap"
	"github.com/forkgap/forkgap/estim"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/phrase"
	"github.com/forkgap/forkgap/internal/rng"
)

// A Deployment is a study that runs two arms from task reset, once on each
// seed, and tests their paired difference as [estim.Compare] does. It needs no
// forks, and says nothing of headroom. Its figures are fractions.
type Deployment struct {
	Tasks int `json:"tasks"`
	Seeds int `json:"seeds"`

	Effect float64 `json:"effect"` // The true difference in success.

	// TaskSD is how far the true difference varies between tasks, and SeedSD
	// how far one seed's difference varies about its task's.
	TaskSD float64 `json:"task_sd"`
	SeedSD float64 `json:"seed_sd"`

	// Fractional simulates scores with normal differences, not 0/1 outcomes.
	Fractional bool `json:"fractional"`

	Level float64 `json:"level"` // The test is two-sided, at 1 - Level.

	// Pilot, if set, stands in for TaskSD, SeedSD and Fractional, and gives each
	// power a range.
	Pilot *Variation `json:"-"`
}

// complete takes what the pilot gives.
func (d Deployment) complete() Deployment {
	if v := d.Pilot; v != nil {
		d.TaskSD, d.SeedSD, d.Fractional = v.TaskSD, v.SeedSD, v.Fractional
	}
	return d
}

func (d Deployment) check() error {
	switch {
	case d.Pilot != nil && len(d.Pilot.draws) == 0:
		return inputError("the pilot did not come from FitVariation")
	case d.Tasks < 2 || d.Seeds < 1 || float64(d.Tasks)*float64(d.Seeds) > maxRollouts/2:
		return inputError("the study has %d tasks of %d seeds; give at least 2 and 1, and at most %d episodes", d.Tasks, d.Seeds, maxRollouts)
	case !(0 <= d.Effect && d.Effect <= 1 && 0 <= d.TaskSD && d.TaskSD <= 1 && 0 <= d.SeedSD && d.SeedSD <= 1):
		return inputError("the effect and its deviations are %s, %s and %s; give 0 to 100 pp", phrase.PP(d.Effect), phrase.PP(d.TaskSD), phrase.PP(d.SeedSD))
	case d.TaskSD == 0 && d.SeedSD == 0:
		return inputError("the difference varies neither between tasks nor between seeds, so there is nothing to size; give a deviation")
	case !(0.5 <= d.Level && d.Level <= 0.9999):
		return inputError("the level is %g; give a fraction from 0.5 to 0.9999, such as 0.95", d.Level)
	}
	return nil
}

// formula returns the chance that Student's test over tasks finds the effect,
// with the right sign.
func (d Deployment) formula() float64 {
	n := float64(d.Tasks)
	shift := d.Effect * math.Sqrt(n/(d.TaskSD*d.TaskSD+d.SeedSD*d.SeedSD/float64(d.Seeds)))
	critical := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile((1 + d.Level) / 2)
	if shift > 37 { // The series for the noncentral t underflows from here.
		return distuv.UnitNormal.CDF((shift - critical) / math.Sqrt(1+critical*critical/(2*(n-1))))
	}
	return 1 - distuv.NoncentralT{Nu: n - 1, Mu: shift}.CDF(critical)
}

// A DeploymentPower is the chance of finding a deployment's effect.
type DeploymentPower struct {
	Deployment

	// Power is from the noncentral t distribution.
	Power float64 `json:"power"`

	// Range is that of Power over the variation that a pilot leaves plausible.
	Range *Range `json:"range,omitempty"`

	// Simulated is from [estim.Compare] itself, whose exact tests have less
	// power where few tasks differ. Rejects counts a finding of either sign.
	Simulated Rate `json:"simulated"`
	Rejects   Rate `json:"rejects"`
}

// Diagnose works out the deployment's power, in closed form and by simulation.
// Of opt.Rule, only Seed and Workers are read.
func (d Deployment) Diagnose(ctx context.Context, opt Options) (*DeploymentPower, error) {
	d = d.complete()
	if err := cmp.Or(d.check(), opt.check()); err != nil {
		return nil, err
	}
	signs := make([]int, opt.Studies)
	err := d.run(ctx, opt, opt.Studies, nil, func(i, sign int) bool {
		signs[i] = sign
		return true
	})
	if err != nil {
		return nil, err
	}
	p := &DeploymentPower{
		Deployment: d, Power: d.formula(),
		Simulated: rateOf(signs, nil, func(sign int) bool { return sign > 0 }), Rejects: rateOf(signs, nil, func(sign int) bool { return sign != 0 }),
	}
	if d.Pilot != nil {
		powers := make([]float64, len(d.Pilot.draws))
		for i, draw := range d.Pilot.draws {
			d.TaskSD, d.SeedSD = draw[0], draw[1]+1e-9
			powers[i] = d.formula()
		}
		p.Range = new(rangeOf(powers))
	}
	return p, nil
}

// run tells visit the sign of each study's finding, or 0 if it found nothing.
func (d Deployment) run(ctx context.Context, opt Options, n int, path []uint64, visit func(i, sign int) bool) error {
	base := outcome.Table{Actions: []outcome.Action{{Name: "baseline"}, {Name: "new"}}, Replicates: []string{"1"}}
	seeds := labels("", d.Seeds)
	for _, task := range labels("task", d.Tasks) {
		for _, seed := range seeds {
			base.Points = append(base.Points, outcome.Point{Task: task, Seed: seed})
		}
	}
	stage := fmt.Sprintf("deployment, %.3g pp, %d tasks x %d seeds", 100*d.Effect, d.Tasks, d.Seeds)
	return opt.each(ctx, stage, n, path, func(i int, seed uint64) (bool, error) {
		table := base
		table.Rows = d.drawRows(rng.New(seed))
		c, err := estim.Compare(&table, estim.CompareOptions{Resampling: estim.Resampling{Scheme: bootstrap.Task, Resamples: 100, Level: d.Level, Workers: 1}, Scope: estim.Estimators})
		if err != nil {
			return false, err
		}
		if difference := c.Differences[0]; float64(difference.P) < 1-d.Level {
			return visit(i, cmp.Compare(difference.Estimate, 0)), nil
		}
		return visit(i, 0), nil
	})
}

// drawRows draws episodes whose differences have the deployment's mean and
// variances.
//
// With 0/1 outcomes, a task's true difference is -size, 0 or size. That share of
// its seeds differ for that reason, and further ones by luck, either way. The
// share that differ cannot be below the effect or above 1, and where the
// variances ask for that, the nearest possible ones are used.
func (d Deployment) drawRows(r *rand.Rand) []outcome.Row {
	second := d.Effect*d.Effect + d.TaskSD*d.TaskSD
	discordant := max(d.Effect, min(second+d.SeedSD*d.SeedSD, 1))
	second = min(second, discordant)
	size := max(math.Sqrt(second), second/discordant, 1e-12)
	affected := second / (size * size)
	luck := (discordant - size*affected) / max(1-size*affected, 1e-12)

	rows := make([]outcome.Row, 0, 2*d.Tasks*d.Seeds)
	for range d.Tasks {
		own, sign, u := 0.0, 1.0, r.Float64()
		switch {
		case d.Fractional:
			own = d.Effect + d.TaskSD*r.NormFloat64()
		case u < (affected-d.Effect/size)/2:
			own, sign = size, -1
		case u < affected:
			own = size
		}
		for range d.Seeds {
			difference := 0.0
			switch {
			case d.Fractional: // Scaled to stay within the range of scores, which no test notices.
				difference = (own + d.SeedSD*r.NormFloat64()) / 20
			case r.Float64() < own:
				difference = sign
			case r.Float64() < luck:
				difference = float64(2*r.IntN(2) - 1)
			}
			point := int32(len(rows) / 2)
			rows = append(rows, outcome.Row{Point: point, Success: max(-difference, 0)}, outcome.Row{Point: point, Action: 1, Success: max(difference, 0)})
		}
	}
	return rows
}
