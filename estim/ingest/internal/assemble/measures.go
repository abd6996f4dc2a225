package assemble

import (
	"math"
	"slices"
	"strings"

	"github.com/forkgap/forkgap/estim/ingest/internal/record"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/sheet"
)

// The measures that are not counts.
var (
	latency = fieldByName[record.Fold(string(outcome.LatencyMS))]
	timeout = fieldByName[record.Fold(string(outcome.Timeout))]
)

// numbers gathers the evidence on a file's decimal mark, which decides at the
// end of the file whether 1,234 was about one or about a thousand.
type numbers struct {
	points, commas bool // The marks seen in numbers that leave no doubt.
	doubts         []*doubt
}

// A doubt lists the rows of one measure that have one mark in a doubtful place.
type doubt struct {
	measure int
	mark    byte
	rows    []int32
	example string // The first such cell.
}

func (ns *numbers) observe(n number) {
	if !n.doubtful {
		ns.points, ns.commas = ns.points || n.mark == '.', ns.commas || n.mark == ','
	}
}

func (ns *numbers) doubt(measure int, mark byte, row int, cell string) {
	i := slices.IndexFunc(ns.doubts, func(d *doubt) bool { return d.measure == measure && d.mark == mark })
	if i < 0 {
		i, ns.doubts = len(ns.doubts), append(ns.doubts, &doubt{measure: measure, mark: mark, example: strings.Clone(cell)})
	}
	ns.doubts[i].rows = append(ns.doubts[i].rows, int32(row))
}

// measure reads one measure of the row that is about to be added.
func (r *reader) measure(m int) error {
	f, row := firstMeasure+field(m), len(r.b.rows)
	cell := r.cell(f)
	if cell == "" {
		return nil
	}
	isTimeout := f == timeout
	n, ok := parsePlain(cell)
	if !ok {
		flag, isFlag := sheet.Flag(cell)
		switch {
		case isTimeout && isFlag:
			if ok = true; flag {
				n.value = 1
			}
		case sheet.Missing(cell):
			return nil
		case f == latency:
			n, ok = parseNumber(record.Trim(strings.TrimSuffix(cell, "ms")))
		default:
			n, ok = parseNumber(cell)
		}
	}
	switch {
	case isTimeout && (!ok || n.value < 0 || n.value > 1):
		return r.fail(f, "%s is not a yes or no; use 1 for a rollout that looped or timed out%s", record.Quote(cell), orUnread(f))
	case !ok || n.value < 0:
		return r.fail(f, "%s is not a number from 0 up; give a plain number, or an empty cell if it is unknown%s", record.Quote(cell), orUnread(f))
	case n.value > sheet.MaxMeasure:
		return r.fail(f, "%s is over the limit of %g; check the unit, or give an empty cell if it is unknown%s", record.Quote(cell), sheet.MaxMeasure, orUnread(f))
	case n.mark == 0 || isTimeout:
	case n.mark == '.' && r.escaped:
	case n.doubtful:
		r.numbers.doubt(m, n.mark, row, cell)
	default:
		r.numbers.observe(n)
	}
	values := r.b.measures[m]
	if row >= cap(values) {
		values = reserve(values, max(cap(r.b.rows), row+1)-len(values))
	}
	r.b.measures[m] = append(padded(values, row), n.value)
	return nil
}

// settleNumbers decides the file's doubtful numbers: by its other numbers, or
// failing that by its separator and by whether the column holds counts.
func (r *reader) settleNumbers() error {
	ns, sep := &r.numbers, r.set.Separator
	for _, d := range ns.doubts {
		f := firstMeasure + field(d.measure)
		var thousands bool
		switch {
		case ns.commas && !ns.points && d.mark == '.' && (sep == ',' || sep == 0) && f == latency:
			return r.undecided(d) // In such a file a decimal comma may be a slip, and not the rule.
		case ns.points != ns.commas:
			thousands = ns.points == (d.mark == ',')
		case d.mark == '.' && sep != ';':
		case !ns.points && (sep == ',' || f != latency):
			thousands = true
		default:
			return r.undecided(d)
		}
		for _, row := range d.rows {
			if v := &r.b.measures[d.measure][row]; thousands {
				*v = math.Round(*v * 1000)
			}
		}
	}
	return nil
}

func (r *reader) undecided(d *doubt) error {
	return r.b.errorf(r.b.places.of(d.rows[0]), r.name(r.at[firstMeasure+field(d.measure)]),
		"%s could be a decimal or a number in the thousands; save it without thousands separators, or with other than three decimals", d.example)
}

// checkLatencies refuses a workbook whose latencies, in the rows from start,
// are all under a millisecond. A spreadsheet stores a duration in days, and
// pandas gives the cell no format that would tell it from a number.
func (r *reader) checkLatencies(start int) error {
	values := r.b.measures[latency-firstMeasure]
	if !r.set.Workbook || len(values) <= start {
		return nil
	}
	values = values[start:]
	i := slices.IndexFunc(values, func(v float64) bool { return v > 0 })
	if i < 0 || slices.ContainsFunc(values, func(v float64) bool { return v >= 1 }) {
		return nil
	}
	return r.b.errorf(r.b.places.of(int32(start+i)), r.name(r.at[latency]),
		"%g and every other latency are below 1, like durations that a workbook stores in days; "+
			"multiply them by 86400000, or save the table as CSV if they are milliseconds%s", values[i], orUnread(latency))
}

func (b *Builder) padMeasures() {
	for m, values := range b.measures {
		if values != nil {
			b.measures[m] = padded(values, len(b.rows))
		}
	}
}

func padded(values []float64, n int) []float64 {
	for len(values) < n {
		values = append(values, math.NaN())
	}
	return values
}
