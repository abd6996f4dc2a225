package estim

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// falseAlarm bounds the chance that independent replicates fail one of these tests.
const falseAlarm = 1e-3

// writtenTwice finds replicates that vary as much as they should, but come in twins. It
// looks at the points with each number of replicates apart.
func writtenTwice(points []replicated) (found []suspicion) {
	byCount := map[int][]replicated{}
	for _, p := range points {
		byCount[p.rollouts.Blocks()] = append(byCount[p.rollouts.Blocks()], p)
	}
	for _, count := range slices.Sorted(maps.Keys(byCount)) {
		alike, sign := byCount[count], ""
		if times := commonFactor(alike, count); times > 1 {
			sign = fmt.Sprintf("Successes come in multiples of %d far too often, as if each row had been written %[1]d times.", times)
		} else if first, second, ok := twins(alike, count); ok {
			sign = fmt.Sprintf("Of the %d replicates, numbers %d and %d agree far more often than the rest, as if one were a copy.", count, first+1, second+1)
		}
		if sign != "" {
			found = append(found, suspicion{sign: sign, points: forksOf(alike)})
		}
	}
	return found
}

// commonFactor returns how many times each row seems to have been written, in whatever
// order. Of the binomial counts that are neither none nor all, at most half are multiples of
// any one number. The test is Hoeffding's (1963) inequality over points.
func commonFactor(points []replicated, count int) int {
	for times := count / 2; times > 1; times-- {
		if count%times != 0 {
			continue
		}
		var shares, n float64
		for _, p := range points {
			var multiples, mixed float64
			for j, mean := range p.rollouts.Mean {
				successes := mean * float64(count)
				if p.noise[j] > 1e-12 && math.Abs(p.noise[j]*float64(count-1)-successes*(1-mean)) < 1e-9 { // Only 0 and 1 vary that much.
					mixed, multiples = mixed+1, multiples+indicator(int(math.Round(successes))%times == 0)
				}
			}
			if mixed > 0 {
				shares, n = shares+multiples/mixed, n+1
			}
		}
		if excess := shares/n - 0.5; excess > 0.1 && math.Exp(-2*n*excess*excess) < falseAlarm {
			return times
		}
	}
	return 1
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
