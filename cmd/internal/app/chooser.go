package app

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/recovery"
	"github.com/forkgap/forkgap/envs/study"
	"github.com/forkgap/forkgap/estim/selector"
)

// What an arm notes when a model's answer cannot be followed.
const (
	invalidAnswer    = "fell back: invalid answer"
	infeasibleAnswer = "fell back: infeasible answer"
)

// A chooser is a saved selector, ready to be put in charge of alerts.
type chooser struct {
	*selector.Selector
	path, version string
	prompter      selector.Prompter
}

// SelectorFile is the name that a kind of selector is saved under.
func SelectorFile(kind selector.Kind) string { return string(kind) + ".json" }

// LoadSelector reads a saved selector, and returns its file's SHA-256 too.
func LoadSelector(path string) (s *selector.Selector, digest string, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, "", err
	}
	if s, err = selector.Load(bytes.NewReader(data)); err != nil {
		return nil, "", fmt.Errorf("%s: %w", path, err)
	}
	return s, fmt.Sprintf("%x", sha256.Sum256(data)), nil
}

func openChooser(path string, model *Model) (*chooser, error) {
	s, digest, err := LoadSelector(path)
	if err != nil {
		return nil, err
	}
	c := &chooser{Selector: s, path: path, version: digest[:12]}
	if c.Kind() == selector.Prompted && model == nil {
		return nil, fmt.Errorf("%s is a prompted selector, which needs a model; use a rule or a learned one", path)
	} else if c.Kind() == selector.Prompted {
		c.prompter, c.version = model, c.version+" "+model.Version()
	}
	return c, nil
}

// suits reports why the selector cannot work in a study, if it cannot.
func (c *chooser) suits(plan *study.Plan) error {
	for _, macro := range c.Macros() {
		if !slices.Contains(plan.Recovery.Macros, macro) {
			return fmt.Errorf("%s chooses the macro %q, which this study lacks; train a selector on this study", c.path, macro)
		}
	}
	for _, feature := range c.Features() {
		if c.Kind() != selector.Fixed && !slices.Contains(recovery.FeatureNames(), feature) {
			return fmt.Errorf("%s reads %s, which a deployment cannot see; train a selector on a table that forkgap wrote", c.path, feature)
		}
	}
	return nil
}

func (c *chooser) caveat(agent, benchmark string) string {
	if c.Knows(agent, benchmark) {
		return ""
	}
	return fmt.Sprintf("The ranking and the selectors were not fitted to %s on %s, which gets the models of all that they were fitted to. The arm fixed may not be its best ranking, so a gain over that may be overstated.", agent, benchmark)
}

func (c *chooser) policy(t study.Trial) recovery.Policy {
	return func(ctx context.Context, e *recovery.Episode, a *envs.Alert) error {
		return recovery.Selecting(selecting{c, t, e.Kit}, c.Macros())(ctx, e, a)
	}
}

// selecting is a chooser within one episode.
type selecting struct {
	*chooser
	trial study.Trial
	kit   *recovery.Kit
}

func (s selecting) Select(ctx context.Context, a *envs.Alert, feasible []string) (_ string, cost envs.Cost, err error) {
	at := selector.Situation{Task: s.trial.Task.ID, Agent: s.trial.Agent, Benchmark: s.trial.Benchmark, Feasible: feasible, Features: map[string]float64{}}
	if s.Kind() != selector.Fixed { // A ranking reads none, and so pays for none.
		var features []float64
		if features, cost, err = s.kit.Features(ctx, a); err != nil {
			return "", cost, err
		}
		for i, name := range recovery.FeatureNames() {
			at.Features[name] = features[i]
		}
	}
	choice, err := s.Choose(ctx, at, s.prompter)
	cost = cost.Plus(envs.Cost{Calls: choice.Usage.Calls, Tokens: choice.Usage.Tokens, Millis: int(choice.Usage.LatencyMS)})
	if err != nil {
		return "", cost, err
	}
	if choice.Fallback != "" {
		s.trial.Note(map[string]string{"invalid": invalidAnswer, "infeasible": infeasibleAnswer}[choice.Fallback])
	}
	s.trial.Note("chose " + choice.Macro)
	return choice.Macro, cost, nil
}

// addSelector puts the plan's selector in charge.
func (a *assembly) addSelector() error {
	c, err := openChooser(a.path(a.plan.Recovery.Selector), nil)
	if err == nil {
		err = c.suits(a.plan)
	}
	if err != nil {
		return fmt.Errorf("%w: recovery.selector: %w", study.ErrInput, err)
	}
	a.study.InCharge = c.policy
	a.versions["the selector in charge"] = func(context.Context) (string, error) { return c.version, nil } //nolint:unparam // The map sets the signature.
	return nil
}
