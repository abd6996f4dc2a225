package estim

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/forkgap/forkgap/bootstrap"
	"github.com/forkgap/forkgap/internal/phrase"
)

// doubts adds the warnings of a comparison to w.
func (c *comparer) doubts(w phrase.Sentences, out *Comparison) []string {
	w.When(len(c.Actions) == 1, "There is one arm, so there is no difference to test.")
	w.When(c.opt.Scheme == bootstrap.Seed, "Tasks were held fixed, so the intervals and p-values are about running these very tasks again, and not about new ones.")
	w.When(c.fractional, "Some scores are fractional, so success is a mean score, and pass@k and pass^k are not given.")
	for _, a := range out.Arms {
		c.doubtArm(&w, a)
		missing := slices.IndexFunc(out.Strata, func(st ComparedStratum) bool {
			return !slices.ContainsFunc(st.Arms, func(b Arm) bool { return b.Name == a.Name && b.Episodes > 0 })
		})
		if missing >= 0 && a.Episodes > 0 {
			st := out.Strata[missing]
			w.When(true, "Arm %q has no outcome for %v, so its pooled success is not over the same strata as the others'.", a.Name, stratumName{st.Agent, st.Benchmark})
		}
	}
	for _, d := range out.Differences {
		pair := strconv.Quote(d.Arm) + " and " + strconv.Quote(d.Baseline)
		w.When(d.Instances == 0, "Arms %s have outcomes for no task and seed in common, so they have no paired difference.", pair)
		w.When(d.Instances > 0 && d.Unpaired > 0, "The difference of %s uses the %s of %s that both have, and leaves out %d that only one has.",
			pair, phrase.Count(d.Instances, "instance"), phrase.Count(d.Tasks, "task"), d.Unpaired)
		alike := d.StdErr == 0 && c.neverDiffers(c.actionNamed(d.Arm))
		w.When(alike, "Arms %s never differed. The interval is wide all the same, since %s cannot rule out rare ones where they do.", pair, phrase.Count(d.Tasks, "task"))
		w.When(d.StdErr == 0 && !alike, "Arms %s differ by the same amount, %s, everywhere; the interval allows for differences that the sample missed.", pair, phrase.PP(d.Estimate))
		w.When(d.StdErr > 0 && float64(d.PUnadjusted) < 1-c.opt.Level && d.OverTasks.Lower < 0 && d.OverTasks.Upper > 0,
			"For %s the test finds a difference, but the interval includes 0: it also allows for rare tasks that the sample missed.", pair)
		w.When(d.Least < d.Most && d.Least <= 0 && 0 <= d.Most, "Errors could overturn the difference of %s: had they all gone one way, it would be %s or %s.", pair, phrase.PP(d.Least), phrase.PP(d.Most))
	}
	return w
}

// neverDiffers reports whether an arm ties with the baseline wherever both ran.
func (c *comparer) neverDiffers(arm int32) bool {
	return slices.EqualFunc(c.success[arm], c.success[c.baseline], func(x, base float64) bool { return x == base || math.IsNaN(x-base) })
}

func (c *comparer) doubtArm(w *phrase.Sentences, a Arm) {
	if a.Errors > 0 {
		arm, successes := c.actionNamed(a.Name), 0.0
		for _, p := range c.instances {
			successes += floats.Sum(c.appendScores(nil, p, arm))
		}
		w.When(true, "Arm %q: %s", a.Name, errorWarning("episode", successes, a.Episodes, a.Errors))
	}
	w.When(a.Tasks == 1 && !a.Lower.Known(), "Arm %q has one task, so there is no interval: that needs at least two, to show how tasks differ.", a.Name)
	w.When(a.Tasks > 1 && !a.Lower.Known(), "Arm %q has one task for some agent or benchmark, so there is no pooled interval; add tasks there, or leave those rows out.", a.Name)
	w.When(a.StdErr == 0, "Arm %q scores %.4g%% on every resample; its interval allows for failures and successes that the sample missed.", a.Name, 100*float64(a.Success))
}
