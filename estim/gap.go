package estim

import (
	"cmp"
	"slices"

	"github.com/forkgap/forkgap/bootstrap"
	"github.com/forkgap/forkgap/estim/internal/score"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/parallel"
)

// Gap estimates the headroom of an outcome table, and decides whether a
// selector is worth training. It does not change the table.
func Gap(t *outcome.Table, opt GapOptions) (*GapResult, error) {
	r, s, err := decide(t, opt)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(s.doubtCopies(r), s.doubtMissing(r)); err != nil {
		return nil, err
	}
	if opt.Scope == Estimators {
		r.Descriptive = s.describe()
	}
	if opt.Scope != Everything {
		return r, nil
	}

	jobs := []func() error{
		func() error { return s.addPolicies(r) },
		func() error { return s.addVariants(r) },
		func() error { r.Descriptive = s.describe(); return nil },
	}
	errs := make([]error, len(jobs))
	parallel.Each(len(jobs), opt.Workers, func(i int) { errs[i] = jobs[i]() })
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return r, nil
}

// mainSample scores the natural first alerts, and starts a result with what it
// has to say of the data.
func mainSample(t *outcome.Table, opt GapOptions) (*GapResult, *sample, error) {
	if err := opt.Check(); err != nil {
		return nil, nil, err
	}
	f, err := newForks(t)
	if err != nil {
		return nil, nil, err
	}
	r := &GapResult{
		Format: resultFormat, About: NewTasks, Lacking: []Lack{},
		Policies: []Policy{}, Strata: []Stratum{}, Subgroups: []Subgroup{}, Variants: []Variant{},
	}
	c := f.survey()
	r.Data, r.Warnings = c.Data, c.warnings(f, opt)
	opt.Deterministic = opt.Deterministic && c.mixed == 0 // Otherwise one rollout is not the truth.
	if c.sorted() && !f.Paired {
		if f, err = newForks(f.shuffled(opt.Seed)); err != nil {
			return nil, nil, err
		}
	}
	s, err := f.newSample(f.pick(isMain), nil, opt, score.Want{Chosen: opt.Scope == Everything, Plain: opt.Scope != VerdictOnly})
	if err != nil {
		return nil, nil, err
	}
	switch {
	case opt.Scheme != bootstrap.Seed:
	case s.all.Repeated():
		r.About = TheseTasks
	default:
		s.opt.Scheme = bootstrap.Task
		s.all = s.group(nil)
		r.Warnings = append(r.Warnings, "Every task has one seed, so there are none to resample. Tasks were resampled instead, and the result is about new tasks like these.")
	}
	return r, s, nil
}

// decide gives the verdict on the rows that have an outcome.
func decide(t *outcome.Table, opt GapOptions) (*GapResult, *sample, error) {
	r, s, err := mainSample(t, opt)
	if err != nil {
		return nil, nil, err
	}
	if err := s.conclude(r, opt); err != nil {
		return nil, nil, err
	}
	return r, s, nil
}

// conclude sets the intervals and the verdict from the sample's scores.
func (s *sample) conclude(r *GapResult, opt GapOptions) (err error) {
	r.Settings, r.Resampling, r.TaskCap = opt, s.opt.Resampling, s.taskCap(s.all)
	opt.TaskCap = r.TaskCap
	r.KillTasks = opt.KillTasks()
	if r.Headroom, r.Resampling.Resamples, err = s.headroom(s.all); err != nil {
		return err
	}
	if err := cmp.Or(s.addStrata(r), s.addSubgroups(r)); err != nil {
		return err
	}
	blind := s.blindSpots()
	if r.judge(blind); r.Verdict != Inconclusive {
		for _, reason := range blind {
			r.Warnings = append(r.Warnings, "Note that "+reason+".")
		}
	}
	r.Warnings = append(r.Warnings, s.sizeWarnings(r)...)
	return nil
}

// blindSpots says which agents and benchmarks of the table have no point, or no
// choice at any point, in the sample.
func (s *sample) blindSpots() (blind []string) {
	for id, name := range s.index.strata {
		subject := name.String()
		if len(s.index.strata) == 1 {
			subject = "the table"
		}
		i := slices.IndexFunc(s.strata, func(st *stratum) bool { return int(st.id) == id })
		if i < 0 && len(s.points) > 0 {
			blind = append(blind, subject+" has no usable natural first alert, and so is not in the headroom")
		} else if i >= 0 && !slices.ContainsFunc(s.strata[i].at, func(at int) bool { return len(s.points[at].macros) > 1 }) {
			blind = append(blind, subject+" has no point with two feasible actions, and so no choice to make")
		}
	}
	return blind
}
