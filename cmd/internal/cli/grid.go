package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/forkgap/forkgap/power"
)

// A grid holds the flags of worlds and designs. Each takes a list.
type grid struct {
	worlds []string
	gaps   pointsList

	tasks, seeds, replicates, macros, agents, benchmarks []int

	adaptive, tied []bool

	sharing, alertRate, masks, dead, sideEffects, contrast []float64
}

// A scenario is one combination of them.
type scenario struct {
	power.World
	power.Design
}

const worldsHelp = `  diffuse    every point has a little headroom
  sharp      the same, with nearly deterministic rollouts
  sparse     actions tie at most points; at a few, one is far better
  clustered  as sparse, but those few are whole tasks
  rare       at every point one action seldom succeeds, and the rest never do
  mixed      as rare, and in 2% of whole tasks one action usually succeeds
  leader     as diffuse, but one action is far better than the rest on average`

func everyWorld() (names []string) {
	for _, kind := range power.Kinds() {
		names = append(names, string(kind))
	}
	return names
}

// addFlags adds the grid's flags, other than those named. The worlds and gaps
// that it holds already are their defaults.
func (g *grid) addFlags(to *pflag.FlagSet, omit ...string) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.StringSliceVar(&g.worlds, "world", g.worlds, "diffuse, sharp, sparse, clustered, rare, mixed or leader")
	flags.Var(&g.gaps, "gap", "the population's true headroom")
	flags.IntSliceVar(&g.tasks, "tasks", []int{116}, "tasks in each benchmark")
	flags.IntSliceVar(&g.seeds, "seeds", []int{3}, "seeds run for each task")
	flags.IntSliceVar(&g.replicates, "replicates", []int{3}, "rollouts in a cell, or their mean with --adaptive")
	flags.BoolSliceVar(&g.adaptive, "adaptive", []bool{false}, "run three replicates everywhere, and deepen a random few points")
	flags.IntSliceVar(&g.macros, "macros", []int{7}, "actions at a point")
	flags.IntSliceVar(&g.agents, "agents", []int{1}, "agents, which share their tasks")
	flags.IntSliceVar(&g.benchmarks, "benchmarks", []int{1}, "benchmarks")
	fraction := func(field *[]float64, name string, usual float64, usage string) {
		flags.Float64SliceVar(field, name, []float64{usual}, usage)
		flags.Lookup(name).DefValue = fmt.Sprint(usual)
	}
	fraction(&g.sharing, "shared-seeds", 0, "how strongly the rollouts of one replicate agree, as a `fraction` (default 0)")
	fraction(&g.alertRate, "alert-rate", 1, "the `fraction` of seeds that yield a point")
	fraction(&g.masks, "masks", 0, "the `fraction` of points that mask retry and reground, and likewise dismiss")
	fraction(&g.dead, "dead", 0, "the `fraction` of points where everything fails")
	fraction(&g.sideEffects, "side-effects", 0, "the `fraction` of rollouts that do harm")
	fraction(&g.contrast, "contrast", 0.8, "the good action's lead in the sparse, clustered and mixed worlds, as a `fraction`")
	flags.BoolSliceVar(&g.tied, "tied", []bool{false}, "make all fixed policies equally good")
	flags.Lookup("adaptive").NoOptDefVal, flags.Lookup("tied").NoOptDefVal = "true", "true"
	flags.VisitAll(func(f *pflag.Flag) {
		if !slices.Contains(omit, f.Name) {
			to.AddFlag(f)
		}
	})
}

const maxScenarios = 2000

// scenarios returns every combination, with the last flags varying fastest.
func (g *grid) scenarios() ([]scenario, error) {
	// The library would take these zeros for its defaults.
	for name, zero := range map[string]bool{
		"macros": slices.Contains(g.macros, 0), "agents": slices.Contains(g.agents, 0), "benchmarks": slices.Contains(g.benchmarks, 0),
		"alert-rate": slices.Contains(g.alertRate, 0), "contrast": slices.Contains(g.contrast, 0),
	} {
		if zero {
			return nil, usageError("--%s is 0; give a number above it", name)
		}
	}
	all := []scenario{{}}
	all = vary(all, g.worlds, func(s *scenario, name string) { s.Kind = power.Kind(name) })
	all = vary(all, g.sharing, func(s *scenario, x float64) { s.SharedSeeds = x })
	all = vary(all, g.alertRate, func(s *scenario, x float64) { s.AlertRate = x })
	all = vary(all, g.masks, func(s *scenario, x float64) { s.Masks = x })
	all = vary(all, g.dead, func(s *scenario, x float64) { s.Dead = x })
	all = vary(all, g.sideEffects, func(s *scenario, x float64) { s.SideEffects = x })
	all = vary(all, g.contrast, func(s *scenario, x float64) { s.Contrast = x })
	all = vary(all, g.tied, func(s *scenario, on bool) { s.Tied = on })
	all = vary(all, g.gaps.values, func(s *scenario, x float64) { s.Gap = x })
	all = vary(all, g.macros, func(s *scenario, n int) { s.Macros = n })
	all = vary(all, g.agents, func(s *scenario, n int) { s.Agents = n })
	all = vary(all, g.benchmarks, func(s *scenario, n int) { s.Benchmarks = n })
	all = vary(all, g.tasks, func(s *scenario, n int) { s.Tasks = n })
	all = vary(all, g.seeds, func(s *scenario, n int) { s.Seeds = n })
	all = vary(all, g.replicates, func(s *scenario, n int) { s.Replicates = n })
	all = vary(all, g.adaptive, func(s *scenario, on bool) { s.Adaptive = on })
	if len(all) == 0 || len(all) > maxScenarios {
		return nil, usageError("the lists must give 1 to %d combinations; shorten them, and leave none empty", maxScenarios)
	}
	return all, nil
}

func vary[T any](all []scenario, values []T, set func(*scenario, T)) (varied []scenario) {
	for _, s := range all[:min(len(all), maxScenarios+1)] {
		for _, v := range values {
			set(&s, v)
			varied = append(varied, s)
		}
	}
	return varied
}
