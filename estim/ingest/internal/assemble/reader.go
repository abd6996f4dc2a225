package assemble

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/forkgap/forkgap/estim/ingest/internal/record"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/sheet"
)

// noLabel is the replicate of a row that is yet to be numbered.
const noLabel = -1

// A reader adds the records of one file to a builder.
type reader struct {
	b *Builder
	*layout
	traits   []traitColumn
	factors  []factorColumn
	measured []int // The measures that the file has.
	numbers  numbers

	labelled, unlabelled tally
	actionIDs, labelIDs  memo
	records              int // Those of a long table that have been read.

	// The current record.
	place   place
	cells   []string
	escaped bool // The toolkit wrote it, so its text is exact once unescaped.
}

func (b *Builder) newReader(l *layout) *reader {
	r := &reader{b: b, layout: l, traits: b.points.traitsOf(l), place: place{file: int32(len(b.files) - 1)}}
	for m := range b.measures {
		if l.has(firstMeasure + field(m)) {
			r.measured = append(r.measured, m)
		}
	}
	return r
}

func (r *reader) readLong(ctx context.Context) error {
	start := len(r.b.rows)
	r.b.rows = reserve(r.b.rows, min(r.set.Expected, r.b.opt.Limits.Rows))
	if err := r.set.Each(ctx, r.watchFactors(), r.addLong); err != nil {
		return err
	}
	if err := r.settleNumbers(); err != nil {
		return err
	}
	return r.checkLatencies(start)
}

// begin makes a record current, and reports whether it has any content.
func (r *reader) begin(at record.Pos, cells []string) (bool, error) {
	r.place.Pos, r.cells = at, cells
	if r.has(version) {
		v, ok, err := r.whole(version)
		if err != nil {
			return false, err
		}
		if ok && v != sheet.Version {
			return false, r.fail(version, "the table has format %d, and this forkgap reads format %d; upgrade forkgap, or delete the row if it holds totals", v, sheet.Version)
		}
		if ok != r.escaped {
			r.escaped, r.actionIDs, r.labelIDs = ok, nil, nil
			for i := range r.traits {
				r.traits[i].ids = nil
			}
		}
	}
	if cells[r.at[task]] != "" {
		return true, nil
	}
	for i, cell := range cells {
		if r.taken[i] && record.Trim(cell) != "" {
			return true, nil
		}
	}
	return r.wide, nil
}

func (r *reader) addLong(at record.Pos, cells []string) error {
	if ok, err := r.begin(at, cells); !ok {
		return err
	}
	row, err := r.sharedPart()
	if err != nil {
		return err
	}
	if row.Action, err = r.action(); err != nil {
		return err
	}
	if err := r.outcome(&row); err != nil {
		return err
	}
	for _, m := range r.measured {
		if err := r.measure(m); err != nil {
			return err
		}
	}
	r.noteFactors()
	r.records++
	return r.add(row, r.records-1)
}

// checkEnding doubts the last cell of a file that may have been cut off, if it is read.
func (r *reader) checkEnding() error {
	ending := r.set.Ending()
	if ending == nil || !r.taken[ending.Column] {
		return nil
	}
	holds := func(f field) bool { return r.at[f] == ending.Column }
	decisive := r.wide || slices.ContainsFunc([]field{task, seed, agent, benchmark, action, success, failure}, holds)
	warning, err := ending.Check(r.set, decisive)
	if err == nil {
		r.b.warn("%s", warning)
	}
	return err
}

// sharedPart reads what long and wide records have in common.
func (r *reader) sharedPart() (row outcome.Row, err error) {
	if row.Point, err = r.point(); err != nil {
		return row, err
	}
	row.Replicate = r.label()
	if r.has(stage) {
		n, ok, err := r.whole(stage)
		if err != nil || ok && n != 1 && n != 2 {
			return row, r.fail(stage, "%s is not a stage of adaptive replication; use 1 or 2%s", record.Quote(r.cell(stage)), orUnread(stage))
		}
		row.Deep = n == 2
	}
	return row, nil
}

// add adds a row that comes from the record with the given index.
func (r *reader) add(row outcome.Row, index int) error {
	r.giveFactors(index)
	switch {
	case !row.Usable():
	case row.Replicate == noLabel:
		r.unlabelled.add(r.place)
	default:
		r.labelled.add(r.place)
	}
	return r.b.append(row, r.place)
}

