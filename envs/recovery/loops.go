package recovery

import (
	"context"
	"fmt"
	"slices"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/internal/digest"
)

// stuckAt is the number of times that a screen is met before the strategy changes.
const stuckAt = 3

// BreakLoops goes on until the episode is over, under the loop breaker. It heeds no
// alert, and only counts them. When the agent takes the same action twice running on
// one screen, it changes the way of acting: it finds the target anew, and sets text in
// place of appending it, unless the result is not known to be reversible. When a screen is
// met a third time, the agent replans, and the action that it last took there is banned
// there. A banned action becomes Back.
//
// The kit must have the macro replan. note, if set, is told of all that the breaker does.
func (e *Episode) BreakLoops(ctx context.Context, note func(event string)) error {
	if err := e.ready(); err != nil {
		return err
	}
	if note == nil {
		note = func(string) {}
	}
	b := &breaker{Episode: e, note: note, met: map[string]int{}, taken: map[string]*envs.Transition{}, banned: map[string][]envs.Action{}}
	e.amend = b.amend
	defer func() { e.amend = nil }()
	for !e.Over() {
		if err := b.look(ctx); err != nil || e.Over() {
			return err
		}
		t, err := e.Step(ctx)
		if t == nil {
			return err
		}
		if t.Action.Kind != envs.Wait {
			b.taken[b.here], b.last = &envs.Transition{Before: t.Before, Action: b.meant, Expect: t.Expect, After: t.After}, b.here
		}
		if _, err := e.Check(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// sameAction reports whether two actions do the same. Their targets are only words, which
// a model may put otherwise each time.
func sameAction(a, b envs.Action) bool {
	a.Target = b.Target
	return a == b
}

type breaker struct {
	*Episode
	note func(string)

	// Screens go by their digests. here is the present one, and last that of the
	// latest action other than a wait.
	here, last string
	met        map[string]int
	taken      map[string]*envs.Transition // The latest from each, with the action as the agent meant it.
	banned     map[string][]envs.Action

	meant envs.Action
}

func (b *breaker) look(ctx context.Context) (err error) {
	if b.here, err = digest.Screen(b.Screen); err != nil {
		return err
	}
	if b.meant.Kind != envs.Wait {
		b.met[b.here]++
	}
	t := b.taken[b.here]
	if b.met[b.here] < stuckAt || t == nil {
		return nil
	}
	b.met[b.here], b.banned[b.here] = 1, append(b.banned[b.here], t.Action)
	b.note("changed the strategy")
	alert := &envs.Alert{Goal: b.Goal, Transition: *t, History: slices.Clip(b.History), Order: b.Alerts + 1}
	alert.After, alert.Signal = b.Screen, envs.Signal{Alert: true, Unmet: []string{"this screen has come up three times, so that action is now banned here"}}
	return b.Recover(ctx, "replan", alert)
}

func (b *breaker) amend(ctx context.Context, d envs.Decision) (envs.Decision, error) {
	b.meant = d.Action
	if slices.ContainsFunc(b.banned[b.here], func(a envs.Action) bool { return sameAction(a, d.Action) }) {
		b.note("refused a banned action")
		back := envs.Action{Kind: envs.Back}
		b.turn.Interventions = append(b.turn.Interventions, back)
		return envs.Decision{Action: back}, nil
	}
	t := b.taken[b.here]
	if t == nil || b.last != b.here || !sameAction(t.Action, d.Action) || !hasTarget(d.Action) {
		return d, nil
	}
	at, cost, err := b.Kit.Ground(ctx, t, b.Screen)
	if b.Cost = b.Cost.Plus(cost); err != nil {
		return d, fmt.Errorf("the grounder failed: %w", err)
	}
	changed := again(&envs.Alert{Transition: *t})
	if at != (envs.Point{}) {
		changed.Element, changed.At = "", at
	}
	ok, err := b.Kit.mayPress(ctx, changed, t.Before, b.Screen)
	if err != nil {
		return d, fmt.Errorf("the reversibility check failed: %w", err)
	}
	if ok {
		b.note("changed the way of acting")
		d.Action = changed
	}
	return d, nil
}
