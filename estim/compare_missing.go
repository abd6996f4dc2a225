package estim

import (
	"math"
	"slices"
)

// lostEpisodes are what an arm and the baseline lack, at the instances that either has a
// row for. Giving every missing episode the worst outcome for one arm and the best for
// the other bounds their difference, whatever caused the loss (Manski, 1990).
type lostEpisodes struct {
	// These count the missing episodes of both arms, by instance.
	errors, absent []int

	// worst and best hold each arm's mean by instance, if all that it lacks had failed
	// or succeeded. The baseline is second.
	worst, best [2][]float64
}

func (e *episodes) newLostEpisodes(arm int32, reading Absence) *lostEpisodes {
	n, pair := len(e.instances), [2]int32{arm, e.baseline}
	rows := e.rowCounts(pair, reading)
	planned := make([]int, n)
	if reading != AbsentByDesign {
		planned = e.plannedRuns(pair, rows)
	}
	f := &lostEpisodes{errors: make([]int, n), absent: make([]int, n)}
	for side, arm := range pair {
		f.worst[side], f.best[side] = slices.Repeat([]float64{math.NaN()}, n), slices.Repeat([]float64{math.NaN()}, n)
		for i, p := range e.instances {
			if rows[0][i]+rows[1][i] == 0 {
				continue
			}
			c, errors, sum := e.cell(p.site, arm), 0, 0.0
			for _, r := range e.Rows[c.from:c.to] {
				if r.Error {
					errors++
				} else {
					sum += r.Outcome()
				}
			}
			absent := max(planned[i]-rows[side][i], 0)
			runs := float64(rows[side][i] + absent)
			f.errors[i], f.absent[i] = f.errors[i]+errors, f.absent[i]+absent
			f.worst[side][i], f.best[side][i] = sum/runs, (sum+float64(errors+absent))/runs
		}
	}
	return f
}

// rowCounts returns each arm's number of rows at each instance. Both are zero where the
// two were not meant to be compared: one is infeasible, or is absent by design.
func (e *episodes) rowCounts(pair [2]int32, reading Absence) [2][]int {
	rows := [2][]int{make([]int, len(e.instances)), make([]int, len(e.instances))}
	for i, p := range e.instances {
		for side, arm := range pair {
			c := e.cell(p.site, arm)
			if c.from == c.to && reading == AbsentByDesign || c.from < c.to && e.Rows[c.from].Infeasible {
				rows[0][i], rows[1][i] = 0, 0
				break
			}
			rows[side][i] = int(c.to - c.from)
		}
	}
	return rows
}

// plannedRuns infers how many runs each arm should have at each instance: as many as
// the other arm has there, and as is usual in the stratum.
func (e *episodes) plannedRuns(pair [2]int32, rows [2][]int) []int {
	planned, layouts := make([]int, len(e.instances)), make([]runLayout, len(e.strata))
	for i, p := range e.instances {
		if planned[i] = max(rows[0][i], rows[1][i]); planned[i] == 0 {
			continue
		}
		l := &layouts[p.place.Stratum]
		if l.instances++; l.instances == 1 {
			l.longest, l.labels = map[int]int{}, [2]map[int32]int{{}, {}}
		}
		l.longest[planned[i]]++
		for side, arm := range pair {
			c := e.cell(p.site, arm)
			for _, r := range e.Rows[c.from:c.to] {
				l.labels[side][r.Replicate]++
			}
		}
	}
	usual := make([]int, len(layouts))
	for id, l := range layouts {
		usual[id] = l.usual()
	}
	for i, m := range e.members {
		planned[i] = max(planned[i], usual[m.Stratum])
	}
	return planned
}

// A runLayout counts the instances of one stratum.
type runLayout struct {
	instances int
	longest   map[int]int      // By the number of rows in the longer of their two cells.
	labels    [2]map[int32]int // By each replicate that an arm has there.
}

// usual returns the most common number of runs. Where both arms lost many, that is too
// low, so every replicate also counts that one instance in ten has, up to the longest cell.
func (l runLayout) usual() int {
	usual, longest := mode(l.longest), 0
	for n := range l.longest {
		longest = max(longest, n)
	}
	for _, labels := range l.labels {
		common := 0
		for _, instances := range labels {
			if 10*instances >= l.instances {
				common++
			}
		}
		usual = max(usual, min(common, longest))
	}
	return usual
}
