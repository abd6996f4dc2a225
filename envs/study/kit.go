package study

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/forkgap/forkgap/envs/recovery"
	"github.com/forkgap/forkgap/estim/outcome"
)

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
	for i, m := range kit.Macros {
		kit.Macros[i] = monitored(m)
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
