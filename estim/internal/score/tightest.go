package score

import "math"

// tightest mixes two bounds into one. Each training takes the bound that would give the
// lower limit on its own tasks, and a task takes the choices of the trainings that leave it
// out. No task has a say in its own bound, so the mix is a bound too, and needs no share of
// the error for having been chosen.
func tightest(m *Matrix, splits *splits, first, second []float64) []float64 {
	// A fold's totals are its number of tasks, then the sum and the squares of each bound.
	byFold := splits.newSums(5)
	m.eachTask(func(from, to int) {
		var a, b float64
		for i := from; i < to; i++ {
			a, b = a+first[i]/float64(to-from), b+second[i]/float64(to-from)
		}
		byFold.add(m.Points[from].Task, 0, []float64{1, a, a * a, b, b * b})
	})
	var takesSecond [Splits * Folds]bool
	for training, total := range byFold.otherFolds(Folds - 1) {
		limit := func(sum, squares float64) float64 {
			mean := ratio(sum, total[0])
			return mean + 2*math.Sqrt(max(ratio(squares, total[0])-mean*mean, 0)/float64(len(splits.training)))
		}
		takesSecond[training] = limit(total[3], total[4]) < limit(total[1], total[2])-1e-9
	}

	mixed := make([]float64, len(first))
	m.eachTask(func(from, to int) {
		share := 0.0
		for _, training := range &splits.training[m.Points[from].Task] {
			if takesSecond[training] {
				share++
			}
		}
		for i := from; i < to; i++ {
			mixed[i] = first[i] + share/Splits*(second[i]-first[i])
		}
	})
	return mixed
}
