package assemble

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/forkgap/forkgap/estim/ingest/internal/record"
	"github.com/forkgap/forkgap/estim/internal/repeats"
	"github.com/forkgap/forkgap/internal/phrase"
)

// Without replicate labels to clash, rows that were written twice would pass for further
// replicates. They show in the cells whose outcomes differ: independent runs repeat such
// a cell's pattern at most about half of the time.

// fewestPatterns is the number of such cells that rules out chance, to one in a million.
const fewestPatterns = 24

const doubleRemedy = "delete the copies, or, if they are separate runs, give each its own label in a replicate column"

// alike reports whether two rows are the same in all but their place.
func (b *Builder) alike(i, j int) bool {
	return keyOf(&b.rows[i]) == keyOf(&b.rows[j]) && b.rows[i].Success == b.rows[j].Success &&
		!slices.ContainsFunc(b.measures, func(values []float64) bool { return values != nil && !near(values[i], values[j]) })
}

// checkStretches refuses a stretch of rows that repeats an earlier one in order, as a
// file does that was appended to itself, or a run that started again from the top.
func (b *Builder) checkStretches(points int) error {
	if b.unlabelled.n == 0 {
		return nil
	}
	firstRow := slices.Repeat([]int32{-1}, points)
	for i := 0; i < len(b.rows); i++ {
		point := b.rows[i].Point
		if firstRow[point] < 0 {
			firstRow[point] = int32(i)
		}
		if i == int(firstRow[point]) || b.rows[i-1].Point == point {
			continue
		}
		earlier := int(firstRow[point])
		n, patterns := b.stretch(earlier, i)
		if patterns >= fewestPatterns {
			return record.Errorf("%s: the %s from here repeat those from %s exactly, and would count as further replicates; %s",
				b.where(b.places.of(int32(i))), phrase.Count(n, "row"), b.where(b.places.of(int32(earlier))), doubleRemedy)
		}
		i += max(n-1, 0)
	}
	return nil
}

// stretch returns how many rows from later repeat those from earlier, and in how many
// cells those rows differ among themselves.
func (b *Builder) stretch(earlier, later int) (n, patterns int) {
	for earlier+n < later && later+n < len(b.rows) && b.rows[later+n].Replicate == noLabel && b.alike(earlier+n, later+n) {
		n++
	}
	if n < 2*fewestPatterns {
		return n, 0
	}
	first, mixed := map[rowKey]float64{}, map[rowKey]bool{}
	for i := later; i < later+n && len(mixed) < fewestPatterns; i++ {
		key, success := keyOf(&b.rows[i]), b.rows[i].Success
		if before, seen := first[key]; !seen {
			first[key] = success
		} else if before != success {
			mixed[key] = true
		}
	}
	return n, len(mixed)
}

const fewestTotals = 3

// multiples finds a table that holds every row several times, in any order.
type multiples struct {
	times    int // The greatest common divisor of how often each outcome occurs in a cell.
	patterns int // Counted once a point, whose cells may share their luck.
	example  [2]int32
	point    int32 // That of the latest pattern.

	// totals holds the first few distinct sums of a cell. A table that was made up
	// to have one pattern, such as two wins in four, has fewer.
	totals []float64

	scores []float64 // Scratch space.
}

func (c *cellChecker) noteMultiples(cell []member) {
	m := &c.multiples
	if m.times == 1 || c.unlabelled.n == 0 {
		return
	}
	m.scores = m.scores[:0]
	for _, row := range cell {
		if r := &c.rows[row.row]; r.Usable() && row.replicate == noLabel {
			m.scores = append(m.scores, r.Outcome())
		}
	}
	m.times = repeats.Factor(m.scores, m.times)
	if len(m.scores) == 0 {
		return
	}
	if total := floats.Sum(m.scores); len(m.totals) < fewestTotals && !slices.Contains(m.totals, total) {
		m.totals = append(m.totals, total)
	}
	point := c.rows[cell[0].row].Point
	if m.scores[0] == m.scores[len(m.scores)-1] || m.patterns > 0 && point == m.point {
		return
	}
	twin := slices.IndexFunc(cell[1:], func(other member) bool { return c.alike(int(cell[0].row), int(other.row)) })
	if twin < 0 { // Its costs tell the first row from every other.
		return
	}
	m.point = point
	if m.patterns++; m.patterns == 1 {
		m.example = [2]int32{cell[0].row, cell[1+twin].row}
	}
}

func (c *cellChecker) checkMultiples() error {
	m := &c.multiples
	if m.times < 2 || m.patterns < fewestPatterns || len(m.totals) < fewestTotals {
		return nil
	}
	return record.Errorf("%s: the row is also at %s, and the table holds every row %d times, so copies would count as further replicates; %s",
		c.where(c.places.of(m.example[1])), c.where(c.places.of(m.example[0])), m.times, doubleRemedy)
}
