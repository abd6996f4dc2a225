package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/internal/child"
	"github.com/forkgap/forkgap/envs/recovery"
)

// params are those of a request.
type params map[string]any

// An answer reads a result strictly, since a misspelt or missing key would otherwise
// pass for a zero: a failed task, or no alert.
type answer[T any] struct {
	value    T
	required []string
	check    func(T) error // It may be nil.
}

func (a *answer[T]) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&a.value); err != nil {
		if key, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
			return fmt.Errorf("the key %s is unknown", key)
		}
		return err
	}
	if len(a.required) > 0 {
		var keys map[string]json.RawMessage
		if err := json.Unmarshal(data, &keys); err != nil {
			return err
		}
		for _, key := range a.required {
			if keys[key] == nil || string(keys[key]) == "null" {
				return fmt.Errorf("give the key %q", key)
			}
		}
	}
	if a.check == nil {
		return nil
	}
	return a.check(a.value)
}

func call[T any](ctx context.Context, c *child.Process, method string, p params, check func(T) error, required ...string) (T, error) {
	if p == nil {
		p = params{}
	}
	a := answer[T]{required: required, check: check}
	if err := c.Call(ctx, method, p, &a); err != nil {
		return *new(T), err
	}
	return a.value, nil
}

// The roles that a program can serve.
const (
	roleEnvironment = "environment"
	roleAgent       = "agent"
	roleJudge       = "judge"
	roleParts       = "parts"
)

// abilities lists what each role may add to the methods that it must have.
var abilities = map[string][]string{
	roleEnvironment: {"snapshots", "release", "state", "truth", "inject", "disturb"},
	roleAgent:       {"replan"},
	roleJudge:       {"side_effects", "screenshots", "judgement"},
	roleParts:       {"detect", "find_overlay", "ground", "classify", "screenshots"},
}

// A description is what a process says of itself.
type description struct {
	Role      string   `json:"role"`
	Version   string   `json:"version"`
	Abilities []string `json:"abilities"`

	Info   envs.Info     `json:"info"`   // Of an environment.
	Macros []macroRecord `json:"macros"` // Of parts.
}

type macroRecord struct {
	recovery.Macro
	Masked bool `json:"masked"` // It is not always feasible.
}

func (d *description) can(ability string) bool { return slices.Contains(d.Abilities, ability) }

func checkDescription(d description) error {
	known := abilities[d.Role]
	if known == nil {
		return fmt.Errorf("the role %q is unknown; use environment, agent, judge or parts", d.Role)
	}
	for _, ability := range d.Abilities {
		if !slices.Contains(known, ability) {
			return fmt.Errorf("the ability %q is unknown; use %s", ability, strings.Join(known, ", "))
		}
	}
	for _, m := range d.Macros {
		if m.Budget == (recovery.Budget{}) {
			return fmt.Errorf("the macro %q could do nothing; give it a budget", m.Name)
		}
	}
	switch {
	case d.Version == "":
		return errors.New("it declares no version; give one, and change it whenever its results could change")
	case d.Role == roleEnvironment && (d.Info.Name == "" || len(d.Info.Tasks) == 0):
		return errors.New("an environment needs a name and a task")
	case len(d.Info.Faults) > 0 && !d.can("inject"):
		return errors.New("it lists faults, but cannot inject them; add inject, or list none")
	case d.can("release") && !d.can("snapshots"):
		return errors.New("it can release snapshots, but makes none; add save and restore")
	}
	return nil
}

func checkCost(c envs.Cost) error {
	if min(c.Calls, c.Tokens, c.Millis, c.ReplyTokens) < 0 {
		return errors.New("a cost cannot be negative")
	}
	return nil
}

func checkAction(a envs.Action) error {
	if a.Kind == "" {
		return errors.New("give the action a kind")
	}
	return nil
}

func checkObservation(o envs.Observation) error {
	if o.Width < 1 || o.Height < 1 {
		return fmt.Errorf("the screen is %d by %d; give its width and height", o.Width, o.Height)
	}
	if o.Screenshot != nil {
		if file, _ := o.Screenshot.PNG(); !bytes.HasPrefix(file, []byte("\x89PNG\r\n\x1a\n")) {
			return errors.New("the screenshot is no PNG file; convert it")
		}
	}
	return nil
}

// checkJudgement returns the check for a judge that can detect side effects, or not.
func checkJudgement(sideEffects bool) func(envs.Judgement) error {
	return func(j envs.Judgement) error {
		if j.Success < 0 || j.Success > 1 {
			return fmt.Errorf("the score is %g; give one from 0 to 1", j.Success)
		}
		if len(j.SideEffects) > 0 && !sideEffects {
			return errors.New("it found side effects, but does not declare that it can; set side_effects")
		}
		return nil
	}
}
