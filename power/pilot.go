package power

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/montanaflynn/stats"
	"gonum.org/v1/gonum/floats"

	"github.com/forkgap/forkgap/estim"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/rng"
)

// A Pilot is what a small study says of the world that it came from. It holds
// many plausible worlds, and never one best guess. Its JSON form is a summary,
// and cannot serve as [World.Pilot].
type Pilot struct {
	// The part of the table that was fitted. A large one is sampled.
	Tasks  int `json:"tasks"`
	Points int `json:"points"`
	Macros int `json:"macros"`

	// Kinds gives each kind's share of the plausible worlds. Diffuse takes in
	// Sharp, which differs only in difficulty.
	Kinds map[Kind]float64 `json:"kinds"`

	Parameters []Parameter `json:"parameters"`
	Checks     []Check     `json:"checks"`

	// Costs are the defaults, with whatever the pilot recorded in their place.
	Costs    UnitCosts `json:"unit_costs"`
	Warnings []string  `json:"warnings"`

	natures []nature
}

// A Parameter is one figure of the plausible worlds.
type Parameter struct {
	Name   string  `json:"name"`
	Median float64 `json:"median"`
	Range
}

// A Check sets a feature of the pilot beside the range of pilots that the
// fitted worlds give. Misfit is set if it lies beyond nearly all of them.
type Check struct {
	Name     string  `json:"name"`
	Observed float64 `json:"observed"`
	Range
	Misfit bool `json:"misfit"`
}

// Known holds what is known of a world without the pilot. Nil fields are fitted.
type Known struct{ SharedSeeds, AlertRate *float64 }

// World returns the fitted world, tuned to a gap. The pilot's own gap is too
// uncertain to plan by, so only the form of the headroom is carried over.
func (p *Pilot) World(gap float64) World { return World{Kind: Fitted, Gap: gap, Pilot: p} }

const (
	plausibleWorlds = 48
	checkPilots     = 8 * plausibleWorlds
	maxPatterns     = 16

	fewestPilotTasks = 5
)

// CheckPilot reports why [FitPilot] would refuse a table for its shape, if it would.
func CheckPilot(t *outcome.Table) error {
	t, err := t.Sorted()
	if err != nil {
		return err
	}
	s, _ := newSketch(t, 0)
	return s.vet(t)
}

// FitPilot fits worlds to an outcome table: difficulty, macro effects, the form
// of the interaction, seed sharing, masks, the alert rate and costs. Of opt it
// reads the seed, the workers, Progress, and whether outcomes are declared
// deterministic. Unless they are, it refuses replicates that look like copies.
func FitPilot(ctx context.Context, t *outcome.Table, known Known, opt Options) (*Pilot, error) {
	t, err := t.Sorted()
	if err != nil {
		return nil, err
	}
	s, y := newSketch(t, rng.Derive(opt.Rule.Seed, streamFit))
	if err := cmp.Or(s.vet(t), known.check()); err != nil {
		return nil, err
	}
	if !opt.Rule.Deterministic {
		if err := refuseCopies(t); err != nil {
			return nil, err
		}
	}
	p := &Pilot{Tasks: s.tasks(), Points: len(s.points), Macros: len(s.names), Costs: recordedCosts(t), Kinds: map[Kind]float64{}}
	p.Warnings = s.doubts(t, y, known, opt.Rule.Deterministic)

	f := &fitter{sketch: s, Options: opt, sharing: known.SharedSeeds}
	if f.sharing == nil && !t.Paired {
		f.sharing = new(0.0)
	}
	if f.observed, f.shape = s.describe(y); f.observed[featureMacros] > 0 {
		floats.Scale(1/f.observed[featureMacros], f.shape)
	}
	guesses, err := f.fit(ctx)
	if err != nil {
		return nil, err
	}

	posterior, src := newProposal(guesses), rng.Source(opt.Rule.Seed, streamFit, fitRounds)
	alertRate := s.alertRates(rand.New(src))
	if known.AlertRate != nil {
		alertRate = func() float64 { return *known.AlertRate }
	}
	for i := range plausibleWorlds {
		n := f.nature(posterior.pick((float64(i) + 0.5) / plausibleWorlds))
		n.patterns, n.alertRate = s.drawPatterns(src), alertRate()
		p.natures = append(p.natures, n)
		p.Kinds[n.kind] += 1.0 / plausibleWorlds
	}
	p.summarise()
	p.check(f, src)
	return p, nil
}

// refuseCopies keeps frozen luck from being fitted as headroom without noise,
// which would make a study look far cheaper than it is.
func refuseCopies(t *outcome.Table) error {
	reason, err := estim.Copies(t)
	if reason != "" {
		return inputError("the pilot cannot size a study. %s", reason)
	}
	return err
}

func (k Known) check() error {
	switch {
	case k.SharedSeeds != nil && !(0 <= *k.SharedSeeds && *k.SharedSeeds <= 1):
		return inputError("the seed sharing is %g; give a fraction from 0 to 1", *k.SharedSeeds)
	case k.AlertRate != nil && !(0 < *k.AlertRate && *k.AlertRate <= 1):
		return inputError("the alert rate is %g; give a fraction above 0, at most 1", *k.AlertRate)
	}
	return nil
}

func (p *Pilot) summarise() {
	add := func(name string, of func(n *nature) float64) {
		values := make([]float64, len(p.natures))
		for i := range p.natures {
			values[i] = of(&p.natures[i])
		}
		median, _ := stats.Median(values) // There are always some.
		p.Parameters = append(p.Parameters, Parameter{name, median, rangeOf(values)})
	}
	add("task_difficulty", func(n *nature) float64 { return n.taskSD })
	add("point_difficulty", func(n *nature) float64 { return n.pointSD })
	add("macro_effects", func(n *nature) float64 { return floats.Norm(n.effects, 2) / math.Sqrt(float64(p.Macros)) })
	add("gap", func(n *nature) float64 { return n.headroom()(n.knob) })
	add("shared_seeds", func(n *nature) float64 { return n.sharing })
	add("masked", func(n *nature) float64 { return max(1-n.feasible()/float64(p.Macros), 0) })
	add("alert_rate", func(n *nature) float64 { return n.alertRate })
}

// check draws new pilots from the fitted worlds, to see what they fail to mimic.
func (p *Pilot) check(f *fitter, src *rand.PCG) {
	var drawn [featureCount][]float64
	for i := range checkPilots {
		features, _ := f.describe(f.draw(&p.natures[i%plausibleWorlds], src))
		for feature, x := range features {
			drawn[feature] = append(drawn[feature], x)
		}
	}
	for feature, observed := range f.observed {
		c := Check{Name: featureNames[feature], Observed: observed, Range: rangeOf(drawn[feature])}
		c.Misfit = observed < floats.Min(drawn[feature])-1e-6 || observed > floats.Max(drawn[feature])+1e-6
		if p.Checks = append(p.Checks, c); c.Misfit {
			p.Warnings = append(p.Warnings, fmt.Sprintf("The fitted worlds do not reproduce the pilot's %s (%.3f, against %.3f to %.3f), so trust their ranges less.", c.Name, observed, c.Low, c.High))
		}
	}
}
