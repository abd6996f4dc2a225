package selector

import (
	"context"
	"errors"
	"io"

	"github.com/forkgap/forkgap/estim/outcome"
)

// A Selector holds one kind's models: one for each fold of tasks, fitted without
// it, and one fitted on everything. It is safe for concurrent use.
type Selector struct{ kind Kind }

// A Situation is an alert to choose a macro for.
type Situation struct {
	// These only pick the model, and are never features.
	Task, Agent, Benchmark string

	// Features holds the numbers, and Categories the text, by column, "x_"
	// included. A value that is absent or NaN is missing.
	Features   map[string]float64
	Categories map[string]string

	Feasible []string
}

// A Choice is a selector's answer.
type Choice struct {
	Macro  string // Always a feasible one.
	Reason string

	// Fold is the fold that the model was fitted without, from 1, or 0 for a
	// task that no model has seen.
	Fold int

	// Fallback is "invalid" or "infeasible" if a prompter's answer was that, and
	// the fixed ranking chose instead.
	Fallback string
	Usage    Usage

	// Prospects holds a learned selector's predictions for the feasible macros.
	Prospects map[string]Prospect
}

var errUnbuilt = errors.New("selector: not built yet")

// Train fits selectors to an outcome table, and scores them on held-out data.
func Train(context.Context, *outcome.Table, Options) (*Result, error) { return nil, errUnbuilt }

// Load reads a selector that [Selector.Save] wrote.
func Load(io.Reader) (*Selector, error) { return nil, errUnbuilt }

// Save writes the selector as JSON.
func (s *Selector) Save(io.Writer) error { return errUnbuilt }

// Kind says how the selector chooses.
func (s *Selector) Kind() Kind { return s.kind }

// Features lists the columns that the selector was fitted on, in order of name.
func (s *Selector) Features() []string { return nil }

// Macros lists the macros that it chooses from, in order of name.
func (s *Selector) Macros() []string { return nil }

// Choose picks a feasible macro. Only a prompted selector needs a prompter.
func (s *Selector) Choose(context.Context, Situation, Prompter) (Choice, error) {
	return Choice{}, errUnbuilt
}
