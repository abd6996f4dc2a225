package outcome

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/forkgap/forkgap/internal/sheet"
)

// ErrInvalid is wrapped by every error that a table's content causes.
var ErrInvalid = errors.New("invalid table")

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

// Validate reports the first broken rule of a table: an index or a value out
// of range, a name or a row that appears twice, a cell that is both masked and
// run, or anything else that a file could not hold. Analyses call it themselves.
func (t *Table) Validate() error {
	_, err := t.Sorted()
	return err
}

// checkParts checks the rules that need no order among the rows. Plain rows
// have been checked already.
func (t *Table) checkParts(plain bool) error {
	if len(t.Rows) == 0 {
		return invalid("it has no rows")
	}
	checks := []func() error{t.checkNames, t.checkPoints, t.checkRows, t.checkMeasures}
	if plain {
		checks = slices.Delete(checks, 2, 3)
	}
	for _, check := range checks {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) checkNames() error {
	names, control := make(map[string]bool, len(t.Actions)), ""
	for _, a := range t.Actions {
		switch {
		case a.Name == "" || names[a.Name]:
			return invalid("action name %q is empty or repeated; give each action its own", a.Name)
		case !slices.Contains([]Role{"", Candidate, Control, Baseline, Ablation}, a.Role):
			return invalid("action %q has role %q; use candidate, control, baseline or ablation", a.Name, a.Role)
		case a.Role == Control && control != "":
			return invalid("both %q and %q have the role control; make one a candidate", control, a.Name)
		case a.Role == Control:
			control = a.Name
		}
		names[a.Name] = true
	}
	clear(names)
	for _, label := range t.Replicates {
		if names[label] {
			return invalid("replicate label %q is listed twice; list it once", label)
		}
		names[label] = true
	}
	unlabelled := func(r Row) bool {
		return !r.Infeasible && uint(r.Replicate) < uint(len(t.Replicates)) && t.Replicates[r.Replicate] == ""
	}
	if t.Paired && names[""] && slices.ContainsFunc(t.Rows, unlabelled) {
		return invalid("it is paired, and a rollout has an empty replicate label; give every one a label")
	}
	clear(names)
	for _, name := range t.Features {
		if len(name) <= len("x_") || !strings.HasPrefix(name, "x_") || names[name] {
			return invalid("feature name %q is malformed or repeated; give each its own, after x_", name)
		}
		names[name] = true
	}
	return nil
}

// pointKey is what identifies a point.
type pointKey struct {
	agent, benchmark, task, seed string
	alert                        int
	injected                     bool
}

func (p *Point) key() pointKey {
	return pointKey{p.Agent, p.Benchmark, p.Task, p.Seed, max(p.Alert, 1), p.Injected}
}

// before reports whether p comes strictly before q by name.
func (p *Point) before(q *Point) bool {
	switch {
	case p.Benchmark != q.Benchmark:
		return p.Benchmark < q.Benchmark
	case p.Task != q.Task:
		return p.Task < q.Task
	case p.Seed != q.Seed:
		return p.Seed < q.Seed
	}
	return p.Agent < q.Agent
}

func (t *Table) checkPoints() error {
	// Points that come in rising order are distinct, and need no set to show it.
	var seen map[pointKey]struct{}
	for i := 1; i < len(t.Points) && seen == nil; i++ {
		if !t.Points[i-1].before(&t.Points[i]) {
			seen = make(map[pointKey]struct{}, len(t.Points))
		}
	}
	for i := range t.Points {
		p := &t.Points[i]
		if seen != nil {
			seen[p.key()] = struct{}{}
		}
		switch {
		case p.Task == "":
			return invalid("point %d has no task; name it", i)
		case seen != nil && len(seen) <= i:
			return invalid("%v is listed twice among the points; list it once", p)
		case p.Alert < 0:
			return invalid("%v has alert order %d; count from 1", p, p.Alert)
		case p.HasDepth && p.Depth < 0:
			return invalid("%v has depth %d; count steps from 0", p, p.Depth)
		case !(0 <= p.DeepenP && p.DeepenP <= 1):
			return invalid("%v has deepen_p %g; give a probability", p, p.DeepenP)
		case p.Features != nil && len(p.Features) != len(t.Features):
			return invalid("%v has %d features; the table names %d", p, len(p.Features), len(t.Features))
		}
	}
	return nil
}

func (t *Table) checkRows() error {
	within := func(i int32, n int) bool { return 0 <= i && int(i) < n }
	for i := range t.Rows {
		r := &t.Rows[i]
		if !within(r.Point, len(t.Points)) || !within(r.Action, len(t.Actions)) || !within(r.Replicate, len(t.Replicates)) {
			return invalid("row %d refers to a point, action or replicate that the table does not list", i)
		}
		if r.Usable() && !(0 <= r.Success && r.Success <= 1) {
			return invalid("row %d (%v) has success %g; give a score from 0 to 1", i, &t.Points[r.Point], r.Success)
		}
		if r.SideEffect && !t.SideEffects {
			return invalid("row %d (%v) has a side effect, in a table that records none; set SideEffects", i, &t.Points[r.Point])
		}
	}
	return nil
}

func (t *Table) checkMeasures() error {
	known := 0
	for _, m := range Measures() {
		values, ok := t.Measures[m]
		if !ok {
			continue
		}
		known++
		if len(values) != len(t.Rows) {
			return invalid("%s has %d values for %d rows; give one a row", m, len(values), len(t.Rows))
		}
		for i, v := range values {
			if v < 0 || v > sheet.MaxMeasure || m == Timeout && v > 1 {
				return invalid("row %d has %s %g, which is out of range; give 0 to %g (0 to 1 for a timeout), or NaN for a missing value", i, m, v, sheet.MaxMeasure)
			}
		}
	}
	if known < len(t.Measures) {
		return invalid("it has an unknown measure; use only %v", Measures())
	}
	return nil
}

// checkCells checks the rows of each cell of a sorted table.
func (t *Table) checkCells() error {
	for i := 1; i < len(t.Rows); i++ {
		a, b := &t.Rows[i-1], &t.Rows[i]
		switch {
		case a.Action != b.Action || a.Point != b.Point:
		case a.Replicate == b.Replicate:
			return invalid("two rows are both replicate %q of %q at %v; keep one",
				t.Replicates[a.Replicate], t.Actions[a.Action].Name, &t.Points[a.Point])
		case a.Infeasible != b.Infeasible:
			return invalid("two rows disagree on whether %q is feasible at %v; feasibility belongs to the point",
				t.Actions[a.Action].Name, &t.Points[a.Point])
		}
	}
	return nil
}
