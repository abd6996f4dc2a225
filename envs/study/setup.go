package study

import (
	"cmp"
	"context"
	"fmt"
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

	// Code, if set, gives the fingerprint of each such piece, by the same names. The study
	// refuses to go on after an edit, unless [Options.SameResults] vouches for it.
	Code func(ctx context.Context) (map[string]Fingerprint, error)

	// Models lists the models that a deployment's arms ask, each by its name and with the
	// cap and the prices in its connection.
	Models []Part

	// Warn, if set, is told of what a person should know at once, from any goroutine.
	Warn func(text string)

	// Simulated names the agents that call no model, and make up their costs. Results
	// then say so.
	Simulated []string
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

	Versions  map[string]string `json:"versions,omitempty"`
	Simulated []string          `json:"simulated_agents,omitempty"`

	declarations
}

// declarations are what a revision can change.
type declarations struct {
	Code map[string]Fingerprint `json:"code,omitempty"`

	// SameModels holds groups of names, each of which was declared to be of one model.
	SameModels [][]string `json:"same_models,omitempty"`

	// DeclaredLate is set if the outcomes were declared deterministic after a look.
	DeclaredLate bool `json:"declared_late,omitempty"`
}

// An action is something that is forked at every point.
type action struct {
	Name string       `json:"name"`
	Role outcome.Role `json:"role"`
}

// roles counts the actions that are baselines and ablations. The rest are macros.
func (f *frozen) roles() (baselines, ablations int) {
	count := map[outcome.Role]int{}
	for _, a := range f.Actions {
		count[a.Role]++
	}
	return count[outcome.Baseline], count[outcome.Ablation]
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
	warn     func(text string)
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
	u := &setup{design: design{Plan: s.Plan}, driver: s.Driver, newAgent: s.NewAgent, inCharge: s.InCharge, warn: s.Warn}
	if u.warn == nil {
		u.warn = func(string) {}
	}
	u.frozen = frozen{Environment: info, Recovery: recovery.Version, Features: recovery.FeatureNames(), Simulated: s.Simulated}
	if s.Versions != nil {
		if u.Versions, err = s.Versions(ctx); err != nil {
			return nil, err
		}
	}
	if s.Code != nil {
		if u.Code, err = s.Code(ctx); err != nil {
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
	all := slices.SortedFunc(slices.Values(u.frozen.Environment.Tasks), byID)
	if err := u.frozen.Environment.Check(); err != nil {
		return inputError("%v", err)
	}
	u.offered = map[string]envs.Task{}
	for _, t := range all {
		u.offered[t.ID] = t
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
			place := ""
			if at, written := u.source.At(fmt.Sprint(key, ".", i)); written { // Or else it was added since.
				place = at.Place()
			}
			return nil, inputError("%s%s: no task is called %q; forkgap run STUDY.yaml --list-tasks shows the %d that there are", place, key, pattern, len(tasks))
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

func byID(a, b envs.Task) int { return strings.Compare(a.ID, b.ID) }
