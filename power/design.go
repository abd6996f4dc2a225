package power

import (
	"cmp"
	"fmt"

	"github.com/forkgap/forkgap/internal/deepen"
)

// A Design says how many rollouts a study collects.
type Design struct {
	Tasks int `json:"tasks"` // In each benchmark.
	Seeds int `json:"seeds"` // Run for each task; only those that raise an alert yield a point.

	// Replicates is the number of rollouts in a cell, or their mean if the
	// design is adaptive.
	Replicates int `json:"replicates"`

	Macros     int `json:"macros"`     // Zero means 7.
	Agents     int `json:"agents"`     // Zero means 1. Agents share their tasks.
	Benchmarks int `json:"benchmarks"` // Zero means 1.

	// Adaptive gives every point three replicates, and then deepens a random
	// few to four times Replicates, favouring those whose replicates disagreed.
	Adaptive bool `json:"adaptive"`
}

const (
	firstReplicates = deepen.First
	deepening       = deepen.Factor

	maxMacros   = 99
	maxRollouts = 20_000_000
)

// complete checks a design and fills in its defaults.
func (d Design) complete() (Design, error) {
	d.Macros, d.Agents, d.Benchmarks = cmp.Or(d.Macros, len(standardMacros)), cmp.Or(d.Agents, 1), cmp.Or(d.Benchmarks, 1)
	rollouts := 1.0
	for _, f := range []struct {
		name string
		n    int
	}{{"tasks", d.Tasks}, {"seeds", d.Seeds}, {"replicates", d.Replicates}, {"macros", d.Macros}, {"agents", d.Agents}, {"benchmarks", d.Benchmarks}} {
		if f.n < 1 {
			return d, inputError("the number of %s is %d; give at least 1", f.name, f.n)
		}
		rollouts *= float64(f.n)
	}
	switch {
	case d.Macros < 2 || d.Macros > maxMacros:
		return d, inputError("the number of macros is %d; give 2 to %d", d.Macros, maxMacros)
	case d.Adaptive && d.Replicates <= firstReplicates:
		return d, inputError("adaptive replication gives every point %d replicates first, so their mean cannot be %d; give more", firstReplicates, d.Replicates)
	case rollouts > maxRollouts:
		return d, inputError("the design has %.0f rollouts; keep it within %d", rollouts, maxRollouts)
	}
	return d, nil
}

// size describes it, as in "116 tasks x 3 seeds x 8 replicates".
func (d Design) size() string {
	text := fmt.Sprintf("%d tasks x %d seeds x %d replicates", d.Tasks, d.Seeds, d.Replicates)
	if d.Adaptive {
		text += ", adaptive"
	}
	return text
}
