package power

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/forkgap/forkgap/internal/phrase"
)

// A Brief says what a study must achieve, and at what prices. Start from
// [DefaultBrief].
type Brief struct {
	// A design must end in Kill when there is no gap, and clear the lower
	// threshold when the gap is Real, each at the Target rate.
	Target float64 `json:"target"`
	Real   float64 `json:"real_gap"`

	// Large is a second gap at which the chance of Go is reported.
	Large float64 `json:"large_gap"`

	Caps  Caps      `json:"caps"`
	Costs UnitCosts `json:"unit_costs"`

	// CheapestOnly spares the time that runners-up, adaptive replication and the
	// large gap take.
	CheapestOnly bool `json:"-"`
}

// DefaultBrief asks to tell 0 from 8 pp at 80%, within 416 tasks.
func DefaultBrief() Brief {
	return Brief{Target: 0.8, Real: 0.08, Large: 0.12, Caps: Caps{Tasks: 416, Seeds: 32}, Costs: DefaultUnitCosts()}
}

// A Candidate is a design with its cost and its power, from studies that played
// no part in finding it.
type Candidate struct {
	Design
	Bill
	Kill    Rate  `json:"kill_at_zero"`
	Clears  Rate  `json:"clears_at_real"`
	Go      Rate  `json:"go_at_real"`
	GoLarge *Rate `json:"go_at_large,omitempty"` // For the cheapest design, if the world can hold that gap.
}

func (c *Candidate) meets(target float64) bool {
	return float64(min(c.Kill.Estimate, c.Clears.Estimate)) >= target
}

// A StudyPlan is the answer to a brief in one world.
type StudyPlan struct {
	World  World  `json:"world"`
	Design Design `json:"-"` // What was given of it.

	// Binding is empty if Cheapest is within the caps. Otherwise it is "tasks",
	// "seeds", "steps" or "money", and Reason says more.
	Binding string `json:"binding"`
	Reason  string `json:"reason"`

	// Cheapest is the design with the fewest steps that meets the brief. If a
	// cap binds, it is what lifting that cap would take, or nil.
	Cheapest  *Candidate  `json:"cheapest"`
	RunnersUp []Candidate `json:"runners_up"`

	// Adaptive is a cheaper design with adaptive replication, or nil if none was found.
	Adaptive *Candidate `json:"adaptive"`
}

// A Planner answers one brief in any number of worlds, and reuses the studies
// that they have in common.
type Planner struct {
	brief Brief
	opt   Options
	memo  sync.Map
}

// NewPlanner returns a planner. Plan reports any fault in its arguments.
func NewPlanner(b Brief, opt Options) *Planner { return &Planner{brief: b, opt: opt} }

// Plan finds the cheapest design that tells no gap from a real one. It chooses
// tasks, seeds and replicates; of d it reads macros, agents and benchmarks, and
// it ignores w.Gap. If [Options.TheseTasks], the cap on tasks is the size of the
// benchmark, and every design runs all of it.
//
// Designs are screened on a few studies each. The cheapest is then confirmed on
// the full number of fresh ones, and enlarged until it passes.
func (pl *Planner) Plan(ctx context.Context, w World, d Design) (*StudyPlan, error) {
	b := pl.brief
	w.Gap, d.Tasks, d.Seeds, d.Replicates, d.Adaptive = 0, 1, 1, 1, false
	l, err := newLab(w, d, pl.opt)
	if err = cmp.Or(err, checkTarget(b.Target), b.Costs.check(), b.Caps.check(b.Costs)); err != nil {
		return nil, err
	}
	if t := l.Rule.Thresholds; !(b.Real > t.GoLower) || l.Rule.KillTasks() == 0 {
		return nil, fmt.Errorf("%w: no study often puts its upper end below %s at a gap of 0, and its lower end above %s at a gap of %s",
			ErrNoSolution, phrase.PP(t.Kill), phrase.PP(t.GoLower), phrase.PP(b.Real))
	}
	for _, w.Gap = range []float64{b.Real, b.Large} {
		if err := w.check(); err != nil {
			return nil, err
		}
	}
	if _, err := l.at(b.Real); err != nil {
		return nil, err
	}

	l.memo = &pl.memo
	p, plan := &search{lab: l, brief: b}, &StudyPlan{World: l.world, Design: l.design, RunnersUp: []Candidate{}}
	if err := p.fill(ctx, plan); err != nil {
		return nil, err
	}
	if plan.Cheapest != nil {
		plan.Binding, plan.Reason = b.Caps.exceeded(plan.Cheapest.Bill)
		return plan, nil
	}
	if err := p.lift(ctx, plan); err != nil {
		return nil, err
	}
	return plan, nil
}

