package recovery

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/recovery/internal/tree"
)

// oneAction is the budget of a macro that acts once and calls no model.
func oneAction() Budget { return Budget{Steps: 1, Millis: DefaultBudget().Millis} }

func continueMacro() Macro {
	return Macro{
		Name: "continue", Version: 1, Inputs: []string{}, Precondition: "none",
		Run: func(context.Context, *Attempt) error { return nil },
	}
}

func retryMacro() Macro {
	return Macro{
		Name: "retry", Version: 1, Inputs: []string{"action", "screen before"}, Precondition: "the action is known to be reversible",
		Budget: oneAction(), Feasible: repeatable,
		Run: func(ctx context.Context, x *Attempt) error { return x.Act(ctx, again(x.Alert)) },
	}
}

func repeatable(ctx context.Context, k *Kit, a *envs.Alert, _ *envs.Observation) (bool, error) {
	if k.RepeatIrreversible {
		return true, nil
	}
	r, err := k.Classify(ctx, a.Action, a.Before)
	return r == Reversible, err
}

// again returns an alert's action, changed so that text is set and not appended. What a
// password field held cannot be read, and so cannot be set again.
func again(a *envs.Alert) envs.Action {
	action := a.Action
	if action.Kind != envs.Type {
		return action
	}
	v := tree.View(a.Before.Elements)
	if i := v.Target(action); i < 0 || !v.Masked(i) {
		action.Text, action.Clear = typed(action, a.Before), true
	}
	return action
}

func regroundMacro() Macro {
	budget := DefaultBudget() // A user's grounder may call a model.
	budget.Steps = 1
	return Macro{
		Name: "reground", Version: 1, Inputs: []string{"action", "screen before", "screen after"}, Precondition: "the action is known to be reversible",
		Budget: budget, Feasible: repeatable, Run: reground,
	}
}

func reground(ctx context.Context, x *Attempt) error {
	action := again(x.Alert)
	if !slices.Contains([]envs.Kind{envs.Tap, envs.LongPress, envs.Type}, action.Kind) {
		return x.Act(ctx, action) // It has no target to find.
	}
	at, cost, err := x.Kit.Ground(ctx, &x.Alert.Transition, x.Screen())
	over := x.Charge(cost)
	switch {
	case err != nil:
		return fmt.Errorf("the grounder failed: %w", err)
	case over != nil:
		return over
	case at == envs.Point{}:
		return fmt.Errorf("%w: the target was not found", ErrFailed)
	}
	action.Element, action.At = "", at
	return x.Act(ctx, action)
}

// WaitMacro returns a macro that waits for a fixed window and observes again.
func WaitMacro(name string, window time.Duration) Macro {
	pause, budget := envs.Pause(window), oneAction()
	budget.Millis = max(budget.Millis, pause.Millis)
	return Macro{
		Name: name, Version: 1, Inputs: []string{"a window of " + window.String()}, Precondition: "none", Budget: budget,
		Run: func(ctx context.Context, x *Attempt) error { return x.Act(ctx, pause) },
	}
}

func dismissMacro() Macro {
	return Macro{
		Name: "dismiss", Version: 1, Inputs: []string{"screen after"}, Precondition: "an overlay is visible", Budget: oneAction(),
		Feasible: func(ctx context.Context, k *Kit, _ *envs.Alert, screen *envs.Observation) (bool, error) {
			o, err := k.FindOverlay(ctx, screen)
			return o.visible(), err
		},
		Run: func(ctx context.Context, x *Attempt) error {
			o, err := x.Kit.FindOverlay(ctx, x.Screen())
			if err != nil {
				return fmt.Errorf("the overlay finder failed: %w", err)
			}
			if !o.visible() || o.Close.Kind == "" {
				return fmt.Errorf("%w: it found no way to close the overlay", ErrFailed)
			}
			return x.Act(ctx, o.Close)
		},
	}
}

func backMacro() Macro {
	return Macro{
		Name: "back", Version: 1, Inputs: []string{}, Precondition: "none", Budget: oneAction(),
		Run: func(ctx context.Context, x *Attempt) error { return x.Act(ctx, envs.Action{Kind: envs.Back}) },
	}
}

func replanMacro() Macro {
	budget := DefaultBudget()
	budget.Steps = 0
	return Macro{
		Name: "replan", Version: 1, Inputs: []string{"goal", "history", "alert"}, Precondition: "none", Budget: budget,
		Run: func(ctx context.Context, x *Attempt) error { return x.Replan(ctx) },
	}
}

// Composite returns a macro that runs others in turn, all within one budget. It
// is feasible where the first is. A later one is passed over where it is not, and
// the first that fails ends it.
func Composite(name string, first Macro, rest ...Macro) Macro {
	m := Macro{Name: name, Version: 1, Inputs: []string{"macro " + first.Name}, Precondition: first.Precondition, Budget: DefaultBudget(), Feasible: first.Feasible}
	for _, part := range rest {
		m.Inputs = append(m.Inputs, "macro "+part.Name)
	}
	m.Run = func(ctx context.Context, x *Attempt) error {
		err := first.Run(ctx, x)
		for i := 0; i < len(rest) && err == nil; i++ {
			err = x.try(ctx, &rest[i])
		}
		return err
	}
	return m
}
