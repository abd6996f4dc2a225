package estim

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/forkgap/forkgap/estim/internal/score"
)

// A choice draws on a task's other seeds, so seeds that are copies mislead it as replicates do.

// eachLikeRun visits the runs of two or more points that have the same task and actions.
func (s *sample) eachLikeRun(st *stratum, visit func(forks []*fork, rollouts []score.Point)) {
	points := st.Stratum.First.Points
	for from, to := 0, 0; from < len(points); from = to {
		var forks []*fork
		for ; to < len(points) && points[to].Task == points[from].Task && slices.Equal(points[to].Macros, points[from].Macros); to++ {
			forks = append(forks, s.points[st.at[to]])
		}
		if len(forks) > 1 && len(points[from].Macros) > 1 {
			visit(forks, points[from:to])
		}
	}
}

// seedsAsReplicates joins each task's points that have one replicate into one point.
func (s *sample) seedsAsReplicates(st *stratum) (tasks []replicated) {
	s.eachLikeRun(st, func(forks []*fork, rollouts []score.Point) {
		joined := &score.Point{Macros: rollouts[0].Macros, Mean: make([]float64, len(rollouts[0].Macros))}
		for _, p := range rollouts {
			if p.Blocks() > 1 {
				return
			}
			joined.Y = append(joined.Y, p.Y...)
			floats.AddScaled(joined.Mean, 1/float64(len(rollouts)), p.Mean)
		}
		tasks = append(tasks, newReplicated(forks, joined))
	})
	return tasks
}

// seedsRepeat reports whether the seeds of a task are far more alike than the noise among
// their own replicates allows.
func (s *sample) seedsRepeat(st *stratum) bool {
	apart, expected := 1.0, 0.0 // The 1 keeps a few points from deciding.
	s.eachLikeRun(st, func(_ []*fork, rollouts []score.Point) {
		for i := 1; i < len(rollouts); i++ {
			a, b := &rollouts[i-1], &rollouts[i]
			if blocks := float64(a.Blocks()); blocks > 1 && len(a.Y) == len(b.Y) {
				apart += blocks * distance(a.Mean, b.Mean)
				expected += meanNoise(a) + meanNoise(b)
			}
		}
	})
	return apart < copyRatio*expected
}

// meanNoise is the mean variance within a point's cells.
func meanNoise(p *score.Point) (sum float64) {
	for block := range slices.Chunk(p.Y, len(p.Mean)) {
		sum += distance(block, p.Mean)
	}
	return sum / float64(p.Blocks()-1)
}
