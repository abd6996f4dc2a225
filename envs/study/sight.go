package study

import (
	"context"

	"github.com/forkgap/forkgap/envs"
)

// withSight returns an agent that is shown only the screenshots that its part asks for.
// Collection and deployment take more of them than a branch does, and an agent that saw
// those could act otherwise after a fork.
func withSight(agent envs.Agent, part Part) envs.Agent {
	if part.Screenshots {
		return agent
	} else if planner, ok := agent.(envs.Replanner); ok {
		return treeReplanner{treeAgent{agent}, planner}
	}
	return treeAgent{agent}
}

// A treeAgent gets a screenshot only of a screen that has no element tree.
type treeAgent struct{ envs.Agent }

func (a treeAgent) Act(ctx context.Context, t envs.Turn) (envs.Decision, error) {
	return a.Agent.Act(ctx, treeTurn(t))
}

type treeReplanner struct {
	treeAgent
	planner envs.Replanner
}

func (a treeReplanner) Replan(ctx context.Context, t envs.Turn, maxTokens int) (envs.Record, envs.Cost, error) {
	return a.planner.Replan(ctx, treeTurn(t), maxTokens)
}

func treeTurn(t envs.Turn) envs.Turn {
	if t.Screen = treeOnly(t.Screen); t.Alert != nil {
		t.Alert = new(*t.Alert)
		t.Alert.Before, t.Alert.After = treeOnly(t.Alert.Before), treeOnly(t.Alert.After)
	}
	return t
}

// treeOnly returns a screen without its screenshot, unless that is all it has.
func treeOnly(screen *envs.Observation) *envs.Observation {
	if screen == nil || screen.Screenshot == nil || len(screen.Elements) == 0 {
		return screen
	}
	bare := *screen
	bare.Screenshot = nil
	return &bare
}
