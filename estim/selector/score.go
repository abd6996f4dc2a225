package selector

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/forkgap/forkgap/estim"
	"github.com/forkgap/forkgap/estim/outcome"
)

// The objectives that choices are scored under.
const success, costAware = "success", "cost_aware"

// A view is one objective at the first alerts of one stratum, or of all.
type view struct {
	objective string
	gauge     *estim.Gauge
	stratum
	keep     func(*outcome.Point) bool // Nil for all.
	headroom estim.Headroom
}

func (tr *trainer) views() (views []view, err error) {
	for _, v := range []view{{objective: success, gauge: tr.gauges.Success}, {objective: costAware, gauge: tr.gauges.CostAware}} {
		if v.gauge == nil {
			continue
		}
		views = append(views, v)
		for _, st := range tr.strata {
			if v.stratum, v.keep = st, func(p *outcome.Point) bool { return stratumOf(p) == st }; len(tr.strata) > 1 {
				views = append(views, v)
			}
		}
	}
	for n := 0; n < len(views) && err == nil; n++ {
		var fixed estim.Score
		fixed, err = views[n].gauge.Score(estim.ScoreOptions{Keep: views[n].keep})
		views[n].headroom = fixed.Regret
	}
	return views, err
}

// score fills in the splits and the breakdowns.
func (tr *trainer) score(ctx context.Context, r *Result, plans []*plan) error {
	views, err := tr.views()
	if err != nil {
		return err
	}
	r.Tasks, r.Points = views[0].headroom.Tasks, views[0].headroom.Points
	for _, pl := range plans {
		split, kinds := pl.Split, tr.opt.Kinds
		split.Scores, split.Strata = []Score{}, []Score{}
		if split.Skipped != "" {
			r.Splits = append(r.Splits, split)
			continue
		}
		scores := make([]Score, len(views)*len(kinds))
		err := tr.each(ctx, len(scores), func(_ context.Context, n int) (err error) {
			scores[n], err = tr.scoreOne(pl, &views[n/len(kinds)], kinds[n%len(kinds)])
			return err
		})
		if err != nil {
			return err
		}
		for n, score := range scores {
			if views[n/len(kinds)].keep == nil {
				split.Scores = append(split.Scores, score)
			} else {
				split.Strata = append(split.Strata, score)
			}
		}
		if split.Cluster == ByTask {
			split.Clusters = r.Tasks
		}
		r.Splits = append(r.Splits, split)
	}
	r.Breakdowns, err = tr.breakDown(ctx, plans[0])
	return err
}

// chooser gives a gauge the choices of one kind, and what they cost to make.
func (tr *trainer) chooser(pl *plan, kind Kind) estim.Chooser {
	return func(p *outcome.Point) (string, float64) {
		c := &pl.choices[kind][tr.index[p]]
		switch tr.Cost {
		case outcome.LLMCalls:
			return c.Macro, float64(c.Usage.Calls)
		case outcome.Tokens:
			return c.Macro, float64(c.Usage.Tokens)
		case outcome.LatencyMS:
			return c.Macro, float64(c.Usage.LatencyMS)
		}
		return c.Macro, 0
	}
}

func (tr *trainer) scoreOne(pl *plan, v *view, kind Kind) (Score, error) {
	s := Score{
		Kind: kind, Objective: v.objective, Agent: v.Agent, Benchmark: v.Benchmark,
		Tasks: v.headroom.Tasks, Points: v.headroom.Points, Headroom: v.headroom.Interval, Chosen: map[string]int{},
	}
	choose, fixed := tr.chooser(pl, kind), tr.chooser(pl, Fixed)
	if v.objective == success {
		fixed = func(p *outcome.Point) (string, float64) {
			seen := &tr.points[tr.index[p]].seen
			return pl.fits[tr.index[p]].plain.Choose(seen.Features, seen.Feasible, tr.Prices), 0
		}
	}
	isBaseline := kind == Fixed
	for i, p := range tr.first {
		if v.keep == nil || v.keep(p.Point) {
			macro := pl.choices[kind][i].Macro
			base, _ := fixed(p.Point)
			s.Chosen[macro]++
			isBaseline = isBaseline && macro == base
		}
	}
	how := estim.ScoreOptions{Choose: choose, Fixed: fixed, Keep: v.keep}
	if pl.groups != nil {
		how.Cluster = func(p *outcome.Point) string { return pl.groups[p.Task] }
	}
	measured, err := v.gauge.Score(how)
	if err != nil {
		return s, err
	}
	s.Value, s.Gain, s.Regret = measured.Value, measured.Gain, measured.Regret.Interval
	if isBaseline { // It may be behind the best ranking, but cannot be ahead.
		s.Gain.Upper = 0
	}
	s.Fixed = s.Value - s.Gain.Estimate
	s.ClosureLow, s.ClosureHigh = v.headroom.GapClosure(s.Gain)
	return s, nil
}

// breakdownColumns gives a point's value in each column that regret is broken down by.
var breakdownColumns = []struct {
	name  string
	value func(*outcome.Point) string
}{
	{"depth", func(p *outcome.Point) string {
		if !p.HasDepth {
			return ""
		} else if p.Depth >= 3 {
			return "3+"
		}
		return strconv.Itoa(p.Depth)
	}},
	{"action_type", func(p *outcome.Point) string { return p.ActionType }},
	{"app", func(p *outcome.Point) string { return p.App }},
}

// breakDown gives regret by each column that has a value anywhere.
func (tr *trainer) breakDown(ctx context.Context, pl *plan) ([]Breakdown, error) {
	type part struct {
		column, name string
		gauge        *estim.Gauge
		keep         func(*outcome.Point) bool
	}
	var parts []part
	first := tr.gauges.Success
	for _, column := range breakdownColumns {
		values := map[string]bool{}
		for _, p := range tr.first {
			values[column.value(p.Point)] = true
		}
		add := func(name, value string) {
			parts = append(parts, part{column.name, name, first, func(p *outcome.Point) bool { return column.value(p) == value }})
		}
		for _, value := range slices.Sorted(maps.Keys(values)) {
			if value != "" {
				add(value, value)
			}
		}
		if values[""] && len(values) > 1 {
			add("unknown", "")
		}
	}
	if parts = append(parts, part{"alert", "first", first, nil}); tr.gauges.Later != nil {
		parts = append(parts, part{"alert", "later", tr.gauges.Later, nil})
	}

	kinds := tr.opt.Kinds
	out := make([]Breakdown, len(parts)*len(kinds))
	return out, tr.each(ctx, len(out), func(_ context.Context, n int) error {
		p, kind := parts[n/len(kinds)], kinds[n%len(kinds)]
		s, err := p.gauge.Score(estim.ScoreOptions{Choose: tr.chooser(pl, kind), Keep: p.keep, MergeStrata: true})
		regret := s.Regret
		out[n] = Breakdown{Column: p.column, Name: p.name, Kind: kind, Tasks: regret.Tasks, Points: regret.Points, Regret: regret.Interval}
		return err
	})
}
