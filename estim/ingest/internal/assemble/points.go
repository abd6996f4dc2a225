package assemble

import (
	"encoding/binary"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/forkgap/forkgap/estim/ingest/internal/record"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/sheet"
)

// A point's key is its task, seed, agent and benchmark, each followed by keyEnd,
// and then a tag of four bytes: twice the alert's code, plus one if injected.
// The code is zero for no alert, and otherwise one more than the cell's value.
const (
	keyEnd = "\xff" // UTF-8 never has this byte.
	tagLen = 4
)

// points holds the points seen so far, as keys, which take a fraction of the
// memory of the finished points.
type points struct {
	keys     keySet
	traits   []*trait
	fromZero tally // Records with alert 0.
	numbered bool  // Some record has an alert.

	// The previous record's point, which is often the next record's too.
	key, lastKey []byte
	last         int32
}

// point returns the index of the current record's point, and notes its traits.
func (r *reader) point() (int32, error) {
	ps := &r.b.points
	tag, err := r.tag()
	if err != nil {
		return 0, err
	}
	key := ps.key[:0]
	for _, i := range r.at[task : benchmark+1] {
		if i >= 0 {
			key = append(key, r.bare(r.cells[i])...)
		}
		key = append(key, keyEnd[0])
	}
	key = binary.BigEndian.AppendUint32(key, tag)
	ps.key = key
	if string(key) != string(ps.lastKey) {
		id, ok := ps.keys.find(key)
		if !ok {
			if id, err = r.newPoint(key); err != nil {
				return 0, err
			}
		}
		ps.last, ps.lastKey, ps.key = id, key, ps.lastKey
	}
	for i := range r.traits {
		if err := r.noteTrait(&r.traits[i], ps.last); err != nil {
			return 0, err
		}
	}
	return ps.last, nil
}

func (r *reader) newPoint(key []byte) (int32, error) {
	if err := r.checkName(task, r.bare(r.cells[r.at[task]])); err != nil {
		return 0, err
	}
	names, tag := key[:len(key)-tagLen], key[len(key)-tagLen:]
	if !norm.NFC.IsNormal(names) {
		key = nil
		for _, i := range r.at[task : benchmark+1] {
			if i >= 0 {
				key = append(key, r.text(r.cells[i])...)
			}
			key = append(key, keyEnd...)
		}
		key = append(key, tag...)
		if id, ok := r.b.points.keys.find(key); ok {
			return id, nil
		}
	}
	return r.b.points.keys.insert(key), nil
}

func (r *reader) tag() (tag uint32, err error) {
	if r.has(alert) {
		order, known, err := r.whole(alert)
		if err != nil {
			return 0, err
		}
		if known {
			r.b.points.numbered = true
			if tag = 2 * uint32(order+1); order == 0 {
				r.b.points.fromZero.add(r.place)
			}
		}
	}
	if r.has(source) {
		switch cell := r.cell(source); {
		case strings.EqualFold(cell, "natural"):
		case strings.EqualFold(cell, "injected"):
			tag++
		case !sheet.Missing(cell):
			return 0, r.fail(source, "%s is not a source of mismatches; use natural or injected%s", record.Quote(cell), orUnread(source))
		}
	}
	return tag, nil
}

// identity returns a point with the fields that its key holds.
func (ps *points) identity(id int32) outcome.Point {
	var p outcome.Point
	key, tag := splitKey(ps.keys.key(id))
	names := string(key)
	for _, name := range []*string{&p.Task, &p.Seed, &p.Agent, &p.Benchmark} {
		*name, names, _ = strings.Cut(names, keyEnd)
	}
	p.Injected, p.Alert = tag%2 == 1, int(tag/2)
	if p.Alert > 0 && ps.fromZero.n == 0 {
		p.Alert--
	}
	return p
}

func splitKey(key []byte) (names []byte, tag uint32) {
	n := len(key) - tagLen
	return key[:n:n], binary.BigEndian.Uint32(key[n:])
}

// finishPoints lists the points that have rows. Only now is it known whether
// alerts count from 0, and so which point a row without an alert belongs to.
func (b *Builder) finishPoints(t *outcome.Table) error {
	ps := &b.points
	firstAlert := uint32(2 * 2)
	if ps.fromZero.n > 0 {
		firstAlert = 2 * 1
		b.warn("%s: alerts count from 0 here, so 1 was added to every alert's order", b.where(ps.fromZero.first))
	}
	twin := make([]int32, ps.keys.len())
	for id := range twin {
		twin[id] = int32(id)
		if names, tag := splitKey(ps.keys.key(int32(id))); tag < 2 && ps.numbered {
			if other, ok := ps.keys.find(binary.BigEndian.AppendUint32(names, tag+firstAlert)); ok {
				twin[id] = other
				if err := b.mergeTraits(other, int32(id)); err != nil {
					return err
				}
			}
		}
	}
	kept := make([]int32, 0, len(twin))
	index := slices.Repeat([]int32{-1}, len(twin))
	for i := range b.rows {
		id := twin[b.rows[i].Point]
		if index[id] < 0 {
			index[id], kept = int32(len(kept)), append(kept, id)
		}
		b.rows[i].Point = index[id]
	}
	t.Points = make([]outcome.Point, len(kept))
	for i, id := range kept {
		t.Points[i] = ps.identity(id)
	}
	if err := b.checkShift(t.Points); err != nil {
		return err
	}
	b.finishTraits(t, kept)
	b.points = points{} // Free the keys before the cells are checked.
	return nil
}

// checkShift refuses alerts that count from 0 in only some strata. Raising the
// others' would turn their first alerts into second ones.
func (b *Builder) checkShift(points []outcome.Point) error {
	if b.points.fromZero.n == 0 {
		return nil
	}
	hasFirst := map[[2]string]bool{}
	for i := range points {
		if p := &points[i]; p.Alert == 1 {
			hasFirst[[2]string{p.Agent, p.Benchmark}] = true
		}
	}
	for i := range points {
		if p := points[i]; p.Alert > 1 && !hasFirst[[2]string{p.Agent, p.Benchmark}] {
			row := slices.IndexFunc(b.rows, func(r outcome.Row) bool { return int(r.Point) == i })
			p.Alert = 0 // The file has another number for it.
			return b.errorf(b.places.of(int32(row)), alert.String(),
				"alerts count from 0 at %s, but the agent and benchmark of %v have no alert 0, and so would have no first alert; count alerts from 1 in every row",
				b.where(b.points.fromZero.first), &p)
		}
	}
	return nil
}
