package estim

import (
	"math"
	"slices"

	"github.com/forkgap/forkgap/estim/internal/pool"
	"github.com/forkgap/forkgap/internal/phrase"
)

// maxListedK is the k up to which every pass@k is given.
const maxListedK = 10

// addPass adds pass@k and pass^k, up to the number of runs that at least half
// of the arm's instances have.
func (s *standing) addPass(arm int32, a *Arm) {
	if s.fractional || a.Episodes == a.Instances {
		return
	}
	runs, wins := make([]int, len(s.instances)), make([]int, len(s.instances))
	var counts []int
	s.extra.Each(func(i int) {
		c := s.cell(s.instances[i].site, arm)
		for _, r := range s.Rows[c.from:c.to] {
			if r.Usable() {
				runs[i], wins[i] = runs[i]+1, wins[i]+int(r.Outcome())
			}
		}
		if runs[i] > 0 {
			counts = append(counts, runs[i])
		}
	})
	slices.Sort(counts)
	most := counts[len(counts)/2]
	for k := 1; k <= most && most > 1; k++ {
		if k <= maxListedK || k == most {
			a.Pass = append(a.Pass, Pass{K: k})
		}
	}

	some, all := make([]float64, len(runs)), make([]float64, len(runs))
	for n := range a.Pass {
		pass := &a.Pass[n]
		for i := range runs {
			some[i], all[i] = 1-allAmong(pass.K, runs[i]-wins[i], runs[i]), allAmong(pass.K, wins[i], runs[i])
		}
		fewer, _ := slices.BinarySearch(counts, pass.K)
		mean := s.extra.Mean(some)
		pass.Tasks, pass.Instances = mean.Tasks, len(counts)-fewer
		s.extra.add(mean, func(m *pool.Mean) { pass.Any = rateInterval(m, s.opt.tail(), 1/m.Heaviest) })
		s.extra.addRate(all, s.opt.tail(), &pass.All)
	}
}

// allAmong returns the chance that k runs, drawn from n without replacement,
// all come from a given m of them: C(m, k) / C(n, k). It is NaN if n < k.
func allAmong(k, m, n int) float64 {
	if n < k {
		return math.NaN()
	}
	chance := 1.0
	for i := range k {
		chance *= float64(max(m-i, 0)) / float64(n-i)
	}
	return chance
}

// Basis says what part of its arm the estimates rest on, as in "6 of 10 tasks".
func (p Pass) Basis(of Arm) string {
	if of.Instances == of.Tasks {
		return phrase.Grouped(p.Tasks) + " of " + phrase.Count(of.Tasks, "task")
	}
	return phrase.Grouped(p.Instances) + " of " + phrase.Count(of.Instances, "instance")
}
