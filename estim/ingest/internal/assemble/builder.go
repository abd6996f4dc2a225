// Package assemble turns records into an outcome table. It knows what each
// column means, and nothing of file formats.
package assemble

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/forkgap/forkgap/estim/ingest/internal/record"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/phrase"
)

// Options are those of package ingest that concern what records mean.
type Options struct {
	Episodes bool
	Columns  map[string]string
	Keep     string
	Wide     []string
	Limits   record.Limits
}

// A Builder collects the records of any number of files into one table. After
// an error, or after [Builder.Finish], it is of no further use.
type Builder struct {
	opt    Options
	schema *schema
	files  []string
	ends   []int // Of each file's rows.

	inferred      []int32  // The wide files whose actions were not named.
	actionColumns []string // By file. It is empty for a wide one.

	factors     []*factor
	factorNames dictionary

	rows     []outcome.Row
	places   places
	measures [][]float64 // Each is nil until it has a value, and may be shorter than rows.
	messages map[int]string

	points     points
	actions    dictionary
	roles      []claim // Of each action.
	control    int32   // The action with that role, or -1.
	replicates dictionary

	labelled, unlabelled tally // Usable rows with and without a replicate.
	sideEffects          bool
	unsureSideEffects    tally // Usable rows that do not say.

	ignored, fromFolders dictionary // Names of columns.
	warnings             []string
}

// New checks the options and returns an empty builder.
func New(opt Options) (*Builder, error) {
	opt.Keep = strings.ToLower(opt.Keep)
	if opt.Keep != "" && opt.Keep != "first" && opt.Keep != "last" {
		return nil, record.Errorf("--keep %s is not known; use first or last", opt.Keep)
	}
	s, err := newSchema(opt)
	if err != nil {
		return nil, err
	}
	return &Builder{opt: opt, schema: s, control: -1, measures: make([][]float64, len(outcome.Measures()))}, nil
}

// Schema returns what a source needs to find the table in a file.
func (b *Builder) Schema() record.Schema { return b.schema }

// Add reads the records of one file.
func (b *Builder) Add(ctx context.Context, set *record.Set) error {
	set, parts := b.schema.withJoined(b.withFolders(set))
	l, err := b.schema.layout(set, parts)
	if err != nil {
		return err
	}
	b.files = append(b.files, set.Name)
	r, before := b.newReader(l), len(b.rows)
	if l.wide {
		b.actionColumns = append(b.actionColumns, "")
		err = r.readWide(ctx)
	} else {
		b.actionColumns = append(b.actionColumns, l.name(l.at[action]))
		err = r.readLong(ctx)
	}
	if err != nil {
		return err
	}
	if err := r.checkEnding(); err != nil {
		return err
	}
	b.ends = append(b.ends, len(b.rows))
	if r.labelled.n > 0 && r.unlabelled.n > 0 {
		return b.errorf(r.unlabelled.first, l.name(l.at[replicate]),
			"the cell is empty, though %s has one; fill it in, or number the rows in file order with --column replicate=", b.where(r.labelled.first))
	}
	if b.labelled.n == 0 {
		b.labelled = r.labelled
	}
	if b.unlabelled.n == 0 {
		b.unlabelled = r.unlabelled
	}
	if len(b.rows) == before {
		b.warn("%s: the file has no rows", set.Name)
	}
	for _, i := range l.spare() {
		if name := record.Trim(set.Header[i]); name != "" {
			b.ignored.add(name)
		}
	}
	return nil
}

