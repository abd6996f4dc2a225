package power

import (
	"cmp"
	"context"
	"fmt"

	"github.com/forkgap/forkgap/internal/phrase"
)

// A DeploymentSolution is the smallest effect or study that reaches a power.
type DeploymentSolution struct {
	// Formula is the answer in closed form.
	Formula *DeploymentPower `json:"formula"`

	// Simulated is the answer by simulating [estim.Compare], or nil if that
	// never reached the target.
	Simulated *DeploymentPower `json:"simulated"`
}

// Safer returns the answer with the larger effect or study.
func (s DeploymentSolution) Safer() *DeploymentPower {
	if s.Simulated != nil && s.Simulated.Power > s.Formula.Power {
		return s.Simulated
	}
	return s.Formula
}

// Solve finds the smallest effect (for [UnknownGap]), or the fewest tasks or
// seeds, at which the deployment has the target power. The field that is solved for
// may be zero.
func (d Deployment) Solve(ctx context.Context, q Question, opt Options) (*DeploymentSolution, error) {
	unknown, target := q.Unknown, q.Target
	switch d = d.complete(); unknown {
	case UnknownTasks:
		d.Tasks = 2
	case UnknownSeeds:
		d.Seeds = 1
	}
	if err := cmp.Or(d.check(), checkTarget(target), opt.check()); err != nil {
		return nil, err
	}
	steps, set := ladder{1, gapSteps, 0}, func(d *Deployment, x int) { d.Effect = float64(x) / gapSteps }
	switch unknown {
	case UnknownGap:
	case UnknownTasks:
		steps, set = ladder{2, min(searchTasks, searchRollouts/d.Seeds), 0}, func(d *Deployment, x int) { d.Tasks = x }
	case UnknownSeeds:
		steps, set = ladder{1, min(searchSeeds, searchRollouts/d.Tasks), 0}, func(d *Deployment, x int) { d.Seeds = x }
	default:
		return nil, inputError("a deployment cannot be solved for %q; use gap, tasks or seeds", unknown)
	}
	steps.most = max(steps.most, steps.least)
	if unknown != UnknownGap && d.Effect == 0 {
		return nil, fmt.Errorf("%w: no study finds an effect of zero more often than by chance; give the smallest effect that matters", ErrNoSolution)
	}
	with := func(x int) Deployment {
		changed := d
		set(&changed, x)
		return changed
	}

	x, _ := steps.smallest(steps.least, 2, func(x int) (bool, error) { return with(x).formula() >= target, nil })
	if x == 0 {
		most := with(steps.most)
		return nil, fmt.Errorf("%w: even %s of %s at an effect of %s have a power of %.1f%%; variation between tasks yields only to more tasks",
			ErrNoSolution, phrase.Count(most.Tasks, "task"), phrase.Count(most.Seeds, "seed"), phrase.PP(most.Effect), 100*most.formula())
	}
	exactly := with(x)
	for low, high := exactly.Effect-1.0/gapSteps, exactly.Effect; unknown == UnknownGap && high-low > 1e-10; exactly.Effect = high {
		if exactly.Effect = (low + high) / 2; exactly.formula() < target {
			low = exactly.Effect
		} else {
			high = exactly.Effect
		}
	}

	s := &DeploymentSolution{}
	var err error
	if s.Formula, err = exactly.Diagnose(ctx, opt); err != nil {
		return nil, err
	}
	steps.fine = 0.02
	x, _, err = steps.reach(ctx, x, target, opt.Studies, nil, func(x int) experiment {
		return func(ctx context.Context, n int, path []uint64, visit func(int, bool) bool) error {
			return with(x).run(ctx, opt, n, path, func(i, sign int) bool { return visit(i, sign > 0) })
		}
	})
	if err == nil && x > 0 {
		s.Simulated, err = with(x).Diagnose(ctx, opt)
	}
	return s, err
}

// A DeploymentPlan is the cheapest deployment that has a target power.
type DeploymentPlan struct {
	// Binding and Reason are as in a [StudyPlan].
	Binding string `json:"binding"`
	Reason  string `json:"reason"`

	// Cheapest reaches the target both in closed form and by simulation. If a
	// cap binds, it is what lifting that cap would take.
	Cheapest *DeploymentPower `json:"cheapest"`
	Bill                      // Its rollouts are the episodes of both arms.
}

// Plan chooses the deployment's tasks and seeds. Of b it reads the target, the
// caps and the costs. For the same episodes more tasks are always better, so it
// adds seeds only as far as the cap on tasks forces it to.
func (d Deployment) Plan(ctx context.Context, b Brief, opt Options) (*DeploymentPlan, error) {
	if err := cmp.Or(b.Costs.check(), b.Caps.check(b.Costs)); err != nil {
		return nil, err
	}
	plan := &DeploymentPlan{}
	d = d.complete()
	d.Tasks = b.Caps.Tasks
	for d.Seeds = 1; ; d.Seeds++ {
		lifted := d.Seeds > b.Caps.Seeds
		if lifted {
			d.Seeds = 1
		} else if err := d.check(); err == nil && d.formula() < b.Target {
			continue
		}
		s, err := d.Solve(ctx, Question{Unknown: UnknownTasks, Target: b.Target}, opt)
		if err != nil {
			return nil, err
		}
		if plan.Cheapest = s.Safer(); lifted || plan.Cheapest.Tasks <= b.Caps.Tasks {
			break
		}
		// The simulation needs more tasks than the formula, so further seeds are screened
		// as if the cap were lower by that ratio. One seed has another test, and says little.
		if d.Seeds > 1 {
			d.Tasks = max(2, b.Caps.Tasks*s.Formula.Tasks/plan.Cheapest.Tasks)
		}
	}

	plan.Bill = b.Costs.bill(2*float64(plan.Cheapest.Tasks*plan.Cheapest.Seeds), 0)
	if plan.Binding, plan.Reason = b.Caps.exceeded(plan.Bill); plan.Cheapest.Tasks > b.Caps.Tasks {
		plan.Binding = "tasks"
		plan.Reason = fmt.Sprintf("The cap on tasks binds: with %d, no design of up to %s each was found that reaches the target.", b.Caps.Tasks, phrase.Count(b.Caps.Seeds, "seed"))
	}
	return plan, nil
}
