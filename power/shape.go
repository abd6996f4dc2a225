package power

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"golang.org/x/exp/stats"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/phrase"
)

// What follows is read from a pilot's shape, without fitting its outcomes.

func (s *sketch) tasks() int {
	if len(s.points) == 0 {
		return 0
	}
	return s.points[len(s.points)-1].task + 1
}

func (s *sketch) replicated() bool {
	return slices.ContainsFunc(s.points, func(p sketchPoint) bool { return p.replicates > 1 })
}

const notForks = "results without forks can size only a deployment study"

// vet refuses a table that cannot be fitted.
func (s *sketch) vet(t *outcome.Table) error {
	switch {
	case t.Control() < 0 && (t.Measures[outcome.Alerts] != nil || !s.replicated()):
		return inputError("the pilot looks like end-to-end runs, not forks, and %s; add --deployment to power, mde or plan", notForks)
	case len(s.names) < 2 || len(s.names) > maxMacros:
		return inputError("the pilot has %d candidate actions; it needs 2 to %d", len(s.names), maxMacros)
	case s.tasks() < fewestPilotTasks:
		return inputError("the pilot has usable natural first alerts in %s; it needs at least %d", phrase.Count(s.tasks(), "task"), fewestPilotTasks)
	}
	return nil
}

// doubts warns of a pilot that tells little, and of what had to be assumed.
func (s *sketch) doubts(t *outcome.Table, y []float64, known Known, deterministic bool) []string {
	warnings := phrase.Sentences{}
	seeds, points := s.seedsRun()
	successes := floats.Sum(y)
	warnings.When(t.Control() < 0, "The pilot has no control action. If its arms were not forked from shared points, this sizes a choice among whole arms for each task; otherwise %s.", notForks)
	warnings.When(!s.replicated() && !deterministic, "No point of the pilot has two replicates of every action, so it cannot tell noise from interaction or from shared seeds.")
	warnings.When(!t.Paired && known.SharedSeeds == nil && !deterministic, "The pilot has no replicate column, so seeds are taken as independent.")
	warnings.When(known.AlertRate == nil && seeds == 1, "The pilot has one point a task, so it shows no alert rate; every seed is taken to yield a point.")
	warnings.When(known.AlertRate == nil && points < seeds*float64(s.tasks()), "The alert rate assumes that each task ran %.0f times, over seeds and agents; if not, give --alert-rate.", seeds)
	warnings.When(min(successes, float64(len(y))-successes) < 5, "Nearly all of the pilot's rollouts have the same outcome, so the fit is mostly its prior.")
	warnings.When(slices.ContainsFunc(y, func(y float64) bool { return y*(1-y) != 0 }), "The pilot has fractional scores, and the fitted worlds have 0/1 outcomes.")
	return warnings
}

// drawPatterns returns the pilot's commonest sets of feasible macros, with
// shares from their posterior.
func (s *sketch) drawPatterns(src *rand.PCG) []pattern {
	var patterns []pattern
	for _, p := range s.points {
		i := slices.IndexFunc(patterns, func(seen pattern) bool { return slices.Equal(seen.feasible, p.feasible) })
		if i < 0 {
			i, patterns = len(patterns), append(patterns, pattern{feasible: p.feasible})
		}
		patterns[i].share++
	}
	slices.SortStableFunc(patterns, func(a, b pattern) int { return cmp.Compare(b.share, a.share) })
	patterns = patterns[:min(len(patterns), maxPatterns)]
	total := 0.0
	for i := range patterns {
		patterns[i].share = distuv.Gamma{Alpha: patterns[i].share, Beta: 1, Src: src}.Rand()
		total += patterns[i].share
	}
	for i := range patterns {
		patterns[i].share /= total
	}
	return patterns
}

// seedsRun guesses how many seeds each task ran, and counts the points within
// that many. A table shows only the seeds that raised an alert. They are taken
// to be the labels that tasks commonly use, or if tasks share none, as many as
// the fuller tasks have.
func (s *sketch) seedsRun() (seeds, points float64) {
	perTask, uses := make([]float64, s.tasks()), map[string]int{}
	for _, p := range s.points {
		perTask[p.task]++
		uses[p.seed]++
	}
	seeds = math.Round(stats.Quantiles(perTask, 0.9)[0])
	if most := slices.Max(slices.Collect(maps.Values(uses))); 2*len(uses) <= len(s.points) {
		common := 0.0
		for _, n := range uses {
			if 4*n >= most {
				common++
			}
		}
		seeds = max(seeds, common)
	}
	for _, n := range perTask {
		points += min(n, seeds)
	}
	return seeds, points
}

// alertRates returns a source of draws from the alert rate's posterior. Tasks
// without any alert are not in the table.
func (s *sketch) alertRates(r *rand.Rand) func() float64 {
	seeds, points := s.seedsRun()
	tasks := float64(s.tasks())
	if seeds*tasks == points {
		return func() float64 { return 1 }
	}
	rates := floats.Span(make([]float64, 196), 0.02, 0.995)
	weights := make([]float64, len(rates))
	for i, p := range rates { // The likelihood of a binomial that is never zero.
		weights[i] = points*math.Log(p) + (seeds*tasks-points)*math.Log1p(-p) - tasks*math.Log1p(-math.Pow(1-p, seeds))
	}
	most := floats.Max(weights)
	for i, w := range weights {
		weights[i] = math.Exp(w - most)
	}
	posterior := distuv.NewCategorical(weights, r)
	return func() float64 { return rates[int(posterior.Rand())] }
}