// lift finds the cap that left a plan without a design, by lifting each in turn.
func (p *search) lift(ctx context.Context, plan *StudyPlan) error {
	caps, killTasks := p.brief.Caps, p.Rule.KillTasks()
	largest := p.design
	largest.Tasks, largest.Seeds, largest.Replicates = 1, 1, int(searchRollouts/p.rollouts(p.design))
	if plan.Binding = p.overspent(largest); plan.Binding != "" && (caps.Tasks >= killTasks || p.TheseTasks()) {
		plan.Reason = fmt.Sprintf("The cap on %s binds: no design of up to %s meets the brief, even at %d times that cap.", plan.Binding, phrase.Count(caps.Tasks, "task"), beyondCaps)
		return nil
	}
	lifted := DefaultBrief().Caps.Seeds
	if p.TheseTasks() {
		lifted = searchSeeds
	}
	if caps.Seeds < lifted {
		p.brief.Caps.Seeds = lifted
		if err := p.fill(ctx, plan); err != nil || plan.Cheapest != nil {
			plan.Binding, plan.Reason = "seeds", fmt.Sprintf("The cap on seeds binds: no design with at most %d meets the brief.", caps.Seeds)
			return err
		}
	}
	if p.TheseTasks() { // More tasks would be another question.
		plan.Binding = "seeds"
		plan.Reason = fmt.Sprintf("No design for these %d tasks meets the brief, with up to %d seeds and %s rollouts.", caps.Tasks, lifted, phrase.Grouped(searchRollouts))
		return nil
	}

	plan.Binding = "tasks"
	plan.Reason = fmt.Sprintf("The cap on tasks binds: with %d, no design of up to %s rollouts meets the brief.", caps.Tasks, phrase.Grouped(searchRollouts))
	if caps.Tasks < killTasks {
		plan.Reason = fmt.Sprintf("The cap on tasks binds: a Kill about new tasks takes at least %d, and the cap is %d.", killTasks, caps.Tasks)
	}
	p.brief.Caps = caps
	p.brief.Caps.Tasks = min(4*max(caps.Tasks, killTasks), searchTasks)
	err := p.fill(ctx, plan)
	if plan.Cheapest == nil {
		plan.Reason += fmt.Sprintf(" None was found with %s either.", phrase.Grouped(p.brief.Caps.Tasks))
	}
	plan.Reason += " " + wholeBenchmark + "."
	return err
}

const (
	runnersUp = 2

	// maxTries bounds the confirmations of a plan that keeps falling short.
	maxTries = 10
)

// best returns the cheapest design that is confirmed, or nil, and the other
// promising ones.
func (p *search) best(ctx context.Context) (*Candidate, []Design, error) {
	queue, err := p.screen(ctx)
	p.stage = "confirming: "
	for try := 0; err == nil && try < maxTries; try++ {
		if queue, err = p.rank(ctx, queue, 1); len(queue) == 0 {
			break
		}
		var c *Candidate
		if c, err = p.confirm(ctx, queue[0], p.Studies); err != nil || c.meets(p.brief.Target) {
			return c, queue[1:], err
		}
		if queue[0] = p.enlarge(c); !p.searchable(queue[0]) {
			queue = queue[1:]
		}
	}
	return nil, nil, err
}

