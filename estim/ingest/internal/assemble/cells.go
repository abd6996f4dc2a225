package assemble

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/forkgap/forkgap/estim/ingest/internal/record"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/phrase"
)

// A member is what the checks need of a row in a cell, which is the rows of one
// action at one point. Copying it spares them a scattered read of every row.
type member struct {
	row, replicate int32
	action         int16
	infeasible     bool
}

// cellChecker checks and numbers the table's cells, one after another.
type cellChecker struct {
	*Builder
	table   *outcome.Table
	cell    int32    // The current cell's number, from 1.
	holders []holder // By replicate.
	numbers []int32  // The replicates labelled 1, 2 and so on.
	dropped []bool   // By row. It is nil until a row is dropped.
	repeats tally
	refusal error // Of the first repeat. It waits, since a factor may be the better explanation.

	multiples multiples

	splits          []split
	groups, grouped int      // Of rows that nothing in use tells apart, and their rows.
	labelledRepeats int      // Rows that have another's replicate.
	byLabel         []member // Scratch space.

	joined   int      // Cells that join unlabelled rows of several files.
	joinedAt [2]place // Two rows of the first.
}

// A holder is the row that has a replicate in a cell.
type holder struct{ cell, row int32 }

// finishCells applies the rule for repeated rows, refuses cells that are both
// masked and run, and numbers the rows that have no replicate.
func (b *Builder) finishCells(t *outcome.Table) error {
	c := &cellChecker{Builder: b, table: t, holders: make([]holder, len(b.replicates.names))}
	for _, f := range b.factors {
		if !f.varied && len(f.levels.names) > 1 && f.byRow != nil {
			c.splits = append(c.splits, split{factor: f})
		}
	}
	members, ends := b.groupByPoint(len(t.Points))
	byAction, actions := make([][]member, len(t.Actions)), []int16(nil)
	start := int32(0)
	for _, end := range ends {
		for _, m := range members[start:end] {
			if len(byAction[m.action]) == 0 {
				actions = append(actions, m.action)
			}
			byAction[m.action] = append(byAction[m.action], m)
		}
		for _, a := range actions {
			if err := c.check(byAction[a]); err != nil {
				return cmp.Or(c.refusal, err)
			}
			byAction[a] = byAction[a][:0]
		}
		start, actions = end, actions[:0]
	}
	if err := cmp.Or(c.checkFactors(), c.refusal, c.checkMultiples()); err != nil {
		return err
	}
	if c.joined > 0 {
		b.warn("%s and %s are the same action at the same point, and were taken as separate replicates (%s with rows from several files); "+
			"that is right for repeated runs, but if the files overlap name only one, and if they differ in agent or seed add that column",
			b.where(c.joinedAt[0]), b.where(c.joinedAt[1]), phrase.Count(c.joined, "cell"))
	}
	if c.dropped != nil {
		b.warn("%s: dropped %s that repeated a replicate, such as this one, and kept the %s",
			b.where(c.repeats.first), phrase.Count(c.repeats.n, "row"), b.opt.Keep)
		b.remove(c.dropped)
	}
	return nil
}

// groupByPoint returns the rows by point and then in file order, and the end of
// each point's run.
func (b *Builder) groupByPoint(points int) (members []member, ends []int32) {
	ends = make([]int32, points)
	for i := range b.rows {
		ends[b.rows[i].Point]++
	}
	start := int32(0)
	for p, n := range ends {
		ends[p], start = start, start+n
	}
	members = make([]member, len(b.rows))
	for i := range b.rows {
		r := &b.rows[i]
		members[ends[r.Point]] = member{int32(i), r.Replicate, int16(r.Action), r.Infeasible}
		ends[r.Point]++
	}
	return members, ends
}

