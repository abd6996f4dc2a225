package score

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// crossFit returns each point's held-out score, whose expectation is at most
// that of its best macro. Each block is held out in turn, a macro is chosen
// without it, and the choice is scored on it.
//
// The choice shrinks the point's other blocks toward its task's other points,
// and those toward the macro's overall effect. That effect comes from the same
// trainings as the held-out rankings, so where points tell nothing the two
// choose alike and their difference has no noise.
func crossFit(md *model, splits *splits, detail Detail) []float64 {
	c := newChooser(md, splits)
	scores := make([]float64, len(md.Points))
	var memo blockMemo
	md.eachTask(func(from, to int) {
		c.load(from, to)
		for i := from; i < to; i++ {
			p := &md.Points[i]
			k, blocks := len(p.Macros), p.Blocks()
			c.prepare(i)
			memo.reset(p, detail.Chosen == nil)
			for b := range blocks {
				y := p.Y[b*k:][:k]
				score, slot := memo.recall(y)
				switch {
				case detail.Chosen != nil:
					score = c.score(i, b, true)
					floats.ScaleTo(detail.Chosen[i][b*k:][:k], 1/float64(blocks), c.share[:k])
				case !math.IsNaN(score):
				case allEqual(y):
					score = y[0]
				default:
					score = c.score(i, b, false)
				}
				if scores[i] += score / float64(blocks); slot != nil {
					*slot = score
				}
			}
			if detail.Shrunk != nil {
				c.guess(i, -1)
				level := floats.Sum(p.Mean) / float64(k)
				for j, o := range md.overall[i] {
					detail.Shrunk[i][j] = level + c.slope[j]*o + c.base[j]
				}
			}
		}
	})
	return scores
}

// leaveOneOut scores, on each block, the macro with the best mean on the
// others. Tied macros share the choice.
func (p *Point) leaveOneOut() float64 {
	k, score := len(p.Macros), 0.0
	totals := slices.Clone(p.Y[:k])
	for y := range slices.Chunk(p.Y[k:], k) {
		floats.Add(totals, y)
	}
	for y := range slices.Chunk(p.Y, k) {
		top, sum, tied := math.Inf(-1), 0.0, 0.0
		for j, v := range y {
			if rest := totals[j] - v; rest > top+1e-9 {
				top, sum, tied = rest, v, 1
			} else if rest >= top-1e-9 {
				sum, tied = sum+v, tied+1
			}
		}
		score += sum / tied
	}
	return score / float64(p.Blocks())
}

func allEqual(y []float64) bool {
	for _, v := range y[1:] {
		if v != y[0] {
			return false
		}
	}
	return true
}
