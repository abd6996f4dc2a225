package estim

import (
	"cmp"
	"math"
	"slices"

	"github.com/forkgap/forkgap/bootstrap"
)

// One decision is made for each difference, and its p-value, its interval and its
// finding all state it. A check can only raise the p-value.

// A doubtOfDifference is the check that withheld a finding.
type doubtOfDifference int

const (
	undoubted doubtOfDifference = iota
	doubtedForRareTasks
	doubtedForRuns
	doubtedForMissing
)

// decideDifferences runs once the batches are finished.
func (s *standing) decideDifferences() {
	for _, p := range s.pairings {
		p.test()
	}
	holm(s.Differences)
	for _, p := range s.pairings {
		p.conclude()
	}
}

// test sets the p-value before Holm's adjustment.
func (p *pairing) test() {
	p.copied = p.s.opt.Scheme == bootstrap.Seed && p.looksCopied()
	p.StdErr, p.Tasks = p.s.stdErr(p.observed.main), p.observed.main.Tasks
	if p.copied {
		p.StdErr = p.s.stdErr(p.observed.overTasks)
	}
	alpha := 1 - p.s.opt.Level
	plain, name := p.plainTest(p.observed)
	checked := p.checkedTest(p.observed)
	switch {
	case !(plain < alpha):
	case checked >= alpha && p.effects != nil:
		p.doubt = doubtedForRuns
	case checked >= alpha:
		p.doubt = doubtedForRareTasks
	case p.least != nil:
		p.bounded = true
		if checked = max(checked, p.leastFavourableTest()); checked >= alpha {
			p.doubt = doubtedForMissing
		}
	}
	p.PUnadjusted, p.Test = Number(checked), name
}

// looksCopied reports whether either arm's reruns repeat one draw of luck, which would
// then pass for a property of the tasks. It sets the variance within an arm's reruns
// against that between the two arms on a task, less its noise.
func (p *pairing) looksCopied() bool {
	s, c := p.s, p.observed
	if c.main.Dist == nil || c.overTasks.Dist == nil {
		return false
	}
	overTasks, overReruns := c.overTasks.Dist.StdErr, c.main.Dist.StdErr
	between := overTasks*overTasks - overReruns*overReruns
	reruns := float64(s.main.Units()) / float64(s.main.Tasks())
	return between > 0 && slices.ContainsFunc([]int32{p.arm, s.baseline}, func(arm int32) bool {
		own := float64(s.Arms[slices.Index(s.arms, arm)].StdErr)
		within := 2 * reruns * own * own
		return within < copyRatio*between || s.repeating[arm]
	})
}

// tasksFixed reports whether the test is about these very tasks.
func (p *pairing) tasksFixed() bool { return p.s.opt.Scheme == bootstrap.Seed && !p.copied }

func (p *pairing) plainTest(c *contrast) (value float64, name string) {
	if value = c.main.StudentTest(); p.tasksFixed() && !math.IsNaN(value) {
		return value, "t"
	}
	return c.overTasks.PairedTest()
}

// An intervalOf is one way to put limits on a contrast.
type intervalOf func(c *contrast, tail float64) Interval

// byScheme is the bootstrap interval of the chosen scheme.
func (p *pairing) byScheme(c *contrast, tail float64) Interval {
	if p.copied {
		return p.byTasks(c, tail)
	}
	return p.effects.widen(differenceInterval(c.main, tail, p.s.clusters(c.main)), tail, -1)
}

func (p *pairing) byTasks(c *contrast, tail float64) Interval {
	return p.effects.widen(differenceInterval(c.overTasks, tail, 1/c.overTasks.Heaviest), tail, -1)
}

// byTest is the interval that goes with the test.
func (p *pairing) byTest(c *contrast, tail float64) Interval {
	m, clusters := c.overTasks, 1/c.overTasks.Heaviest
	if p.tasksFixed() {
		m, clusters = c.main, p.s.clusters(c.main)
	}
	lower, upper := m.TestLimits(tail, clusters)
	return p.effects.widen(newInterval(m.Value, lower, upper), tail, -1)
}

// checkedTest is plainTest, unless the interval allows for more than the test does. The
// p-value is then one less the highest level at which the interval leaves out 0.
func (p *pairing) checkedTest(c *contrast) float64 {
	plain, _ := p.plainTest(c)
	holdsZero := func(tail float64) bool { return p.byTest(c, tail).holdsZero() }
	low, high := p.s.opt.tail(), 0.5
	switch {
	case p.effects != nil:
		low = 0
	case !(plain < 2*low) || !holdsZero(low):
		return plain
	}
	for range 24 {
		if middle := (low + high) / 2; holdsZero(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return max(plain, 2*high)
}

func (iv Interval) holdsZero() bool { return !(iv.Lower > 0 || iv.Upper < 0) }

// leastFavourableTest tests the difference with all that is missing set against it.
func (p *pairing) leastFavourableTest() float64 {
	bound := p.least
	if p.observed.main.Value < 0 {
		bound = p.most
	}
	value := p.checkedTest(bound)
	if bound.main.Value*p.observed.main.Value <= 0 || math.IsNaN(value) {
		return 1
	}
	return value
}

// conclude sets the finding, and the intervals that agree with it.
func (p *pairing) conclude() {
	tail := p.s.opt.tail()
	reported := func(of intervalOf) Interval {
		iv := of(p.observed, tail)
		if p.bounded {
			iv = iv.reaching(of(p.least, tail).Lower, of(p.most, tail).Upper)
		}
		return iv
	}
	p.Interval, p.OverTasks = reported(p.byScheme), reported(p.byTasks)

	switch {
	case !(float64(p.P) < 2*tail):
		p.Finding, p.Interval, p.OverTasks = NotShown, p.reaching(0, 0), p.OverTasks.reaching(0, 0)
	case p.Estimate > 0:
		p.Finding = Better
	default:
		p.Finding = Worse
	}
	replaced := p.Finding != NotShown && p.holdsZero()
	if replaced {
		p.Interval = reported(p.byTest)
	}
	if p.Finding != NotShown && p.OverTasks.holdsZero() && !p.tasksFixed() {
		p.OverTasks = reported(p.byTest)
	}
	p.Notes = p.explain(replaced)
}

// reaching widens an interval to hold two limits. One that is not known changes nothing.
func (iv Interval) reaching(lower, upper Number) Interval {
	if lower < iv.Lower {
		iv.Lower = lower
	}
	if upper > iv.Upper {
		iv.Upper = upper
	}
	return iv
}

// holm sets each P by Holm's (1979) step-down adjustment.
func holm(differences []Difference) {
	var tested []*Difference
	for i := range differences {
		d := &differences[i]
		if d.P = d.PUnadjusted; d.P.Known() {
			tested = append(tested, d)
		}
	}
	slices.SortFunc(tested, func(a, b *Difference) int { return cmp.Compare(a.P, b.P) })
	floor := Number(0)
	for rank, d := range tested {
		floor = min(max(floor, d.P*Number(len(tested)-rank)), 1)
		d.P = floor
	}
}
