package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/recovery"
	"github.com/forkgap/forkgap/envs/recovery/guard"
	"github.com/forkgap/forkgap/envs/study"
	"github.com/forkgap/forkgap/estim/selector"
)

// ArmNames lists the arms of a deployment.
func ArmNames() []string {
	return []string{"none", "native", "fixed", "escalation", "loop_breaker", "guard", "reflector", "rule", "learned", "prompted"}
}

// An Armoury holds what some arms need.
type Armoury struct {
	// Selectors is the folder that forkgap selector wrote them to, or empty without one.
	Selectors string

	// Model is nil without one.
	Model *Model
}

// errLacking is wrapped when an arm needs something that was not given.
var errLacking = errors.New("cannot be deployed")

// Arms returns the named ones. Without names it returns all that it can, and warns of
// a selector that is absent.
func (s *Study) Arms(names []string, from Armoury) (arms []study.Arm, warnings []string, err error) {
	all := len(names) == 0
	if all {
		names = ArmNames()
	}
	var absent []string
	for _, name := range names {
		arm, err := s.arm(name, from)
		switch {
		case err == nil:
			arm.Name = name
			arms = append(arms, arm)
		case !all || !errors.Is(err, errLacking):
			return nil, nil, fmt.Errorf("%w: the arm %q %w", study.ErrInput, name, err)
		case from.Model != nil || name != "reflector" && name != "prompted":
			absent = append(absent, name)
		}
	}
	if absent != nil {
		warnings = append(warnings, fmt.Sprintf("These arms were left out, since %s lacks a selector for them: %s. forkgap selector trains them.", cmp.Or(from.Selectors, "this run"), strings.Join(absent, ", ")))
	}
	return arms, warnings, nil
}

// under returns the arm that hands each alert to a policy.
func under(version string, policy func(study.Trial) recovery.Policy) study.Arm {
	return study.Arm{Version: version, Run: func(ctx context.Context, t study.Trial, e *recovery.Episode) error { return e.Run(ctx, policy(t)) }}
}

// overlook leaves alerts alone. Unlike no policy at all, it has them counted.
func overlook(context.Context, *recovery.Episode, *envs.Alert) error { return nil }

func (s *Study) arm(name string, from Armoury) (study.Arm, error) {
	if (name == "reflector" || name == "prompted") && from.Model == nil {
		return study.Arm{}, fmt.Errorf("%w without a model; give one with --model", errLacking)
	}
	switch name {
	case "none":
		return under("1", func(study.Trial) recovery.Policy { return overlook }), nil
	case "native":
		return under("1", func(study.Trial) recovery.Policy { return recovery.Native }), nil
	case "escalation":
		return under("1", func(t study.Trial) recovery.Policy { return recovery.Escalation(t.Seed) }), nil
	case "loop_breaker":
		return study.Arm{Version: "1", Run: func(ctx context.Context, t study.Trial, e *recovery.Episode) error { return e.BreakLoops(ctx, t.Note) }}, nil
	case "guard":
		return study.Arm{Version: fmt.Sprint(guard.Version), Run: guarded}, nil
	case "reflector":
		fixed, err := s.chooser(from, selector.Fixed)
		if err != nil {
			return study.Arm{}, err
		}
		return under(from.Model.Version()+" "+fixed.version, func(t study.Trial) recovery.Policy { return reflecting(from.Model, t, fixed.policy(t)) }), nil
	case "fixed", "rule", "learned", "prompted":
		c, err := s.chooser(from, selector.Kind(name))
		if err != nil {
			return study.Arm{}, err
		}
		arm := under(c.version, c.policy)
		arm.Caveat = c.caveat
		return arm, nil
	}
	return study.Arm{}, fmt.Errorf("is unknown; use %s", strings.Join(ArmNames(), ", "))
}

func (s *Study) chooser(from Armoury, kind selector.Kind) (*chooser, error) {
	if from.Selectors == "" {
		return nil, fmt.Errorf("%w without selectors; name their folder with --selectors", errLacking)
	}
	path := filepath.Join(from.Selectors, SelectorFile(kind))
	c, err := openChooser(path, from.Model)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w without %s; train it with forkgap selector", errLacking, path)
	case err != nil:
	case c.Kind() != kind:
		err = fmt.Errorf("%s holds a %s selector; train them again", path, c.Kind())
	default:
		err = c.suits(s.Plan)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot be deployed: %w", err)
	}
	return c, nil
}

func guarded(ctx context.Context, t study.Trial, e *recovery.Episode) error {
	opt := guard.DefaultOptions()
	opt.Classify, opt.FindOverlay = e.Kit.Classify, e.Kit.FindOverlay // It knows the screen as well as the other arms do.
	agent, err := guard.New(e.Agent, opt)
	if err != nil {
		return err
	}
	if err := agent.Load(ctx, nil, t.Seed); err != nil {
		return err
	}
	e.Agent = agent
	if err = e.Run(ctx, overlook); agent.GaveUp() {
		t.Note("gave up in a loop")
		e.Done = false // It counts with the loops and timeouts.
	}
	return err
}

// reflecting returns the policy that asks a model whether to accept, to retry or to
// reformulate. An answer that cannot be followed leaves the alert to a fallback.
func reflecting(m *Model, t study.Trial, fallback recovery.Policy) recovery.Policy {
	return func(ctx context.Context, e *recovery.Episode, a *envs.Alert) error {
		verdict, advice, cost, err := m.Reflect(ctx, a)
		if e.Cost = e.Cost.Plus(cost); err != nil {
			return fmt.Errorf("the reflector failed: %w", err)
		}
		feasible, err := e.Kit.Feasible(ctx, a, []string{"retry"})
		switch {
		case err != nil:
			return err
		case verdict == "":
			t.Note(invalidAnswer)
			return fallback(ctx, e, a)
		case verdict == "retry" && !slices.Contains(feasible, verdict):
			t.Note(infeasibleAnswer)
			return fallback(ctx, e, a)
		}
		switch t.Note("answered " + verdict); verdict {
		case "retry":
			return e.Recover(ctx, verdict, a)
		case "reformulate":
			e.Advise(a, advice)
		}
		return nil
	}
}
