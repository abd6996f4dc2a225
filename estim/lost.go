package estim

import (
	"slices"
	"strconv"
	"strings"

	"github.com/forkgap/forkgap/estim/internal/score"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/phrase"
)

// Missing counts the candidates' outcomes that the main analysis's points lack.
type Missing struct {
	Errors      int `json:"errors"`       // Rollouts that ended in an error.
	AbsentCells int `json:"absent_cells"` // Actions with no row at a point.
	ShortRows   int `json:"short_rows"`   // Rows that cells with too few of them lack.
}

// String lists the counts within a sentence.
func (m Missing) String() string {
	var parts phrase.Sentences
	parts.When(m.Errors > 0, "%s lost to errors", phrase.Count(m.Errors, "rollout"))
	parts.When(m.AbsentCells > 0, "%s", phrase.Count(m.AbsentCells, "absent cell"))
	parts.When(m.ShortRows > 0, "%s absent from short cells", phrase.Count(m.ShortRows, "rollout"))
	return strings.Join(parts, " and ")
}

// remedy says in a sentence or two how to do without the missing outcomes.
func (m Missing) remedy() string {
	if m.AbsentCells+m.ShortRows == 0 {
		return "Rerun them."
	}
	return "Rerun them, and see that the file was not cut off. If the absent rows were never meant to be run, say so with --absent by-design."
}

// A completion is the main points' table with a row for every outcome that is missing.
type completion struct {
	*forks
	lost     []bool // By row.
	lostFrom []bool // By action.
}

// completions returns what is missing, and a completion for each way to read that. An absent
// cell may be lost or infeasible, and a claim must survive both. There is none if nothing
// is missing.
func (f *forks) completions(errors int, opt GapOptions) (all []*completion, m Missing, err error) {
	m.Errors = errors
	shortfalls := f.shortfalls(opt)
	for _, s := range shortfalls {
		if !s.absent {
			m.ShortRows += s.rows
		} else if s.stage == firstStage {
			m.AbsentCells++
		}
	}
	var readings [][]shortfall
	if m.AbsentCells > 0 {
		readings = append(readings, shortfalls)
	}
	if m.Errors+m.ShortRows > 0 {
		readings = append(readings, slices.DeleteFunc(slices.Clone(shortfalls), func(s shortfall) bool { return s.absent }))
	}
	for _, reading := range readings {
		c, err := f.complete(reading, opt.Seed)
		if err != nil {
			return nil, m, err
		}
		all = append(all, c)
	}
	return all, m, nil
}

func (f *forks) complete(shortfalls []shortfall, seed uint64) (*completion, error) {
	t := &outcome.Table{
		Points: f.Points, Actions: f.Actions, Replicates: slices.Clone(f.Replicates),
		Paired: f.Paired, SideEffects: f.SideEffects, Features: f.Features,
	}
	f.eachMainCell(func(_ int, _ int32, c span) { t.Rows = append(t.Rows, f.Rows[c.from:c.to]...) })
	for _, s := range shortfalls {
		for _, label := range f.freeLabels(s, &t.Replicates) {
			t.Rows = append(t.Rows, outcome.Row{Point: f.Rows[s.point.from].Point, Action: s.action, Replicate: label, Error: true, Deep: s.stage == deepStage})
		}
	}
	ix, err := newIndex(t)
	if err != nil {
		return nil, err
	}
	if t = ix.Table; !t.Paired && !f.adaptive { // The lost rows would otherwise all come last.
		if t, err = ix.shuffled(seed).Sorted(); err != nil {
			return nil, err
		}
	}

	c := &completion{lost: make([]bool, len(t.Rows)), lostFrom: make([]bool, len(t.Actions))}
	for n := range t.Rows {
		if r := &t.Rows[n]; r.Error && !r.Infeasible {
			c.lost[n], c.lostFrom[r.Action] = true, true
			r.Error, r.SideEffect, r.Success = false, false, 0
		}
	}
	c.forks, err = newForks(t)
	return c, err
}

// freeLabels returns labels for the rows that a cell lacks. It prefers those of the point's
// other cells, and adds new ones to labels as it needs them.
func (f *forks) freeLabels(s shortfall, labels *[]string) (free []int32) {
	own := f.cell(s.point.site, s.action)
	for _, r := range f.Rows[s.point.from:s.point.to] {
		hasLabel := func(other outcome.Row) bool { return other.Replicate == r.Replicate }
		if len(free) < s.rows && !r.Infeasible && f.competes(r.Action) && (f.adaptive && r.Deep) == (s.stage == deepStage) &&
			!slices.Contains(free, r.Replicate) && !slices.ContainsFunc(f.Rows[own.from:own.to], hasLabel) {
			free = append(free, r.Replicate)
		}
	}
	last := f.Replicates[len(f.Replicates)-1] // The longest, so that longer labels are new.
	for n := s.stage; len(free) < s.rows; n += stages {
		for len(*labels) <= len(f.Replicates)+n {
			*labels = append(*labels, last+"+"+strconv.Itoa(len(*labels)))
		}
		free = append(free, int32(len(f.Replicates)+n))
	}
	return free
}

// filled scores the completion with each lost rollout a success if wins accepts its action,
// and a failure if not. Its points are in the same order whatever wins is.
func (c *completion) filled(opt GapOptions, wins func(action int32) bool) (*sample, error) {
	return c.newSample(c.pick(isMain), func(row int32) float64 {
		if c.lost[row] {
			return indicator(wins(c.Rows[row].Action))
		}
		return c.outcome(row)
	}, opt, score.Want{})
}
