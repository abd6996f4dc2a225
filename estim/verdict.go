package estim

import (
	"fmt"
	"slices"

	"github.com/forkgap/forkgap/internal/phrase"
)

// judge sets the verdict, its reasons, and what is lacking. blind lists the
// parts of the table that could not have shown any headroom.
func (r *GapResult) judge(blind []string) {
	t, evidence := r.Settings.Thresholds, r.Settings.Evidence
	r.Verdict, r.Provisional = Inconclusive, evidence == nil || evidence.SimulatorOnly || evidence.Partial
	switch {
	case r.Points == 0:
		r.because("No natural first alert has a usable outcome for each of its feasible actions, so there is nothing to judge.")
	case !r.Upper.Known():
		r.explainNoInterval()
	case t.Verdict(r.Interval) == Go:
		r.Verdict = Go
		r.because("For %s, the estimate, %s, reaches %s, and the lower end, %s, is above %s.",
			r.About.Phrase(), phrase.PPBeside(r.Estimate, t.Go), phrase.PP(t.Go), phrase.PPBeside(r.Lower, t.GoLower), phrase.PP(t.GoLower))
	case t.Verdict(r.Interval) == Kill:
		r.Verdict = Kill
		r.because("For %s, the upper end, %s, is below %s.", r.About.Phrase(), phrase.PPBeside(r.Upper, t.Kill), phrase.PP(t.Kill))
		r.checkKill()
		for _, reason := range blind {
			r.veto("Not Kill: %s.", reason)
		}
	default:
		r.explainNeither()
	}

	r.checkConflict()
	if r.Settings.Deterministic {
		r.because("The outcomes were declared deterministic: a rerun of a cell is taken to give the same result.")
	}
	if evidence != nil {
		r.weigh(evidence)
	}
}

// weigh withdraws a verdict that a study's evidence does not support.
func (r *GapResult) weigh(evidence *Evidence) {
	if evidence.Unfinished {
		r.Reasons, r.Lacking = nil, []Lack{}
		r.Warnings = append(r.Warnings, "This is an undeclared look. Stopping or extending the study because of what it shows voids the stated error of a later verdict.")
	}
	objections := evidence.Objections()
	if r.Verdict != Go {
		objections = append(objections, lines(evidence.Blind)...)
	}
	for _, objection := range objections {
		r.veto("%s", objection)
	}
}

func (r *GapResult) because(format string, args ...any) {
	r.Reasons = append(r.Reasons, fmt.Sprintf(format, args...))
}

// veto makes the verdict Inconclusive, whatever the pooled interval says.
func (r *GapResult) veto(format string, args ...any) {
	r.Verdict = Inconclusive
	r.because(format, args...)
}

func (r *GapResult) lack(lacks ...Lack) {
	r.Lacking = append(r.Lacking, lacks...)
	slices.Sort(r.Lacking)
	r.Lacking = slices.Compact(r.Lacking)
}

func (r *GapResult) explainNoInterval() {
	r.lack(LackTasks)
	if len(r.Strata) == 1 {
		r.because("There is one task, and an interval needs at least two to show how tasks differ.")
		return
	}
	for _, st := range r.Strata {
		if st.Tasks == 1 {
			r.because("There is one task for %v, and an interval needs at least two; add tasks, or leave those rows out.", stratumName{st.Agent, st.Benchmark})
		}
	}
}

func (r *GapResult) explainNeither() {
	t := r.Settings.Thresholds
	switch {
	case r.Estimate >= Number(t.Go):
		r.because("Not Go: the estimate reaches %s, but the lower end, %s, is not above %s.", phrase.PP(t.Go), phrase.PPBeside(r.Lower, t.GoLower), phrase.PP(t.GoLower))
	case r.Lower > Number(t.GoLower):
		r.because("Not Go: the lower end is above %s, but the estimate, %s, is below %s.", phrase.PP(t.GoLower), phrase.PPBeside(r.Estimate, t.Go), phrase.PP(t.Go))
	default:
		r.because("Not Go: the estimate, %s, is below %s, and the lower end, %s, is not above %s.", phrase.PPBeside(r.Estimate, t.Go), phrase.PP(t.Go), phrase.PPBeside(r.Lower, t.GoLower), phrase.PP(t.GoLower))
	}
	r.because("Not Kill: the upper end, %s, is not below %s.", phrase.PPBeside(r.Upper, t.Kill), phrase.PP(t.Kill))
	if r.Lower > Number(t.Kill) && r.Upper < Number(t.Go) {
		r.because("The whole interval lies between the thresholds, so more data is unlikely to change the verdict.")
		return
	}
	r.diagnose(r.Headroom, "this study")
}

