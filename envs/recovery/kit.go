// Package recovery runs an agent's episode with a detector beside it, and holds
// the recoveries that can follow an alert.
//
// The chain is detect, select, execute, verify. A [Kit] is the frozen part of it:
// the rule that settles a screen, the detector, and the macros with their budgets
// and masks. An [Episode] applies a kit to one environment and one agent. A
// [Policy] selects, and the environment verifies.
//
// Everything here reads only what a deployment has: observations, actions and
// expected effects. So it serves an agent that emits bare coordinates.
package recovery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/forkgap/forkgap/envs"
)

// Version changes whenever the stock parts could give another answer.
const Version = 2

// ErrInput is wrapped by errors in how a kit or an episode was put together.
var ErrInput = errors.New("bad recovery settings")

func inputError(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInput, fmt.Sprintf(format, args...))
}

// A Kit holds the parts of recovery, each of which can be replaced. Start from
// [DefaultKit]. All must be safe for concurrent use.
type Kit struct {
	Settle Settle

	// Screenshots asks for one with every observation, for parts that read them.
	// The stock parts do so only where a screen has no element tree.
	Screenshots bool

	// Detect decides whether a transition raises an alert.
	Detect func(ctx context.Context, t *envs.Transition) (envs.Signal, error)

	// FindOverlay describes the top overlay of a screen.
	FindOverlay func(ctx context.Context, screen *envs.Observation) (Overlay, error)

	// Ground finds, on a later screen, the place that a transition's action was
	// meant for. It returns the zero Point if there is none.
	Ground func(ctx context.Context, t *envs.Transition, screen *envs.Observation) (envs.Point, envs.Cost, error)

	// Classify says whether an action, taken on a screen, can be undone.
	Classify func(ctx context.Context, a envs.Action, screen *envs.Observation) (Reversibility, error)

	// RepeatIrreversible lifts the mask that keeps retry and reground from
	// repeating an action that is not known to be reversible. It also lets the
	// restart of [Escalation] empty the agent's memory.
	RepeatIrreversible bool

	Macros []Macro
}

// DefaultWindow is how long the stock wait macro waits.
const DefaultWindow = 3 * time.Second

// DefaultKit returns the stock parts and the seven macros.
func DefaultKit() *Kit {
	return &Kit{
		Settle: Settle{Poll: 500 * time.Millisecond, Limit: 2 * time.Second},
		Detect: detect, FindOverlay: findOverlay, Ground: ground, Classify: classify,
		Macros: []Macro{continueMacro(), retryMacro(), regroundMacro(), WaitMacro("wait", DefaultWindow), dismissMacro(), backMacro(), replanMacro()},
	}
}

// Macro returns the macro with a name, or nil.
func (k *Kit) Macro(name string) *Macro {
	for i := range k.Macros {
		if k.Macros[i].Name == name {
			return &k.Macros[i]
		}
	}
	return nil
}

// Check reports the first part that is missing or out of range.
func (k *Kit) Check() error {
	switch s := k.Settle; {
	case k.Detect == nil || k.FindOverlay == nil || k.Ground == nil || k.Classify == nil:
		return inputError("the kit lacks a part; start from DefaultKit")
	case s.Delay < 0 || s.Poll < time.Millisecond || s.Limit < 0:
		return inputError("the screen settles by a delay of %v, a poll of %v and a limit of %v; give a poll of at least 1ms, and nothing negative", s.Delay, s.Poll, s.Limit)
	}
	for i, m := range k.Macros {
		switch b := m.Budget; {
		case m.Name == "" || k.Macro(m.Name) != &k.Macros[i]:
			return inputError("the macro name %q is empty or repeated; give each its own", m.Name)
		case m.Run == nil:
			return inputError("macro %q has no Run function", m.Name)
		case b.Steps < 0 || b.Calls < 0 || b.Tokens < 0 || b.Millis < 0:
			return inputError("macro %q has a negative budget", m.Name)
		}
		for chain := []string{m.Name}; m.Fallback != ""; chain = append(chain, m.Name) {
			next := k.Macro(m.Fallback)
			if next == nil || slices.Contains(chain, m.Fallback) {
				return inputError("macro %q falls back to %q, which is unknown or leads back to it; name another macro, or none", m.Name, m.Fallback)
			}
			m = *next
		}
	}
	return nil
}

// Feasible returns those of the named macros that an alert leaves open.
func (k *Kit) Feasible(ctx context.Context, a *envs.Alert, names []string) ([]string, error) {
	feasible := make([]string, 0, len(names))
	for _, name := range names {
		m := k.Macro(name)
		if m == nil {
			return nil, inputError("there is no macro %q", name)
		}
		if ok, err := m.feasible(ctx, k, a, a.After); err != nil {
			return nil, err
		} else if ok {
			feasible = append(feasible, name)
		}
	}
	return feasible, nil
}