// Finish checks what spans rows, and returns the table with its warnings.
func (b *Builder) Finish() (*outcome.Table, []string, error) {
	if len(b.rows) == 0 {
		return nil, nil, record.Errorf("%s: the table has no rows; give at least one below the header", strings.Join(b.files, ", "))
	}
	for _, name := range b.schema.given() {
		if !b.schema.found[name] {
			return nil, nil, record.Errorf("%s: there is no column %q; check the name given to --column or --wide", strings.Join(b.files, ", "), name)
		}
	}
	t := &outcome.Table{SideEffects: b.sideEffects, Paired: b.labelled.n > 0 && b.unlabelled.n == 0}
	for i, name := range b.actions.names {
		t.Actions = append(t.Actions, outcome.Action{Name: name, Role: b.roles[i].role})
	}
	if err := b.finishPoints(t); err != nil {
		return nil, nil, err
	}
	b.padMeasures()
	if err := b.checkCopies(); err != nil {
		return nil, nil, err
	}
	if err := b.checkStretches(len(t.Points)); err != nil {
		return nil, nil, err
	}
	// In a table of many points, checking their names takes as long as the cells.
	var names sync.WaitGroup
	var ofNames []string
	names.Go(func() { ofNames = doubtPointNames(t.Points) })
	err := b.finishCells(t)
	names.Wait()
	if err != nil {
		return nil, nil, err
	}
	t.Rows, t.Replicates, t.Errors = slices.Clip(b.rows), b.replicates.names, b.messages
	for i, m := range outcome.Measures() {
		if b.measures[i] != nil {
			if t.Measures == nil {
				t.Measures = map[outcome.Measure][]float64{}
			}
			t.Measures[m] = b.measures[i]
		}
	}
	b.warnOfGaps()
	return t, slices.Concat(b.warnings, doubtLabels(t), ofNames), nil
}

func (b *Builder) warnOfGaps() {
	if names := b.fromFolders.names; len(names) > 0 {
		b.warn("took %s from the names of folders: %s", phrase.Count(len(names), "column"), record.List(names))
	}
	if len(b.ignored.names) > 0 {
		b.warn("ignored %s: %s", phrase.Count(len(b.ignored.names), "column"), record.List(b.ignored.names))
	}
	if b.labelled.n > 0 && b.unlabelled.n > 0 {
		b.warn("%s has replicates and %s has none, so no rows are paired by replicate",
			b.files[b.labelled.first.file], b.files[b.unlabelled.first.file])
	}
	if b.opt.Keep != "" && b.labelled.n == 0 {
		b.warn("--keep has no effect: without a replicate column, a repeated row counts as a further replicate")
	}
	if unsure := b.unsureSideEffects; b.sideEffects && unsure.n > 0 {
		b.warn("%s: side_effect is missing in %s, starting here; it was taken as 0", b.where(unsure.first), phrase.Count(unsure.n, "row"))
	}
}

func (b *Builder) append(row outcome.Row, at place) error {
	if len(b.rows) >= b.opt.Limits.Rows {
		return b.tooManyRows(at)
	}
	b.places.add(len(b.rows), at)
	b.rows = append(reserve(b.rows, 1), row)
	return nil
}

func (b *Builder) tooManyRows(at place) error {
	return record.Errorf("%s: the table is over the limit of %d rows; analyse it in parts", b.where(at), b.opt.Limits.Rows)
}

func (b *Builder) where(at place) string { return at.In(b.files[at.file]) }

func (b *Builder) errorf(at place, column, format string, args ...any) error {
	return record.Errorf("%s: column %s: %s", b.where(at), record.Quote(column), fmt.Sprintf(format, args...))
}

func (b *Builder) warn(format string, args ...any) {
	b.warnings = append(b.warnings, fmt.Sprintf(format, args...))
}

// A dictionary numbers names in order of appearance.
type dictionary struct {
	names []string
	ids   map[string]int32
}

func (d *dictionary) add(name string) int32 {
	id, ok := d.ids[name]
	if !ok {
		if d.ids == nil {
			d.ids = map[string]int32{}
		}
		name = strings.Clone(name) // A cell may be part of a much longer string.
		id = int32(len(d.names))
		d.ids[name], d.names = id, append(d.names, name)
	}
	return id
}
