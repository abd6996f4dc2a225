package estim

import (
	"maps"
	"slices"
)

func (s *sample) addStrata(r *GapResult) (err error) {
	for _, st := range s.strata {
		name := s.index.strata[st.id]
		out := Stratum{Agent: name.agent, Benchmark: name.benchmark, Headroom: r.Headroom, Policies: []Policy{}}
		if len(s.strata) > 1 {
			if out.Headroom, _, err = s.headroom(st.group(s)); err != nil {
				return err
			}
		}
		for _, action := range st.Ranking {
			out.Ranking = append(out.Ranking, s.Actions[action].Name)
		}
		r.Strata = append(r.Strata, out)
	}
	return nil
}

// bigApp is the share of the tasks from which an app can block a Kill.
const bigApp = 0.2

// addSubgroups adds the main strata and the big apps. A column with one value
// adds nothing to the pooled figure, and is passed over.
func (s *sample) addSubgroups(r *GapResult) error {
	inOrder := s.pick(isMain) // Faster to walk than the sample's own order.
	for _, column := range slices.Sorted(maps.Keys(stratumColumns)) {
		main, valueOf := slices.Contains(s.opt.MainStrata, column), stratumColumns[column]
		if !main && column != "app" {
			continue
		}
		if !slices.ContainsFunc(inOrder, func(p *fork) bool { return valueOf(p.Point) != "" }) {
			if main && len(inOrder) > 0 && (column == "app" || column == "family") {
				return inputError("%s is declared a main stratum, but the table has no such column", column)
			}
			continue
		}
		type tally struct{ tasks, lastTask int32 }
		values := map[string]*tally{}
		for _, p := range inOrder {
			name := valueOf(p.Point)
			if t := values[name]; t == nil {
				values[name] = &tally{1, p.place.Task}
			} else if t.lastTask != p.place.Task {
				*t = tally{t.tasks + 1, p.place.Task}
			}
		}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if len(values) == 1 || !main && (name == "" || tidy(float64(values[name].tasks)/float64(r.Tasks)) < bigApp) {
				continue
			}
			h, err := s.subgroup(r, func(i int) bool { return valueOf(s.points[i].Point) == name })
			if err != nil {
				return err
			}
			r.Subgroups = append(r.Subgroups, Subgroup{Column: column, Name: name, Main: main, Headroom: h})
		}
	}
	return nil
}

// subgroup returns the headroom of the points that keep accepts. Most often they
// are a stratum, which r already has.
func (s *sample) subgroup(r *GapResult, keep func(i int) bool) (Headroom, error) {
	g := s.group(keep)
	for n, st := range s.strata {
		if len(st.at) == g.Size() && !slices.ContainsFunc(st.at, func(i int) bool { return !keep(i) }) {
			return r.Strata[n].Headroom, nil
		}
	}
	h, _, err := s.headroom(g)
	return h, err
}
