// Package record writes a task-state record by rule.
package record

import (
	"fmt"
	"strings"

	"github.com/forkgap/forkgap/envs"
)

// Of returns the task-state record for an agent that writes none.
func Of(a *envs.Alert) *envs.Record {
	problems := a.Signal.Unmet
	if a.Signal.Unchanged {
		problems = append([]string{"the screen did not change"}, problems...)
	}
	r := &envs.Record{Done: []string{}, Problem: fmt.Sprintf("After %v, %s.", a.Action, strings.Join(problems, ", and ")), Remaining: []string{a.Goal}}
	for _, action := range a.History {
		r.Done = append(r.Done, action.String())
	}
	return r
}

// OwnOf reports whether an agent writes its own records. A guard does so only if the agent
// within it does.
func OwnOf(agent envs.Agent) bool {
	if wrapper, ok := agent.(interface{ Replans() bool }); ok {
		return wrapper.Replans()
	}
	_, ok := agent.(envs.Replanner)
	return ok
}