// diagnose says what would narrow an interval. The upper end lies above the
// estimate for two reasons: the bounds are biased upward, which only replicates
// cure, and they have sampling error, which tasks cure.
func (r *GapResult) diagnose(h Headroom, subject string) {
	t := r.Settings.Thresholds
	bound := h.tighterBound()
	bias, margin := bound.Estimate-h.Estimate, bound.Upper-bound.Estimate
	replicates := h.Estimate < Number(t.Go) && bias > margin/2 || r.noisy(h) || r.Data.MaxReplicates == 1
	replicates = replicates && !r.Settings.Deterministic
	if replicates {
		r.lack(LackReplicates)
	}
	tooFew := h.Estimate < Number(t.Kill) && h.RareTasks.Upper >= Number(t.Kill)
	if !replicates || tooFew || h.Lower <= Number(t.GoLower) && h.Estimate > Number(t.GoLower) {
		r.lack(LackTasks)
	}
	if h.Units >= r.KillTasks || h.Lower >= Number(t.Kill) {
		return
	}
	units, remedy := "tasks", "A study of a whole benchmark can ask about its own tasks instead, with --resample seed; declare that in advance."
	if r.About == TheseTasks {
		units, remedy = "points", "More seeds add points."
	}
	r.because("A Kill takes at least %d %s, to rule out rare ones with %s of headroom, and %s has %d. %s", r.KillTasks, units, phrase.PP(r.TaskCap), subject, h.Units, remedy)
}

// noisy reports whether luck alone lifts the plug-in above the estimate by more
// than the Kill threshold. Replicates then tighten both ends as well.
func (r *GapResult) noisy(h Headroom) bool {
	return h.Plugin-h.Estimate > Number(r.Settings.Thresholds.Kill)
}

func (g Subgroup) label() string { return fmt.Sprintf("%s %q", g.Column, g.Name) }

// checkKill withdraws a Kill that only the pooled figure supports.
func (r *GapResult) checkKill() {
	kill := Number(r.Settings.Thresholds.Kill)
	for _, g := range r.Subgroups {
		switch {
		case g.Main && !g.Upper.Known():
			r.veto("Not Kill: %s has too few tasks for an interval.", g.label())
			r.lack(LackTasks)
		case g.Main && g.Upper >= kill:
			r.veto("Not Kill: for %s the upper end is %s.", g.label(), phrase.PP(g.Upper))
			r.diagnose(g.Headroom, g.label())
		case !g.Main && g.Estimate >= kill:
			r.veto("Not Kill: %s has %d of the %d tasks, and its own estimate is %s.", g.label(), g.Tasks, r.Tasks, phrase.PP(g.Estimate))
		}
	}
	oneAgent := !slices.ContainsFunc(r.Strata, func(st Stratum) bool { return st.Agent != r.Strata[0].Agent })
	if r.Settings.Evidence != nil && oneAgent {
		r.veto("Not Kill: the study has one agent, and another may leave more behind.")
	}
}

// checkConflict vetoes a verdict if one main stratum has headroom and another
// has none.
func (r *GapResult) checkConflict() {
	kill := Number(r.Settings.Thresholds.Kill)
	above := slices.IndexFunc(r.Subgroups, func(g Subgroup) bool { return g.Main && g.Lower > kill })
	below := slices.IndexFunc(r.Subgroups, func(g Subgroup) bool { return g.Main && g.Upper < kill })
	if above >= 0 && below >= 0 {
		high, low := r.Subgroups[above], r.Subgroups[below]
		r.veto("The main strata conflict: the lower end for %s is %s, and the upper end for %s is %s. Decide for each apart.",
			high.label(), phrase.PP(high.Lower), low.label(), phrase.PP(low.Upper))
	}
}