// fill sets a plan's designs, if any is within the cap on tasks.
func (p *search) fill(ctx context.Context, plan *StudyPlan) error {
	cheapest, queue, err := p.best(ctx)
	if err != nil || cheapest == nil {
		return err
	}
	if plan.Cheapest = cheapest; p.brief.CheapestOnly {
		return nil
	}
	if p.brief.Large <= p.mostGap() {
		large, err := p.experiment(p.brief.Large, cheapest.Design, GoalGo).rate(ctx, p.sideStudies(), p.natures, stream(streamConfirm, p.brief.Large, cheapest.Design)...)
		if err != nil {
			return err
		}
		cheapest.GoLarge = &large
	}
	if queue, err = p.rank(ctx, queue, runnersUp); err != nil {
		return err
	}
	for _, d := range queue[:min(len(queue), runnersUp)] {
		c, err := p.measure(ctx, d, p.sideStudies())
		if err != nil {
			return err
		}
		plan.RunnersUp = append(plan.RunnersUp, *c)
	}
	plan.Adaptive, err = p.adaptive(ctx, plan.Cheapest.Design)
	return err
}

// sideStudies is the number behind the rates that are only shown for scale.
func (p *search) sideStudies() int {
	return max(p.Studies/5, min(p.Studies, 40), min(p.Studies, 4*len(p.natures)))
}

// stream gives a design and a gap studies of their own, for one purpose.
func stream(purpose uint64, gap float64, d Design) []uint64 {
	return []uint64{purpose, math.Float64bits(gap), uint64(d.Tasks), uint64(d.Seeds), uint64(d.Replicates)}
}

// confirm is measure, but spares the real gap if the design fails without one.
func (p *search) confirm(ctx context.Context, d Design, studies int) (*Candidate, error) {
	kill, err := p.experiment(0, d, GoalKill).rate(ctx, studies, nil, stream(streamConfirm, 0, d)...)
	if err != nil || float64(kill.Estimate) < p.brief.Target {
		return &Candidate{Design: d, Kill: kill, Clears: kill}, err
	}
	return p.measure(ctx, d, studies)
}

func (p *search) measure(ctx context.Context, d Design, studies int) (*Candidate, error) {
	null, err := p.simulate(ctx, 0, d, studies, stream(streamConfirm, 0, d)...)
	if err != nil {
		return nil, err
	}
	gapped, err := p.simulate(ctx, p.brief.Real, d, studies, stream(streamConfirm, p.brief.Real, d)...)
	if err != nil {
		return nil, err
	}
	return &Candidate{
		Design: d, Bill: p.brief.Costs.bill(p.rollouts(d), d.episodes()),
		Kill: p.rate(null, p.achieves(GoalKill)), Clears: p.rate(gapped, p.achieves(GoalClears)), Go: p.rate(gapped, p.achieves(GoalGo)),
	}, nil
}

// enlarge returns a design that is larger by about what a candidate lacked.
func (p *search) enlarge(c *Candidate) Design {
	d, growth := c.Design, 1.05+2*(p.brief.Target-float64(min(c.Kill.Estimate, c.Clears.Estimate)))
	if d.Replicates < fewReplicates && d.Tasks < p.brief.Caps.Tasks && !d.Adaptive {
		d.Tasks = min(p.brief.Caps.Tasks, int(float64(d.Tasks)*growth)+1)
	} else {
		d.Replicates = max(d.Replicates+1, int(float64(d.Replicates)*growth))
	}
	return d
}

// adaptive looks for an adaptive design that is cheaper than a uniform one. Only
// about a quarter of its points are deepened, so it tries three times as many
// points first.
func (p *search) adaptive(ctx context.Context, uniform Design) (*Candidate, error) {
	p.stage = "trying adaptive replication: "
	budget, wide := p.steps(uniform)-1, uniform
	points := 3 * uniform.Tasks * uniform.Seeds
	wide.Tasks = min(points, p.brief.Caps.Tasks)
	wide.Seeds = min((points+wide.Tasks/2)/wide.Tasks, p.brief.Caps.Seeds)
	for _, d := range slices.Compact([]Design{wide, uniform}) {
		most := p.affordable(d, budget)
		d.Adaptive = true
		var err error
		if d.Replicates, err = p.fewestReplicates(ctx, d, most, most, math.Inf(1)); err != nil {
			return nil, err
		}
		for 0 < d.Replicates && d.Replicates <= most {
			c, err := p.confirm(ctx, d, p.sideStudies())
			if err != nil || c.meets(p.brief.Target) {
				return c, err
			}
			d = p.enlarge(c)
		}
	}
	return nil, nil
}
