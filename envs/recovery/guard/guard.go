// Package guard is the reliability layer: a step-level guard around any agent.
package guard

import (
	"errors"

	"github.com/forkgap/forkgap/envs"
)

// Version changes whenever a guard could act otherwise on the same turns.
const Version = 1

// Options set a guard's patience. Start from [DefaultOptions].
type Options struct {
	// LoopSteps is the number of steps with an unchanged observation that make a loop.
	LoopSteps int
}

// DefaultOptions returns the settings for an episode with a step budget and no person.
func DefaultOptions() Options { return Options{LoopSteps: 2} }

// An Agent is another agent with a guard around it. So far it only passes turns on.
type Agent struct{ envs.Agent }

// New puts a guard around an agent.
func New(agent envs.Agent, opt Options) (*Agent, error) {
	if agent == nil || opt.LoopSteps < 1 {
		return nil, errors.New("a guard needs an agent, and options that start from DefaultOptions")
	}
	return &Agent{agent}, nil
}
