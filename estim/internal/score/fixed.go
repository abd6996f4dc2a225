package score

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/forkgap/forkgap/estim/internal/ranking"
)

// rank finds the best ranking on out.Q, for the whole sample and for every
// training, and sets out.Ranking and out.Held.
func (out *Scores) rank(s *Stratum, splits *splits) (*fixed, error) {
	m := &s.First
	patterns, patternOf := ranking.Patterns(len(m.Points), func(i int) []int32 { return m.Points[i].Macros })
	search, err := ranking.New(patterns, s.Preference)
	if err != nil {
		return nil, err
	}

	whole := make([]float64, search.Offset(len(patterns)))
	byFold := splits.newSums(len(whole))
	value := make([]float64, m.Macros)
	for i := range m.Points {
		p, offset := &m.Points[i], search.Offset(patternOf[i])
		floats.AddScaled(value[:len(p.Macros)], p.Weight, out.Q[i])
		if i+1 < len(m.Points) && m.likeLast(i+1) {
			continue // Add a run of like points to the folds at once.
		}
		floats.Add(whole[offset:][:len(p.Macros)], value[:len(p.Macros)])
		byFold.add(p.Task, offset, value[:len(p.Macros)])
		clear(value)
	}

	own := make([]int32, len(patterns))
	out.Ranking = search.Solve(whole, own)
	taken := slices.Collect(slices.Chunk(make([]int32, Splits*Folds*len(patterns)), len(patterns)))
	heldOut := func(folds int) [][]float64 {
		for training, values := range byFold.otherFolds(folds) {
			if len(splits.training) == 1 { // A lone task leaves nothing to train on.
				values = whole
			}
			search.Solve(values, taken[training])
		}
		return m.sharedTable(func(i int, share []float64) {
			for _, training := range &splits.training[m.Points[i].Task] {
				share[taken[training][patternOf[i]]]++
			}
			for j := range share {
				share[j] /= Splits
			}
		})
	}
	out.Held = heldOut(Folds - 1)

	f := &fixed{cautious: heldOut(cautiousFolds), own: make([]float64, len(m.Points))}
	for i, q := range out.Q {
		f.own[i] = q[own[patternOf[i]]]
	}
	return f, nil
}

// cautiousFolds is the number of folds that choose the ranking which the upper
// bounds subtract. Among tied rankings, four folds of five all pick the one that
// was lucky in this sample, and score it on the luck that the fifth shares with
// the whole; resampling with rankings frozen cannot see that. Two folds agree
// less, and a worse choice only raises the bounds.
const cautiousFolds = 2

// fixed holds what the scores need of rankings, beyond what Scores shows.
type fixed struct {
	own      []float64   // What the sample's best ranking earns at each point.
	cautious [][]float64 // Like Scores.Held, but trained on cautiousFolds.
}
