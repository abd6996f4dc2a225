package study

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/recovery"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/exact"
)

// A Study is a plan with the code that it names.
type Study struct {
	Plan   *Plan
	Driver envs.Driver

	// NewAgent makes one of the plan's agents. Each worker makes its own, so it may
	// be called from several goroutines at once.
	NewAgent func(ctx context.Context, name string) (envs.Agent, error)

	// Kit replaces parts of [recovery.DefaultKit], or adds macros that the plan can
	// name. It may be nil. The plan's own settings are applied to a copy.
	Kit *recovery.Kit

	// InCharge returns the policy of the selector that the plan names, if it names one.
	InCharge func(Trial) recovery.Policy

	// Versions, if set, gives the version of each piece of code that the plan cannot
	// see into, by a name such as `agent "planner"`. The study refuses to go on
	// under another.
	Versions func(ctx context.Context) (map[string]string, error)
}

// frozen is what a study depends on beyond its plan. With the plan, it is all that
// reading a bank needs.
type frozen struct {
	// Environment lists only the tasks that are run, by ID.
	Environment envs.Info `json:"environment"`

	// Excluded lists the chosen tasks that cannot be rolled back.
	Excluded []envs.Task `json:"excluded"`

	Recovery int              `json:"recovery_version"`
	Macros   []recovery.Macro `json:"macros"`
	Actions  []action         `json:"actions"`
	Features []string         `json:"features"`

	Versions map[string]string `json:"versions,omitempty"`
}

// An action is something that is forked at every point.
type action struct {
	Name string       `json:"name"`
	Role outcome.Role `json:"role"`
}

// A design is a registered plan.
type design struct {
	*Plan
	frozen
}

func (d *design) task(id string) envs.Task {
	tasks := d.frozen.Environment.Tasks
	if i, ok := slices.BinarySearchFunc(tasks, id, func(t envs.Task, id string) int { return strings.Compare(t.ID, id) }); ok {
		return tasks[i]
	}
	return envs.Task{}
}

func (d *design) benchmark() string {
	return cmp.Or(d.Plan.Environment.Name, d.frozen.Environment.Name)
}

// A setup is a design that is ready to run.
type setup struct {
	design
	driver   envs.Driver
	newAgent func(ctx context.Context, name string) (envs.Agent, error)
	kit      *recovery.Kit
	inCharge func(Trial) recovery.Policy
	arms     []Arm
	offered  map[string]envs.Task // Every task of the environment, chosen or not.
}