func (c *cellChecker) check(cell []member) error {
	c.cell++
	c.noteRepeats(cell)
	c.noteMultiples(cell)
	for _, m := range cell {
		if m.replicate == noLabel {
			continue
		}
		if h := &c.holders[m.replicate]; h.cell != c.cell {
			*h = holder{c.cell, m.row}
		} else if c.labelledRepeats++; c.refusal == nil {
			c.refusal = c.repeat(h, m.row)
		}
	}
	if c.dropped != nil {
		cell = slices.DeleteFunc(cell, func(m member) bool { return c.dropped[m.row] })
	}
	if len(c.files) > 1 && c.unlabelled.n > 0 {
		c.noteJoin(cell)
	}
	next := 0
	for _, m := range cell {
		if m.infeasible != cell[0].infeasible {
			return c.maskedAndRun(cell[0], m)
		}
		if m.replicate == noLabel {
			id := c.number(next)
			for ; c.holders[id].cell == c.cell; id = c.number(next) {
				next++
			}
			c.rows[m.row].Replicate = id
			next++
		}
	}
	return nil
}

// noteJoin counts a cell that was run in several files, with no labels to show
// that the rows are different rollouts.
func (c *cellChecker) noteJoin(cell []member) {
	first, last := cell[0], cell[len(cell)-1]
	file, _ := slices.BinarySearch(c.ends, int(first.row)+1)
	if int(last.row) < c.ends[file] || first.infeasible || !slices.ContainsFunc(cell, func(m member) bool { return m.replicate == noLabel }) {
		return
	}
	if c.joined++; c.joined == 1 {
		c.joinedAt = [2]place{c.places.of(first.row), c.places.of(last.row)}
	}
}

// number returns the replicate whose label is n+1. It is called with each n in turn.
func (c *cellChecker) number(n int) int32 {
	if n == len(c.numbers) {
		c.numbers = append(c.numbers, c.replicates.add(strconv.Itoa(n+1)))
		if len(c.holders) < len(c.replicates.names) {
			c.holders = append(c.holders, holder{})
		}
	}
	return c.numbers[n]
}

func (c *cellChecker) repeat(h *holder, row int32) error {
	r := c.rows[row]
	remedy := "delete one, or choose with --keep first or --keep last"
	switch {
	case r.Deep != c.rows[h.row].Deep:
		remedy = "number the second stage's replicates on from the first's"
	case c.opt.Keep != "":
		if c.dropped == nil {
			c.dropped = make([]bool, len(c.rows))
		}
		if c.opt.Keep == "last" {
			h.row, row = row, h.row
		}
		c.dropped[row] = true
		c.repeats.add(c.places.of(row))
		return nil
	case slices.Contains(c.inferred, c.places.of(row).file):
		remedy = "if a column that tells the rows apart was taken for an action, say what it is, as in --column seed=NAME, " +
			"or name the actions with --wide; otherwise " + remedy
	}
	return record.Errorf("%s: replicate %s of action %s at %v is also at %s; %s", c.where(c.places.of(row)),
		record.Quote(c.replicates.names[r.Replicate]), record.Quote(c.actions.names[r.Action]), &c.table.Points[r.Point], c.where(c.places.of(h.row)), remedy)
}

func (c *cellChecker) maskedAndRun(masked, run member) error {
	if run.infeasible {
		masked, run = run, masked
	}
	return c.errorf(c.places.of(masked.row), feasible.String(),
		"action %s is infeasible at %v, but was run there at %s; feasibility belongs to the point, so mark a run that crashed with error 1",
		record.Quote(c.actions.names[run.action]), &c.table.Points[c.rows[run.row].Point], c.where(c.places.of(run.row)))
}

// remove deletes rows, with their measures and messages. It is the last step,
// since it leaves their places behind.
func (b *Builder) remove(dropped []bool) {
	var messages map[int]string
	n := 0
	for i, drop := range dropped {
		if drop {
			continue
		}
		b.rows[n] = b.rows[i]
		for _, values := range b.measures {
			if values != nil {
				values[n] = values[i]
			}
		}
		if message, ok := b.messages[i]; ok {
			if messages == nil {
				messages = map[int]string{}
			}
			messages[n] = message
		}
		n++
	}
	b.rows, b.messages = b.rows[:n], messages
	for m, values := range b.measures {
		if values != nil {
			b.measures[m] = values[:n]
		}
	}
}
