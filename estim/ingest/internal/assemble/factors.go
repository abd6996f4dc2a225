package assemble

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/forkgap/forkgap/estim/ingest/internal/record"
)

// A column that has no use may still tell the rows of a cell apart, as a model's name or
// a scoring filter does. Those rows are then no replicates, and must not be pooled.

// A factor is such a column, for as long as it has few values and short ones.
type factor struct {
	name   string
	levels dictionary
	byRow  []uint8 // One more than the index of each row's level, or zero. It may be short.
	varied bool    // It has too many values, or too long a one, to be a factor.
}

const mostLevels, longestLevel = math.MaxUint8, 200

func (f *factor) level(row int32) uint8 {
	if int(row) < len(f.byRow) {
		return f.byRow[row]
	}
	return 0
}

// A factorColumn is a factor in one file.
type factorColumn struct {
	*factor
	at       int
	byRecord []uint8
}

// rerunName matches the words for what differs between true reruns.
var rerunName = regexp.MustCompile(`(^|_)(run|rerun|trial|rep|repeat|repetition|replica|replicate|replication|epoch|attempt|try|` +
	`draw|sample|rollout|episode|iter|iteration|round|seed|rng|index|idx|row|` +
	`time|timestamp|date|datetime|created|started|finished|job|worker|shard|file|filename)\d*(_|$)|^(id|uuid)$`)

// watchFactors returns the columns to read: those with a use, and those that may be factors.
func (r *reader) watchFactors() (wanted []bool) {
	wanted = slices.Clone(r.taken)
	if theirs, renamed := r.b.schema.renamed[replicate]; renamed && theirs == "" {
		return wanted // The user has said that repeated rows are replicates.
	}
	for _, at := range r.spare() {
		name := r.name(at)
		holdsNamed := slices.ContainsFunc(r.b.schema.Named(), func(path string) bool { return strings.HasPrefix(path, name+".") })
		if holdsNamed || rerunName.MatchString(wordsOf(name)) || slices.Contains(r.set.Bulky, at) {
			continue
		}
		if id := r.b.factorNames.add(name); int(id) == len(r.b.factors) {
			r.b.factors = append(r.b.factors, &factor{name: name})
		}
		r.factors, wanted[at] = append(r.factors, factorColumn{factor: r.b.factors[r.b.factorNames.ids[name]], at: at}), true
	}
	return wanted
}

// noteFactors keeps the levels of the current record.
func (r *reader) noteFactors() {
	for i := range r.factors {
		c := &r.factors[i]
		if c.varied {
			continue
		}
		cell := record.Trim(r.cells[c.at])
		if c.varied = len(cell) > longestLevel || len(c.levels.names) == mostLevels; !c.varied {
			c.byRecord = append(c.byRecord, uint8(c.levels.add(cell)+1))
		}
	}
}

// giveFactors gives the row that is about to be added the levels of a record.
func (r *reader) giveFactors(index int) {
	for i := range r.factors {
		if c := &r.factors[i]; !c.varied && !r.taken[c.at] {
			gap := len(r.b.rows) - len(c.byRow)
			c.byRow = append(append(c.byRow, make([]uint8, max(gap, 0))...), c.byRecord[index])
		}
	}
}

// A split counts how a factor divides the groups of rows that pass for one another.
type split struct {
	*factor
	even    int      // Groups in which it has several levels, each equally often.
	example [2]int32 // Two rows of the first.
}

// noteGroup takes rows that nothing in use tells apart.
func (c *cellChecker) noteGroup(rows []member) {
	c.groups, c.grouped = c.groups+1, c.grouped+len(rows)
	for i := range c.splits {
		s := &c.splits[i]
		var counts [mostLevels + 1]int32
		for _, m := range rows {
			counts[s.level(m.row)]++
		}
		first := s.level(rows[0].row)
		other := slices.IndexFunc(rows, func(m member) bool { return s.level(m.row) != first })
		if other < 0 || counts[0] > 0 || slices.ContainsFunc(rows, func(m member) bool { return counts[s.level(m.row)] != counts[first] }) {
			continue
		}
		if s.even++; s.even == 1 {
			s.example = [2]int32{rows[0].row, rows[other].row}
		}
	}
}

// noteRepeats passes a cell's rows to noteGroup, by their label.
func (c *cellChecker) noteRepeats(cell []member) {
	if len(c.splits) == 0 || len(cell) < 2 || cell[0].infeasible {
		return
	}
	c.byLabel = append(c.byLabel[:0], cell...)
	slices.SortStableFunc(c.byLabel, func(a, b member) int { return int(a.replicate - b.replicate) })
	for rest := c.byLabel; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].replicate == rest[0].replicate {
			n++
		}
		if n > 1 {
			c.noteGroup(rest[:n])
		}
		rest = rest[n:]
	}
}

// dividing returns the factor that divides nearly every group evenly, or nil. A column
// that is part of the result, such as why a run stopped, does that only by chance.
func (c *cellChecker) dividing() *split {
	const fewestRowsOfLevel = 3
	for i := range c.splits {
		if s := &c.splits[i]; 10*s.even >= 9*c.groups && fewestRowsOfLevel*len(s.levels.names) <= c.grouped && !s.counts() {
			return s
		}
	}
	return nil
}

// counts reports whether the levels are 0, 1, 2 and so on, or the same from 1.
func (f *factor) counts() bool {
	var numbers []int
	for _, level := range f.levels.names {
		n, err := strconv.Atoi(level)
		if err != nil {
			return false
		}
		numbers = append(numbers, n)
	}
	return len(numbers) > 2 && slices.Min(numbers) <= 1 && slices.Max(numbers)-slices.Min(numbers) == len(numbers)-1
}

// checkFactors refuses rows that a factor tells apart, unless --keep has chosen among them.
func (c *cellChecker) checkFactors() error {
	s := c.dividing()
	if s == nil {
		return nil
	}
	a, b := s.example[0], s.example[1]
	first, second := c.places.of(a), c.places.of(b)
	problem := fmt.Sprintf("%s: column %s: it is %s here and %s at %s, in rows that are otherwise the same action at the same point",
		c.where(second), record.Quote(s.name), record.Quote(s.levels.names[s.level(b)-1]), record.Quote(s.levels.names[s.level(a)-1]), c.where(first))
	remedy := fmt.Sprintf("analyse each value apart with --column agent=%s", s.name)
	if column := c.actionColumns[second.file]; column != "" {
		remedy = fmt.Sprintf("make it part of the action with --column action=%s+%s, or %s", s.name, column, remedy)
	}
	switch {
	case c.labelledRepeats == 0:
		return record.Errorf("%s; %s; if the rows are reruns, pool them with --column replicate=", problem, remedy)
	case c.opt.Keep == "":
		return record.Errorf("%s, with the same replicate; %s", problem, remedy)
	}
	c.warn("%s, so --keep dropped all but one of its values; to keep them, %s", problem, remedy)
	return nil
}