func (s *Study) setUp(ctx context.Context) (*setup, error) {
	if s.Plan == nil || s.Driver == nil || s.NewAgent == nil {
		return nil, inputError("a Study needs a Plan, a Driver and NewAgent")
	}
	if err := s.Plan.check(); err != nil {
		return nil, err
	} else if (s.Plan.Recovery.Selector != "") != (s.InCharge != nil) {
		return nil, inputError("a Study needs InCharge if its plan names a selector, and not otherwise")
	}
	info, err := s.Driver.Describe(ctx)
	if err != nil {
		return nil, fmt.Errorf("the environment cannot list its tasks: %w", err)
	}
	u := &setup{design: design{Plan: s.Plan}, driver: s.Driver, newAgent: s.NewAgent, inCharge: s.InCharge}
	u.frozen = frozen{Environment: info, Recovery: recovery.Version, Features: recovery.FeatureNames()}
	if s.Versions != nil {
		if u.Versions, err = s.Versions(ctx); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(u.chooseTasks(), u.checkFaults(), u.buildKit(s.Kit)); err != nil {
		return nil, err
	}
	if n := len(u.frozen.Environment.Tasks) * u.probesPerTask(); exact.Upper(0, float64(n), u.tail()) >= u.Gates.Divergence {
		return nil, u.errorAt("fidelity.checkpoints", "%d checkpoints could never show that restores diverge less than %s of the time; raise fidelity.checkpoints or gates.divergence", n, percent(u.Gates.Divergence))
	}
	return u, u.listActions()
}

func (u *setup) chooseTasks() error {
	all := slices.SortedFunc(slices.Values(u.frozen.Environment.Tasks), func(a, b envs.Task) int { return strings.Compare(a.ID, b.ID) })
	u.offered = map[string]envs.Task{}
	for i, t := range all {
		if u.offered[t.ID] = t; t.ID == "" || t.MaxSteps < 1 || i > 0 && all[i-1].ID == t.ID {
			return inputError("the environment's task %q is nameless, repeated or without a budget of steps; give each an ID of its own and MaxSteps", t.ID)
		}
	}
	chosen, err := u.match("tasks", u.Tasks, all)
	if err != nil {
		return err
	}
	excluded, err := u.match("fidelity.exclude", u.Fidelity.Exclude, all)
	if err != nil {
		return err
	}
	u.frozen.Environment.Tasks = nil
	for _, t := range all {
		if excluded[t.ID] {
			t.NoRollback = cmp.Or(t.NoRollback, "the study file excludes it")
		}
		if chosen[t.ID] && t.NoRollback != "" {
			u.Excluded = append(u.Excluded, t)
		} else if chosen[t.ID] {
			u.frozen.Environment.Tasks = append(u.frozen.Environment.Tasks, t)
		}
	}
	if len(u.frozen.Environment.Tasks) == 0 {
		return u.errorAt("tasks", "none of the chosen tasks can be rolled back; choose others")
	}
	return nil
}

// match returns the IDs that some pattern matches. Each must match one.
func (u *setup) match(key string, patterns []string, tasks []envs.Task) (map[string]bool, error) {
	matched := map[string]bool{}
	for i, pattern := range patterns {
		re, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
		found := false
		for _, t := range tasks {
			if err == nil && re.MatchString(t.ID) {
				matched[t.ID], found = true, true
			}
		}
		if !found {
			return nil, u.errorAt(fmt.Sprint(key, ".", i), "%s: no task is called %q; run with --list-tasks to see the %d that there are", key, pattern, len(tasks))
		}
	}
	return matched, nil
}

func (u *setup) checkFaults() error {
	known := slices.Concat(u.frozen.Environment.Faults, genericFaults)
	for i, fault := range u.Injected.Faults {
		if !slices.Contains(known, fault) {
			return u.errorAt(fmt.Sprint("injected.faults.", i), "the fault %q cannot be injected here; use one of %s", fault, strings.Join(known, ", "))
		}
	}
	return nil
}

// buildKit applies the plan to a copy of a kit.
func (u *setup) buildKit(base *recovery.Kit) error {
	r, kit := u.Plan.Recovery, *cmp.Or(base, recovery.DefaultKit())
	u.kit, kit.Macros = &kit, slices.Clone(kit.Macros)
	kit.Settle, kit.RepeatIrreversible = recovery.Settle(r.Settle), r.RepeatIrreversible
	if wait := kit.Macro("wait"); wait != nil && r.Wait != recovery.DefaultWindow {
		*wait = recovery.WaitMacro("wait", r.Wait)
	}
	for _, window := range r.WaitAblation {
		kit.Macros = append(kit.Macros, recovery.WaitMacro(ablationName(window), window))
	}
	var composites []recovery.Macro
	for _, name := range slices.Sorted(maps.Keys(r.Composites)) {
		parts, err := u.macros("recovery.composites."+name, r.Composites[name])
		if err != nil {
			return err
		} else if len(parts) < 2 {
			return u.errorAt("recovery.composites."+name, "the composite %q needs at least two macros", name)
		}
		composites = append(composites, recovery.Composite(name, parts[0], parts[1:]...))
	}
	kit.Macros = append(kit.Macros, composites...)
	for _, name := range slices.Sorted(maps.Keys(r.Budgets)) {
		if _, err := u.macros("recovery.budgets."+name, []string{name}); err != nil {
			return err
		}
		r.Budgets[name].apply(kit.Macro(name))
	}
	for _, m := range composites {
		if err := u.checkComposite(m.Name); err != nil {
			return err
		}
	}
	if err := kit.Check(); err != nil {
		return u.errorAt("recovery", "%v", err)
	}
	u.Macros = kit.Macros
	return nil
}

// checkComposite refuses one that would be cut short every time, or never run.
func (u *setup) checkComposite(name string) error {
	r, key, steps := u.Plan.Recovery, "recovery.composites."+name, 0
	for _, part := range r.Composites[name] {
		steps += u.kit.Macro(part).Budget.Steps
	}
	if budget := u.kit.Macro(name).Budget.Steps; steps > budget {
		return u.errorAt(key, "the composite %q takes %d steps, and its budget is %d; shorten it, or raise its steps under recovery.budgets", name, steps, budget)
	}
	if !slices.Contains(r.Macros, name) && !slices.Contains(r.Fallback, name) {
		return u.errorAt(key, "the composite %q would never run; list it under recovery.macros or recovery.fallback", name)
	}
	return nil
}

func ablationName(window fmt.Stringer) string { return "wait_" + window.String() }

func (p MacroPlan) apply(m *recovery.Macro) {
	b := &m.Budget
	b.Steps, b.Calls, b.Tokens = *cmp.Or(p.Steps, &b.Steps), *cmp.Or(p.Calls, &b.Calls), *cmp.Or(p.Tokens, &b.Tokens)
	if m.Fallback = cmp.Or(p.Fallback, m.Fallback); p.Timeout != nil {
		b.Millis = int(p.Timeout.Milliseconds())
	}
}

// macros looks up the names under a key.
func (u *setup) macros(key string, names []string) (list []recovery.Macro, err error) {
	for _, name := range names {
		m := u.kit.Macro(name)
		if m == nil {
			var known []string
			for _, m := range u.kit.Macros {
				known = append(known, m.Name)
			}
			return nil, u.errorAt(key, "%s: the macro %q is unknown; use one of %s", key, name, strings.Join(known, ", "))
		}
		list = append(list, *m)
	}
	return list, nil
}

func (u *setup) listActions() error {
	r := u.Plan.Recovery
	_, unknown := u.macros("recovery.macros", r.Macros)
	if _, err := u.macros("recovery.fallback", r.Fallback); cmp.Or(unknown, err) != nil {
		return cmp.Or(unknown, err)
	}
	for _, name := range r.Macros {
		role := outcome.Candidate
		if name == "continue" {
			role = outcome.Control
		}
		u.Actions = append(u.Actions, action{name, role})
	}
	for _, name := range r.Baselines {
		if u.Actions = append(u.Actions, action{name, outcome.Baseline}); u.kit.Macro(name) != nil {
			return u.errorAt("recovery", "a macro has the name of the baseline %q; rename it", name)
		}
	}
	for _, window := range r.WaitAblation {
		if name := ablationName(window); slices.Contains(r.Macros, "wait") && !slices.Contains(r.Macros, name) {
			u.Actions = append(u.Actions, action{name, outcome.Ablation})
		}
	}
	for i, a := range u.Actions {
		if slices.ContainsFunc(u.Actions[:i], func(b action) bool { return b.Name == a.Name }) {
			return u.errorAt("recovery", "%q is listed twice among the macros and baselines; list it once", a.Name)
		}
	}
	return nil
}
