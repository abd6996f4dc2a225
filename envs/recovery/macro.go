package recovery

import (
	"context"
	"errors"
	"fmt"

	"github.com/forkgap/forkgap/envs"
)

// A Macro is one candidate recovery. Its JSON is the record that a study keeps.
type Macro struct {
	Name    string `json:"name"`
	Version int    `json:"version"`

	// Inputs and Precondition say, to a person, what Run reads and Feasible asks.
	Inputs       []string `json:"inputs"`
	Precondition string   `json:"precondition"`

	Budget Budget `json:"budget"`

	// Fallback names the macro that runs, if it is feasible, when this one fails.
	// It draws on what is left of this one's budget. Without it, the agent goes on.
	Fallback string `json:"fallback,omitempty"`

	// Feasible decides from what can be seen alone. Nil means always. The screen is
	// the alert's last, unless another macro has run since.
	Feasible func(ctx context.Context, k *Kit, a *envs.Alert, screen *envs.Observation) (bool, error) `json:"-"`

	// Run recovers. An error that wraps [ErrFailed] counts in the macro's outcome;
	// any other is missing data.
	Run func(ctx context.Context, x *Attempt) error `json:"-"`
}

// ErrFailed is wrapped when a macro could not do its work, or ran out of budget.
var ErrFailed = errors.New("the macro failed")

// A Budget is the most that a macro may use.
type Budget struct {
	Steps  int `json:"steps"`
	Calls  int `json:"model_calls"`
	Tokens int `json:"tokens"`

	// Millis is the timeout, by the environment's clock and the latency of calls.
	// Nothing starts after it, and no wait lasts beyond it.
	Millis int `json:"timeout_ms"`
}

// DefaultBudget is what every stock macro fits in, and what a composite gets.
func DefaultBudget() Budget { return Budget{Steps: 2, Calls: 1, Tokens: 512, Millis: 30_000} }

func (m *Macro) feasible(ctx context.Context, k *Kit, a *envs.Alert, screen *envs.Observation) (bool, error) {
	if m.Feasible == nil {
		return true, nil
	}
	ok, err := m.Feasible(ctx, k, a, screen)
	if err != nil {
		return false, fmt.Errorf("the mask of macro %q failed: %w", m.Name, err)
	}
	return ok, nil
}

// An Attempt is a macro's only way to the episode, and enforces its budget. It
// offers no way to save or restore the environment.
type Attempt struct {
	Kit   *Kit
	Alert *envs.Alert

	episode *Episode
	macro   string
	left    Budget
}

// Screen returns the latest observation.
func (x *Attempt) Screen() *envs.Observation { return x.episode.Screen }

// Left returns what remains of the budget.
func (x *Attempt) Left() Budget { return x.left }

// Act performs an action, and lets the screen settle.
func (x *Attempt) Act(ctx context.Context, a envs.Action) error {
	e := x.episode
	if x.left.Steps < 1 || x.left.Millis <= 0 || e.Over() || a.Kind == envs.Done {
		return fmt.Errorf("%w: it may not %s now", ErrFailed, a.Kind)
	}
	if a.Kind == envs.Wait {
		a.Millis = min(a.Millis, x.left.Millis)
	}
	start := e.Screen.Millis
	err := e.perform(ctx, a, x.macro)
	x.left.Steps, x.left.Millis = x.left.Steps-1, x.left.Millis-int(e.Screen.Millis-start)
	return err
}

// Charge counts a model's work toward the episode's cost. If that was beyond the
// budget, the macro has failed, and may not use what the model gave.
func (x *Attempt) Charge(c envs.Cost) error {
	x.episode.Cost = x.episode.Cost.Plus(c)
	return x.debit(c)
}

func (x *Attempt) debit(c envs.Cost) error {
	x.left.Calls, x.left.Tokens, x.left.Millis = x.left.Calls-c.Calls, x.left.Tokens-c.Tokens, x.left.Millis-c.Millis
	if c != (envs.Cost{}) && min(x.left.Calls, x.left.Tokens, x.left.Millis) < 0 {
		x.left.Steps = 0
		return fmt.Errorf("%w: it went over its budget", ErrFailed)
	}
	return nil
}

// A meter is a Replanner that tells its reply apart from the rest of its cost.
type meter interface {
	ReplanMetered(ctx context.Context, t envs.Turn, maxTokens int) (r envs.Record, cost envs.Cost, replyTokens int, err error)
}

// Replan updates the task-state record once, for the agent's next turn.
//
// The budget is on reasoning. A real model's cost is mostly its prompt, its retries
// and its server's queue, and a macro that failed for those would measure the
// infrastructure. So a Replanner may have a method ReplanMetered, which is Replan
// with the tokens of the reply alone as its third result. The episode then pays the
// whole cost, and the budget pays one call and that reply.
func (x *Attempt) Replan(ctx context.Context) error {
	e := x.episode
	planner, ok := e.Agent.(envs.Replanner)
	if !ok {
		e.turn.Record = recordByRule(x.Alert)
		return nil
	}
	if x.left.Calls < 1 || x.left.Tokens < 1 || x.left.Millis <= 0 {
		return fmt.Errorf("%w: it has no model call left", ErrFailed)
	}
	turn := envs.Turn{Goal: e.Goal, Step: len(e.History), Screen: e.Screen, Interventions: e.turn.Interventions, Alert: x.Alert}
	record, cost, budgeted, err := replan(ctx, planner, turn, x.left.Tokens)
	e.Cost = e.Cost.Plus(cost)
	over := x.debit(budgeted)
	if err != nil {
		return fmt.Errorf("the agent failed to replan: %w", err)
	}
	if over == nil {
		e.turn.Record = &record
	}
	return over
}

func replan(ctx context.Context, planner envs.Replanner, t envs.Turn, maxTokens int) (r envs.Record, cost, budgeted envs.Cost, err error) {
	if m, ok := planner.(meter); ok {
		r, cost, budgeted.Tokens, err = m.ReplanMetered(ctx, t, maxTokens)
		budgeted.Calls = 1
		return r, cost, budgeted, err
	}
	r, cost, err = planner.Replan(ctx, t, maxTokens)
	return r, cost, cost, err
}

// try runs a macro if it is feasible on the present screen.
func (x *Attempt) try(ctx context.Context, m *Macro) error {
	if ok, err := m.feasible(ctx, x.Kit, x.Alert, x.Screen()); !ok {
		return err
	}
	return m.Run(ctx, x)
}

// Recover runs a macro, which the caller has found feasible, within its budget.
// A macro that fails is no error: the episode goes on from wherever it got to.
func (e *Episode) Recover(ctx context.Context, macro string, a *envs.Alert) error {
	m := e.Kit.Macro(macro)
	if m == nil {
		return inputError("there is no macro %q", macro)
	}
	x := &Attempt{Kit: e.Kit, Alert: a, episode: e, macro: macro, left: m.Budget}
	err := m.Run(ctx, x)
	for errors.Is(err, ErrFailed) {
		if m = e.Kit.Macro(m.Fallback); m == nil {
			return nil
		}
		err = x.try(ctx, m)
	}
	return err
}
