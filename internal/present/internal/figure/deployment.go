package figure

import (
	"cmp"
	"slices"
	"strings"

	"github.com/forkgap/forkgap/estim"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/present/internal/figure/chart"
	"github.com/forkgap/forkgap/internal/shift"
)

// ArmCosts shows each arm's success beside its steps and its rate of loops or timeouts.
func ArmCosts(c *estim.Comparison) *Figure {
	arms := slices.DeleteFunc(slices.Clone(c.Arms), func(a estim.Arm) bool { return !a.Success.Known() })
	if len(arms) == 0 {
		return nil
	}
	slices.SortStableFunc(arms, func(a, b estim.Arm) int { return cmp.Compare(b.Success, a.Success) })
	var rows []chart.Row
	data := [][]string{record("arm", limits("success"), limits("steps"), limits("timeout"))}
	for _, a := range arms {
		success, steps, timeout := estim.Interval{Estimate: a.Success, Lower: a.Lower, Upper: a.Upper}, a.Costs[outcome.Steps], a.Costs[outcome.Timeout]
		rows = append(rows, chart.Row{Name: a.Name, Strong: a.Name == c.Settings.Baseline, Style: plainStyle, Values: []chart.Value{value(success), value(steps), value(timeout)}})
		data = append(data, record(a.Name, success, steps, timeout))
	}
	axes := []chart.Axis{{Title: "Success (%)", Percent: true}, {Title: "Steps"}, {Title: "Timeout (%)", Percent: true, Include: []float64{0}}}
	caption := "Success, steps and loops or timeouts in an episode, under each arm. Arms are paired, so their differences are known better than these bars suggest. "
	return fitted(len(rows), "arms", func(n int) *Figure {
		return &Figure{"deployment-costs", caption + bars(c.Settings.Resampling, arms[0].Upper.Known()), data[:n+1], &chart.Forest{Axes: axes, Rows: rows[:n]}}
	})
}

// Shift shows how a selector's outcomes and choices change once it is in charge.
func Shift(r *shift.Result) *Figure {
	var rows []chart.Row
	data := [][]string{record("quantity", "name", limits("before"), limits("after"), limits("change"), "tasks")}
	for i, changes := range [][]shift.Change{r.Outcomes, r.Choices} {
		for _, c := range changes {
			row := intervalRow(c.Name, plainStyle, c.Difference)
			if row.Group = [...]string{"Outcome", "Share of choices"}[i]; i == 0 {
				row.Name = strings.ReplaceAll(c.Name, "_", " ")
			}
			rows, data = append(rows, row), append(data, record([...]string{"outcome", "choice"}[i], c.Name, c.Before, c.After, c.Difference, c.Tasks))
		}
	}
	if len(rows) == 0 {
		return nil
	}
	axis := chart.Axis{Title: "In charge, less in training (pp)", Percent: true, Rules: []chart.Rule{{Name: "no shift", Style: chart.Style{Color: chart.Grey, Dashes: killStyle.Dashes}}}}
	caption := "The alerts that the " + string(r.Selector) + " selector meets in charge, against those that it was trained on. "
	known := slices.ContainsFunc(slices.Concat(r.Outcomes, r.Choices), func(c shift.Change) bool { return c.Difference.Upper.Known() })
	return fitted(len(rows), "rows", func(n int) *Figure {
		return &Figure{"shift-" + string(r.Selector), caption + bars(r.Settings, known), data[:n+1], &chart.Forest{Axes: []chart.Axis{axis}, Rows: rows[:n]}}
	})
}
