package estim

import (
	"cmp"
	"slices"

	"github.com/forkgap/forkgap/estim/internal/pool"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/parallel"
)

// A policy is a way to act at every point.
type policy struct {
	name   string
	kind   PolicyKind
	action int32 // -1 unless it is a single action.
}

// policies lists the control, the candidates, the best ranking, the oracle, and
// then what stays out of the headroom.
func (f *forks) policies() []policy {
	list := []policy{{"best ranking", BestRanking, -1}, {"oracle", Oracle, -1}}
	for i, a := range f.Actions {
		role := cmp.Or(a.Role, outcome.Candidate)
		if int32(i) == f.control {
			role = outcome.Control
		}
		list = append(list, policy{a.Name, PolicyKind(role), int32(i)})
	}
	order := []PolicyKind{ControlAction, CandidateAction, BestRanking, Oracle, BaselineAction, AblationAction}
	slices.SortStableFunc(list, func(a, b policy) int { return slices.Index(order, a.kind) - slices.Index(order, b.kind) })
	return list
}

// maxFigures bounds the per-point figures that are held at once: 24 MB.
const maxFigures = 3 << 20

// addPolicies adds the main table, pooled and for each stratum.
func (s *sample) addPolicies(r *GapResult) error {
	if len(s.points) == 0 {
		return nil
	}
	groups := []*pool.Group{s.all}
	if len(s.strata) > 1 {
		for _, st := range s.strata {
			groups = append(groups, st.group(s))
		}
	}
	m := newMeter(s, !r.Data.Fractional)
	tables := make([][]Policy, len(groups))
	for some := range slices.Chunk(s.policies(), max(1, maxFigures/(len(s.points)*len(m.figures)))) {
		columns, errs := m.measure(some), make([]error, len(groups))
		parallel.Each(len(groups), s.opt.Workers, func(n int) {
			var rows []Policy
			rows, errs[n] = m.summarise(some, columns, groups[n])
			tables[n] = append(tables[n], rows...)
		})
		if err := cmp.Or(errs...); err != nil {
			return err
		}
	}
	r.Policies = tables[0]
	for i := range r.Strata {
		r.Strata[i].Policies = tables[min(i+1, len(tables)-1)]
	}
	return nil
}

// summarise pools the policies' columns over a group, leaving out any action
// that is never feasible in it.
func (m *meter) summarise(policies []policy, columns [][figureCount][]float64, g *pool.Group) ([]Policy, error) {
	rows, b := make([]Policy, len(policies)), &batch{Group: g}
	for n, pol := range policies {
		row, column := &rows[n], &columns[n]
		*row = Policy{
			Name: pol.name, Kind: pol.kind, Rescue: noInterval, Harm: noInterval, SideEffects: unknown,
			Coverage: Number(g.Average(column[figureCoverage])), Costs: map[outcome.Measure]Number{},
		}
		b.addRate(column[figureSuccess], m.opt.tail(), &row.Success)
		if column[figureRescue] != nil && pol.kind != ControlAction {
			b.addRate(column[figureRescue], m.opt.tail(), &row.Rescue)
			b.addRate(column[figureHarm], m.opt.tail(), &row.Harm)
		}
		if m.SideEffects {
			row.SideEffects = Number(max(0, min(g.Average(column[figureSideEffect]), 1)))
		}
		for i, measure := range m.measures {
			row.Costs[measure] = Number(g.Average(column[figureMeasures+i]))
		}
	}
	err := b.finish()
	return slices.DeleteFunc(rows, func(row Policy) bool { return row.Coverage == 0 }), err
}
