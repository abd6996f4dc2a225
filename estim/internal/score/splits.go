package score

import (
	"iter"

	"gonum.org/v1/gonum/floats"

	"github.com/forkgap/forkgap/internal/rng"
)

// Tasks are dealt into Folds folds, Splits times over. One split alone moves
// the estimate by about half a point on real data.
const (
	Folds  = 5
	Splits = 20
)

// splits assigns each task to a fold in each split. A fold of a split is
// called a training, after the other folds that are fitted for it, and is
// numbered split*Folds + fold.
type splits struct {
	training [][Splits]uint8 // By task.
}

func newSplits(tasks int, seed uint64) *splits {
	s, r := &splits{make([][Splits]uint8, tasks)}, rng.New(seed)
	for split := range Splits {
		for task := range tasks { // An inside-out Fisher-Yates shuffle.
			other := r.IntN(task + 1)
			s.training[task][split] = s.training[other][split]
			s.training[other][split] = uint8(split*Folds + task%Folds)
		}
	}
	return s
}

// sums adds up vectors by fold, so as to give each training their total over
// its other folds.
type sums struct {
	*splits
	width  int
	totals []float64 // By training.
}

func (s *splits) newSums(width int) sums {
	return sums{s, width, make([]float64, Splits*Folds*width)}
}

func (s sums) of(training int) []float64 { return s.totals[training*s.width:][:s.width] }

// add adds x, from the given offset on, to the task's fold in every split.
func (s sums) add(task, offset int, x []float64) {
	for _, training := range &s.training[task] {
		sum, j := s.totals[int(training)*s.width+offset:][:len(x)], 0
		for ; j+4 <= len(x); j += 4 { // Vectors are too short to repay a call.
			to, from := (*[4]float64)(sum[j:]), (*[4]float64)(x[j:])
			to[0], to[1], to[2], to[3] = to[0]+from[0], to[1]+from[1], to[2]+from[2], to[3]+from[3]
		}
		for ; j < len(x); j++ {
			sum[j] += x[j]
		}
	}
}

// otherFolds yields each training's total over the n folds that follow its own,
// so Folds-1 gives all the others. They are summed afresh, so that not even
// rounding depends on the own fold. Each total replaces the one before.
func (s sums) otherFolds(n int) iter.Seq2[int, []float64] {
	return func(yield func(int, []float64) bool) {
		total := make([]float64, s.width)
		for training := range Splits * Folds {
			split, fold := training/Folds, training%Folds
			clear(total)
			for step := 1; step <= n; step++ {
				floats.Add(total, s.of(split*Folds+(fold+step)%Folds))
			}
			if !yield(training, total) {
				return
			}
		}
	}
}
