package score

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/forkgap/forkgap/estim/internal/ranking"
)

// Fixed holds the best fixed rankings on some values of the macros.
type Fixed struct {
	// Ranking is the best on the whole sample, and Own is the position of the macro that it
	// takes among each point's feasible ones.
	Ranking []int32
	Own     []int32

	// Held is, for each point, the share of splits whose held-out ranking took each
	// feasible macro. Cautious is the same for rankings that were chosen on cautiousFolds.
	Held, Cautious [][]float64
}

// cautiousFolds is the number of folds that choose the ranking which the upper bounds
// subtract. Among tied rankings, four folds of five all pick the one that was lucky in this
// sample, and the few tasks that made it so then show no headroom. Two folds agree less,
// and a worse choice only raises the bounds.
const cautiousFolds = 2

// Rank finds the best rankings on q, which has a value for each feasible macro at each
// point of the first stage. Its only error is [ranking.ErrTooLarge].
func (s *Stratum) Rank(q [][]float64) (Fixed, error) { return s.rank(q, s.splits()) }

func (s *Stratum) splits() *splits {
	return newSplits(s.First.Points[len(s.First.Points)-1].Task+1, s.Seed)
}

func (s *Stratum) rank(q [][]float64, splits *splits) (Fixed, error) {
	m := &s.First
	patterns, patternOf := ranking.Patterns(len(m.Points), func(i int) []int32 { return m.Points[i].Macros })
	search, err := ranking.New(patterns, s.Preference)
	if err != nil {
		return Fixed{}, err
	}

	whole := make([]float64, search.Offset(len(patterns)))
	byFold := splits.newSums(len(whole))
	value := make([]float64, m.Macros)
	for i := range m.Points {
		p, offset := &m.Points[i], search.Offset(patternOf[i])
		floats.AddScaled(value[:len(p.Macros)], p.Weight, q[i])
		if i+1 < len(m.Points) && m.likeLast(i+1) {
			continue // Add a run of like points to the folds at once.
		}
		floats.Add(whole[offset:][:len(p.Macros)], value[:len(p.Macros)])
		byFold.add(p.Task, offset, value[:len(p.Macros)])
		clear(value)
	}

	own := make([]int32, len(patterns))
	f := Fixed{Ranking: search.Solve(whole, own), Own: make([]int32, len(m.Points))}
	for i := range f.Own {
		f.Own[i] = own[patternOf[i]]
	}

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
	f.Held, f.Cautious = heldOut(Folds-1), heldOut(cautiousFolds)
	return f, nil
}
