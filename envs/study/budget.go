package study

import (
	"context"
	"slices"

	"github.com/forkgap/forkgap/envs/recovery"
	"github.com/forkgap/forkgap/internal/deepen"
)

// A Budget is what a plan would cost if every episode gave all the points it may,
// and every macro were feasible.
type Budget struct {
	Format     int `json:"forkgap_format"`
	Tasks      int `json:"tasks"`
	Excluded   int `json:"excluded_tasks"`
	Agents     int `json:"agents"`
	Seeds      int `json:"seeds"`
	Replicates int `json:"replicates"`

	// Actions counts all that is forked at a point: macros, baselines and ablations.
	Actions   int `json:"actions"`
	Baselines int `json:"baselines"`
	Ablations int `json:"ablations"`

	Lines []Line `json:"lines"`
	Line         // The total.

	Macros []recovery.Macro `json:"macros"`
}

// A Line is the cost of one part of a study. Steps are actions that an agent or a
// macro decides on; replayed ones are not counted.
type Line struct {
	Part     string `json:"part,omitempty"`
	Episodes int64  `json:"episodes"`
	Points   int64  `json:"points"`
	Rollouts int64  `json:"rollouts"`

	// Steps assumes that an alert comes a quarter of the way through its task's budget,
	// and that a rollout takes another quarter. MostSteps cannot be exceeded, unless
	// work fails and is tried again, or more points are deepened than on average.
	Steps     int64 `json:"steps"`
	MostSteps int64 `json:"most_steps"`
}

// Budget works out the cost of a run with these options, from nothing. It runs no
// episode, and writes no file. If the folder dir holds the study, the budget is of what
// [Study.Run] would run there, amendments included. It may be empty.
func (s *Study) Budget(ctx context.Context, dir string, opt Options) (*Budget, error) {
	u, err := s.setUp(ctx)
	if err != nil {
		return nil, err
	}
	if err := opt.complete(u); err != nil {
		return nil, err
	}
	if err := u.asAmended(dir, opt); err != nil {
		return nil, err
	}
	tasks := u.frozen.Environment.Tasks
	b := &Budget{Format: budgetFormat, Tasks: len(tasks), Excluded: len(u.Excluded), Agents: len(u.Agents), Seeds: u.Seeds, Replicates: u.Replicates, Actions: len(u.Actions)}
	b.Baselines, b.Ablations = u.roles()
	b.Macros = slices.DeleteFunc(slices.Clone(u.kit.Macros), func(m recovery.Macro) bool {
		return !slices.ContainsFunc(u.Actions, func(a action) bool { return a.Name == m.Name })
	})
	var mean, longest float64
	for _, t := range tasks {
		mean, longest = mean+float64(t.MaxSteps)/float64(len(tasks)), max(longest, float64(t.MaxSteps))
	}
	add := func(part string, episodes, mostEpisodes, points, perPoint int, whole bool) {
		budget := longest // Some tasks may take more than their share of a part.
		if whole {
			budget = mean
		}
		usual, most := mean/4, budget
		if u.BranchSteps > 0 {
			usual, most = min(usual, float64(u.BranchSteps)), float64(u.BranchSteps)
		}
		l := Line{Part: part, Episodes: int64(episodes), Points: int64(points), Rollouts: int64(points) * int64(perPoint)}
		l.Steps = int64(float64(episodes)*mean/4 + float64(l.Rollouts)*usual)
		l.MostSteps = int64(float64(mostEpisodes)*budget + float64(l.Rollouts)*most + 0.5)
		if episodes+points > 0 {
			b.add(l)
		}
	}

	probes := int64(len(tasks) * u.probesPerTask())
	b.add(Line{Part: "fidelity", Episodes: probes, Steps: probes * int64(min(mean/2, probeDepth/2+probeSteps)), MostSteps: probes * (probeDepth + probeSteps)})
	if n := u.Pilot.Points; opt.includes(PhasePilot) && n > 0 {
		add("pilot", n, u.pilotKeys().len(), n, len(u.Actions)*u.Pilot.Replicates, false)
	}
	if !opt.includes(PhaseCollect) {
		return b, nil
	}
	perSeed, uniform, first := len(tasks)*len(u.Agents), 0, 0
	planned := perSeed * u.Seeds
	points, cut := planned, 0 < opt.MaxPoints && opt.MaxPoints < planned
	if cut {
		points = opt.MaxPoints
	}
	for _, a := range u.Actions {
		if !opt.includes(PhaseFork) {
			break
		}
		if uniform += u.Replicates; u.Adaptive && (cut || !a.competes()) {
			first += deepen.First
		} else {
			first += u.Replicates
		}
	}
	add("first alerts", points, planned, points, first, !cut)
	add("later alerts", 0, 0, points*(u.Alerts-1), uniform, !cut)
	if n := perSeed * u.Injected.Seeds; !cut {
		add("injected", n, n, n, uniform, true)
	}
	return b, nil
}

func (b *Budget) add(l Line) {
	b.Lines = append(b.Lines, l)
	b.Line = Line{"", b.Episodes + l.Episodes, b.Points + l.Points, b.Rollouts + l.Rollouts, b.Steps + l.Steps, b.MostSteps + l.MostSteps}
}
