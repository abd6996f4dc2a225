package estim

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/forkgap/forkgap/bootstrap"
	"github.com/forkgap/forkgap/internal/exact"
	"github.com/forkgap/forkgap/internal/phrase"
)

// doubts returns the warnings of a comparison.
func (c *comparer) doubts(out *Comparison) []string {
	w := c.warnings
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
		w.When(d.Instances > 0 && d.Least < d.Most && d.Finding == NotShown && d.Least <= 0 && 0 <= d.Most,
			"Missing episodes could overturn the difference of %s: had they all gone one way, it would be %s or %s.", pair, phrase.PP(d.Least), phrase.PP(d.Most))
	}
	return w
}

// fewestToAgree is the number of instances whose runs must agree for that to be remarked on.
const fewestToAgree = 20

const causesOfCopies = "Look for greedy sampling, a frozen seed or rows that were written twice."

// explain returns the notes of a difference. replaced says that the test's own interval
// has taken the place of the bootstrap's.
func (p *pairing) explain(replaced bool) []string {
	w, missing := phrase.Sentences{}, phrase.Count(p.Errors+p.Absent, "missing episode")
	switch {
	case p.doubt == doubtedForMissing:
		w.When(true, "No difference is claimed, because the %s could overturn it; p and the interval allow for any outcomes of theirs. Run them again.", missing)
		w.When(p.Absent > 0, "If the %d that have no row were never meant to be run, say so with --absent by-design.", p.Absent)
	case p.bounded:
		w.When(true, "The interval and p allow for any outcomes of the %s.", missing)
	case p.doubt == doubtedForRareTasks:
		w.When(true, "No difference is claimed, because the interval, which allows for rare tasks, holds 0; p was raised to agree with it. Add tasks.")
	}
	for _, e := range p.effects {
		w.When(true, "The %s moves the difference on all tasks together, so p and the interval allow for there being only %s. Add more.", e.noun, phrase.Count(e.labels, e.noun))
	}
	w.When(p.copied, "Reruns vary so little that they may be copies, so tasks were resampled in their place. %s", causesOfCopies)
	w.When(replaced, "The interval is the test's own. The bootstrap's is more cautious here, and would hold 0.")
	return slices.Compact(w)
}

// explainWidth says what sets the width of an arm's interval, where its episodes do not.
// plain is the interval before it allowed for the run effects.
func (s *standing) explainWidth(a *Arm, plain Interval, clusters float64, effects runEffects) {
	const noticeable = 1.05
	for _, e := range effects {
		s.warnings.When(a.Upper-a.Lower > noticeable*(plain.Upper-plain.Lower),
			"In arm %q the %s moves all tasks together, as separate runs of a benchmark can, so its interval allows for there being only %s. Add more to narrow it.",
			a.Name, e.noun, phrase.Count(e.labels, e.noun))
	}
	if !(a.StdErr > 0) || a.Episodes <= int(math.Round(clusters)) {
		return
	}
	unit := "task"
	if s.opt.Scheme == bootstrap.Seed {
		unit = "seed"
	}
	unseen := Number(exact.Upper(0, clusters, s.opt.tail()))
	s.warnings.When(plain.Upper == unseen || plain.Lower == 1-unseen,
		"The width of the interval of arm %q is set by its %s, and not by its %s: so few cannot rule out others that behave quite differently. Add %ss to narrow it.",
		a.Name, phrase.Count(int(math.Round(clusters)), unit), phrase.Count(a.Episodes, "episode"), unit)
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
	w.When(a.AsScored != a.ErrorsFailed && a.AsScored.Known(),
		"Arm %q has errors that were scored all the same, and with those scores its success is %.1f%%. If the errors are the agent's own, as a timeout is, leave the error column unread so that they count.",
		a.Name, 100*float64(a.AsScored))
	if len(a.Pass) > 0 {
		last := a.Pass[len(a.Pass)-1]
		w.When(last.Instances < a.Instances, "Arm %q: pass@%d and pass^%[2]d rest on the %s that have so many runs, and its success on all of them.", a.Name, last.K, last.Basis(a))
		w.When(last.Any.Estimate == last.All.Estimate && 0 < last.All.Estimate && last.All.Estimate < 1 && last.Instances >= fewestToAgree,
			"The runs of arm %q agree at every instance, so pass@k and pass^k say no more than its success. %s", a.Name, causesOfCopies)
	}
	w.When(a.Tasks == 1 && !a.Lower.Known(), "Arm %q has one task, so there is no interval: that needs at least two, to show how tasks differ.", a.Name)
	w.When(a.Tasks > 1 && !a.Lower.Known(), "Arm %q has one task for some agent or benchmark, so there is no pooled interval; add tasks there, or leave those rows out.", a.Name)
	w.When(a.StdErr == 0, "Arm %q scores %.4g%% on every resample; its interval allows for failures and successes that the sample missed.", a.Name, 100*float64(a.Success))
}