func (r *reader) label() int32 {
	if !r.has(replicate) {
		return noLabel
	}
	cell := r.cells[r.at[replicate]]
	id, ok := r.labelIDs[cell]
	if !ok {
		id = noLabel
		if label := r.optionalText(cell); label != "" {
			id = r.b.replicates.add(label)
		}
		r.labelIDs.put(cell, id)
	}
	return id
}

// outcome reads whether the rollout took place, and how it ended.
func (r *reader) outcome(row *outcome.Row) error {
	if r.has(feasible) {
		can, known, err := r.flag(feasible)
		if err != nil {
			return err
		}
		row.Infeasible = known && !can
	}
	if r.has(failure) {
		if err := r.failure(row); err != nil {
			return err
		}
	}
	known := false
	if r.has(sideEffect) {
		var err error
		if row.SideEffect, known, err = r.flag(sideEffect); err != nil {
			return err
		}
		r.b.sideEffects = r.b.sideEffects || known
	}
	if !row.Usable() {
		if score, state := new(numbers).score(r.cell(success)); state == valid && r.b.opt.Episodes && !row.Infeasible {
			row.Success = score // Its producer may have counted it.
		}
		return nil
	}
	if !known {
		r.b.unsureSideEffects.add(r.place)
	}
	cell := r.cell(success)
	score, state := r.numbers.score(cell)
	switch state {
	case missing:
		return r.fail(success, "there is no outcome; give one, or mark the row with error 1 if the run crashed or feasible 0 if the action was not possible")
	case malformed, outOfRange:
		return r.fail(success, "%s", scoreProblem(cell, state))
	}
	row.Success = score
	return nil
}

func (r *reader) failure(row *outcome.Row) error {
	cell := r.cell(failure)
	if cell == "" || cell == "0" {
		return nil
	}
	failed, isMessage := sheet.Failure(cell)
	if row.Error = failed; !isMessage {
		return nil
	}
	if n, ok := parseNumber(cell); ok && n.value != float64(int64(n.value)) && !r.escaped {
		return r.fail(failure, "%s is neither a flag nor a message; use 1 for a run that crashed%s", cell, orUnread(failure))
	}
	if r.b.messages == nil {
		r.b.messages = map[int]string{}
	}
	r.b.messages[len(r.b.rows)] = strings.Clone(r.exact(r.cells[r.at[failure]]))
	return nil
}

// cell returns the trimmed cell of a field that the file has.
func (r *reader) cell(f field) string { return record.Trim(r.cells[r.at[f]]) }

// quoted reports whether the toolkit marked a name as exact. It does so for any that
// reading would change, so a stray space elsewhere is a slip of someone's hand.
func (r *reader) quoted(cell string) bool { return r.escaped && strings.HasPrefix(cell, "'") }

// bare is text without Unicode normalisation, which is too slow for every row.
func (r *reader) bare(cell string) string {
	if r.quoted(cell) {
		return sheet.Unescape(cell)
	}
	return record.Trim(cell)
}

// text returns the name that a cell holds.
func (r *reader) text(cell string) string {
	if r.quoted(cell) {
		return sheet.Unescape(cell)
	}
	return norm.NFC.String(record.Trim(cell))
}

// exact is text for what is no name, and keeps its spaces if the toolkit wrote it.
func (r *reader) exact(cell string) string {
	if r.escaped {
		return sheet.Unescape(cell)
	}
	return r.text(cell)
}

// optionalText is text for the columns in which NA means missing.
func (r *reader) optionalText(cell string) string {
	if sheet.Absent(record.Trim(cell)) {
		return ""
	}
	return r.text(cell)
}

// checkName refuses what cannot be the name of a task or an action.
func (r *reader) checkName(f field, name string) error {
	switch name {
	case "":
		return r.fail(f, "the cell is empty; name the %s in every row, and delete rows of totals and notes", f)
	case "#REF!", "#VALUE!", "#NAME?", "#DIV/0!":
		if !r.escaped {
			return r.fail(f, "%s is a spreadsheet's error; mend the formula, or type the name as text", name)
		}
	}
	return nil
}

func (r *reader) fail(f field, format string, args ...any) error {
	return r.b.errorf(r.place, r.name(r.at[f]), format, args...)
}

// orUnread is the remedy for a column that shares a standard name by chance.
func orUnread(f field) string {
	return ", or leave the column unread with --column " + f.String() + "="
}

// A memo remembers the number that each spelling of a name stands for.
type memo map[string]int32

func (m *memo) put(cell string, id int32) {
	if *m == nil {
		*m = memo{}
	}
	(*m)[strings.Clone(cell)] = id
}
