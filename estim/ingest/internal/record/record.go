// Package record is the seam between the sources of records and the code that
// assembles them into a table. A source knows a file format and nothing of
// what the columns mean; it hands over named columns of text.
package record

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/sheet"
)

// A Set is the records of one file.
type Set struct {
	// Name is how messages refer to the file.
	Name string

	// Header names the columns, and HeaderAt is where it does so.
	Header   []string
	HeaderAt Pos

	// Separator is the character between the cells of a text table. It is zero
	// for formats that store numbers as such, with a decimal point.
	Separator rune

	// Workbook is set for a spreadsheet, which stores a duration in days.
	Workbook bool

	// Folders are the name=value folders in the path of a Parquet file,
	// innermost first.
	Folders []Folder

	// Bulky lists the columns that are costly to read, where that is known.
	Bulky []int

	// Expected estimates the number of records, or is zero.
	Expected int

	// Scan passes each record to emit, and stops at its first error. It may
	// leave the cells of columns that are not wanted empty. It is called once.
	Scan func(wanted []bool, emit Emit) error

	// LastCell is set for a text table, and backs [Set.Ending].
	LastCell func() *Ending

	// Later is set, with only Name beside it, for a file that is read in the light of
	// the others. It gives the set once they have all been opened.
	Later func() (*Set, error)
}

// Ending returns the last cell that was scanned, if the file may have been cut off within it.
func (s *Set) Ending() *Ending {
	if s.LastCell == nil {
		return nil
	}
	return s.LastCell()
}

// An Ending is a cell that ends a file without a line end, and may have been longer.
type Ending struct {
	At     Pos
	Column int
	Cell   string

	Longer   string // A value above that starts with Cell, if any does.
	Shortest bool   // Every value above is longer.
	Usual    bool   // It is a value above, or 0.
}

// Check refuses the cell if it looks cut off, and otherwise returns a warning. A cell that is
// decisive, such as an outcome or a name, gets less benefit of the doubt than a cost.
func (e *Ending) Check(set *Set, decisive bool) (warning string, err error) {
	problem := fmt.Sprintf("%s: column %s: the file ends in %s without a line end, and may have been cut off",
		e.At.In(set.Name), Quote(set.Header[e.Column]), Quote(e.Cell))
	if e.Cell != "" && e.Longer != "" && !e.Usual && (decisive || e.Shortest) {
		return "", Errorf("%s within a value such as %s; copy the file again, or end the line if the row is whole", problem, Quote(e.Longer))
	}
	return problem + "; check that row", nil
}

// A Folder gives a column's value in every record of the files below it.
type Folder struct{ Column, Value string }

// An Emit takes a record with one cell of valid UTF-8 for each column. It may
// keep the strings, but not the slice.
type Emit func(at Pos, cells []string) error

// A Pos locates a record. Record is set where the line alone would not find
// it. Both count from 1, and zero means unknown.
type Pos struct{ Line, Record uint32 }

// Line returns the position of a line.
func Line(n int) Pos { return Pos{Line: uint32(n)} }

// In spells the position within the named file, as in "runs.csv:12".
func (p Pos) In(name string) string {
	if p.Line > 0 {
		name = fmt.Sprintf("%s:%d", name, p.Line)
	}
	if p.Record > 0 {
		name = fmt.Sprintf("%s (record %d)", name, p.Record)
	}
	return name
}

// A Schema tells a source just enough about the columns to find a table among
// titles, sheets and nested values.
type Schema interface {
	// HasTask reports whether one of the names is that of the task column.
	HasTask(names []string) bool

	// Reads reports whether a name is standard, or one that the user gave.
	Reads(name string) bool

	// Named lists the columns that the user asked for by name.
	Named() []string
}

// Limits bound the work that an input can cause.
type Limits struct {
	Rows     int   // Records in one file, and rows in the whole table.
	Actions  int   // Distinct actions.
	Columns  int   // Columns in one file.
	Line     int   // Bytes in one record of a text table or of JSON Lines.
	Nesting  int   // Levels of JSON arrays and objects.
	Streamed int64 // Unpacked bytes of a text table.
	Loaded   int64 // Unpacked bytes of JSON, XLSX or Parquet, which are held in memory.
}

// DefaultLimits returns the limits that the manual states.
func DefaultLimits() Limits {
	return Limits{
		Rows: 20_000_000, Actions: 1000, Columns: 16_384, Line: 64 << 20, Nesting: 100,
		Streamed: 4 << 30, Loaded: 1 << 30,
	}
}

// Errorf is [fmt.Errorf] for a fault in the input or the options. The error
// matches [outcome.ErrInvalid] without repeating its text.
func Errorf(format string, args ...any) error { return inputError{fmt.Errorf(format, args...)} }

type inputError struct{ error }

func (e inputError) Unwrap() []error { return []error{e.error, outcome.ErrInvalid} }

// Fold reduces a column's name to its lower-case letters and digits, so that
// "Side effect", "sideEffect" and "side_effect" are equal.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(name))
}

// Trim removes the spaces around a cell, zero-width ones included.
func Trim(cell string) string {
	if n := len(cell); n == 0 || cell[0]-'!' <= '~'-'!' && cell[n-1]-'!' <= '~'-'!' {
		return cell
	}
	return sheet.Trim(cell)
}

// Quote shows a cell in a message, cut short if it is long.
func Quote(cell string) string {
	const most = 60
	if short := fmt.Sprintf("%.*s", most, cell); len(short) < len(cell) {
		cell = short + "…"
	}
	return fmt.Sprintf("%q", cell)
}

// List shows names in a message, and counts those that would not fit.
func List(names []string) string {
	const most = 20
	quoted := make([]string, min(len(names), most))
	for i := range quoted {
		quoted[i] = Quote(names[i])
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(names)-most)
	}
	return strings.Join(quoted, ", ")
}
