// Package power draws studies from worlds whose true headroom is known, and
// runs the real estimator on them.
//
// A [World] says how outcomes arise, and a [Design] says how many are
// collected. [Synthesize] gives one outcome table, and [Simulate] gives the
// results of many. [Diagnose] sums those up, [Solve] and a [Planner] search over
// them, and [Validate] sets the decision rule beside its rivals. [FitPilot]
// makes a world from a pilot's table. A [Deployment] is sized in the same ways.
package power

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// ErrInput is wrapped by errors that a world or a design causes.
var ErrInput = errors.New("cannot simulate")

func inputError(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInput, fmt.Sprintf(format, args...))
}

// A Kind says where a world's headroom lies.
type Kind string

const (
	// Diffuse spreads it thinly over all points. On the logit scale, Q is a
	// macro's effect, plus task and point difficulty, plus an interaction of
	// which 30% of the variance belongs to the task.
	Diffuse Kind = "diffuse"

	// Sharp is Diffuse with five times the difficulty and three times the macro
	// effects, which makes rollouts nearly deterministic.
	Sharp Kind = "sharp"

	// Sparse has macros that tie at most points. At a few, one random macro
	// nearly always succeeds, and the rest nearly never.
	Sparse Kind = "sparse"

	// Clustered is Sparse, but those few are whole tasks.
	Clustered Kind = "clustered"

	// Rare is a stress case without difficulty: at every point one random
	// macro seldom succeeds, and the rest never do.
	Rare Kind = "rare"

	// Mixed is Rare, but in 2% of whole tasks one macro has 0.8 and the rest 0.
	// Those tasks alone hold about 1.4 pp, so a smaller gap has fewer of them.
	Mixed Kind = "mixed"

	// Leader is Diffuse with more difficulty, and one macro that leads the others
	// by 1 to 4 logits.
	Leader Kind = "leader"

	// Fitted is the kind of a world that [FitPilot] gives.
	Fitted Kind = "pilot"
)

// Kinds lists the kinds of named world.
func Kinds() []Kind { return []Kind{Diffuse, Sharp, Sparse, Clustered, Rare, Mixed, Leader} }

// A World is a population of points. Its shares are fractions. A field that is
// left at zero has no effect, but AlertRate and Contrast then take their
// defaults, which results spell out.
type World struct {
	Kind Kind `json:"world"`

	// Gap is the population's true headroom, whatever the other fields are.
	// A finite sample's own differs from it.
	Gap float64 `json:"gap"`

	// SharedSeeds is how strongly the rollouts of one replicate agree. Each
	// uses the replicate's common draw with probability sqrt(SharedSeeds).
	SharedSeeds float64 `json:"shared_seeds"`

	// Masks is the share of points that mask retry and reground, and
	// independently the share that mask dismiss.
	Masks float64 `json:"masks"`

	// AlertRate is the share of seeds that yield a point. Zero means all.
	AlertRate float64 `json:"alert_rate"`

	// Dead is the share of points where everything fails.
	Dead float64 `json:"dead"`

	// SideEffects is the share of rollouts that do harm.
	SideEffects float64 `json:"side_effects"`

	// Tied removes the macro effects, so that all fixed policies are equal.
	Tied bool `json:"tied"`

	// Contrast is the lead of the one good macro in Sparse, Clustered and Mixed.
	// Zero means 0.8: 0.9 against 0.1, or in Mixed 0.8 against 0.
	Contrast float64 `json:"contrast"`

	// Steps is the mean length of a rollout. Zero records no steps.
	Steps float64 `json:"steps"`

	// Pilot, in a Fitted world, stands in for every field but Gap. Each study
	// then comes from one of the worlds that the pilot leaves plausible.
	Pilot *Pilot `json:"-"`
}

const maxSteps = 1e6

func (w World) check() error {
	if w.Pilot == nil && !slices.Contains(Kinds(), w.Kind) {
		return inputError("the world is %q; use one of %v", w.Kind, Kinds())
	}
	for _, f := range []struct {
		name  string
		value float64
	}{
		{"gap", w.Gap}, {"seed sharing", w.SharedSeeds}, {"share of masks", w.Masks}, {"alert rate", w.AlertRate},
		{"share of dead points", w.Dead}, {"share of side effects", w.SideEffects}, {"contrast", w.Contrast},
	} {
		if !(0 <= f.value && f.value <= 1) {
			return inputError("the %s is %.4g; give a fraction from 0 to 1", f.name, f.value)
		}
	}
	if w.Steps != 0 && !(1 <= w.Steps && w.Steps <= maxSteps) {
		return inputError("the mean number of steps is %g; give 1 to %g", w.Steps, maxSteps)
	}
	return nil
}

// complete fills in a named world's defaults.
func (w World) complete() World {
	if w.Pilot == nil {
		w.AlertRate, w.Contrast = cmp.Or(w.AlertRate, 1), cmp.Or(w.Contrast, usualContrast)
	}
	return w
}

// natures checks a world and a design, fills in the design's defaults, and
// returns what the world could be like, without any headroom yet.
func (w World) natures(d Design) ([]nature, Design, error) {
	if w.Pilot != nil {
		if d.Macros != 0 && d.Macros != w.Pilot.Macros {
			return nil, d, inputError("the pilot has %d macros, so the design cannot have %d", w.Pilot.Macros, d.Macros)
		}
		if len(w.Pilot.natures) == 0 {
			return nil, d, inputError("the pilot did not come from FitPilot")
		}
		d.Macros = w.Pilot.Macros
	}
	d, err := d.complete()
	if err = cmp.Or(w.check(), err); err != nil {
		return nil, d, err
	}
	if w.Pilot != nil {
		return slices.Clone(w.Pilot.natures), d, nil
	}
	return []nature{w.nature(d.Macros)}, d, nil
}
