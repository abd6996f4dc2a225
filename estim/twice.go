package estim

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/forkgap/forkgap/estim/internal/repeats"
)

// falseAlarm bounds the chance that independent replicates fail one of these tests.
const falseAlarm = 1e-3

// writtenTwice returns a sign of rollouts that vary as much as they should, but come in twins,
// or nothing.
func (s *sample) writtenTwice(st *stratum, points []replicated) string {
	if times := s.commonFactor(points); times > 1 {
		return fmt.Sprintf("A cell's outcomes come in multiples of %d far too often, as if rows had been written %[1]d times.", times)
	}
	byCount := map[int][]replicated{}
	for _, p := range points {
		byCount[p.rollouts.Blocks()] = append(byCount[p.rollouts.Blocks()], p)
	}
	for _, count := range slices.Sorted(maps.Keys(byCount)) {
		if first, second, ok := twins(byCount[count], count); ok {
			return fmt.Sprintf("Of the %d replicates, numbers %d and %d agree far more often than the rest, as if one were a copy.", count, first+1, second+1)
		}
	}
	if s.seedsRepeat(st) {
		return "The seeds of a task are far more alike than their replicates, as if they held the same rollouts."
	}
	return ""
}

// commonFactor returns how many times each row seems to have been written, in whatever
// order. Of the cells of one size whose outcomes differ, independent rollouts give at most
// half in which each outcome's count is a multiple of some number. The test is Hoeffding's
// (1963) inequality over points.
func (s *sample) commonFactor(points []replicated) int {
	type test struct{ size, times int }
	type share struct{ sum, of float64 }
	all, here := map[test]share{}, map[test]share{}
	var outcomes []float64
	for _, p := range points {
		clear(here)
		s.eachCell(p.forks[0].site, func(action int32, c span) {
			outcomes = outcomes[:0]
			for row := c.from; s.candidate[action] && c.to-c.from >= 4 && row < c.to; row++ {
				if s.Rows[row].Usable() {
					outcomes = append(outcomes, s.outcome(row))
				}
			}
			size, factor := len(outcomes), repeats.Factor(outcomes, 0)
			for times := 2; factor < size && times <= size/2; times++ {
				if t := (test{size, times}); size%times == 0 {
					here[t] = share{here[t].sum + indicator(factor%times == 0), here[t].of + 1}
				}
			}
		})
		for t, cells := range here {
			all[t] = share{all[t].sum + cells.sum/cells.of, all[t].of + 1}
		}
	}
	most := 1
	for t, points := range all {
		if excess := points.sum/points.of - 0.5; excess > 0.1 && math.Exp(-2*points.of*excess*excess) < falseAlarm {
			most = max(most, t.times)
		}
	}
	return most
}

// mostTwins is the number of replicates that are searched for twins. Among more, one pair
// makes no difference.
const mostTwins = 12

// twins returns two replicates that are much closer to each other than pairs are on
// average. The test is Chernoff's (1952) bound over points.
func twins(points []replicated, count int) (first, second int, ok bool) {
	var pairs [][2]int
	for b := range min(count, mostTwins) {
		for a := range b {
			pairs = append(pairs, [2]int{a, b})
		}
	}
	apart, here := make([]float64, len(pairs)), make([]float64, len(pairs))
	for _, p := range points {
		for n, pair := range pairs {
			here[n] = distance(p.block(pair[0]), p.block(pair[1]))
		}
		if most := slices.Max(here); most > 0 {
			floats.AddScaled(apart, 1/most, here)
		}
	}
	closest, expected := floats.MinIdx(apart), floats.Sum(apart)/float64(len(pairs))
	share := max(apart[closest]/expected, 1e-12)
	chance := float64(len(pairs)) * math.Exp(-expected*(1-share+share*math.Log(share)))
	return pairs[closest][0], pairs[closest][1], share < 0.75 && chance < falseAlarm
}
