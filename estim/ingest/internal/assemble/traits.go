package assemble

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/forkgap/forkgap/estim/ingest/internal/record"
	"github.com/forkgap/forkgap/estim/outcome"
)

// feature stands in for the field of an x_* column.
const feature field = -1

// A trait is a column that describes a point, so that all the point's rows must
// agree on it or be empty.
type trait struct {
	name    string
	field   field
	values  dictionary // In their standard spelling.
	given   []given    // By point. It may be shorter than the list of points.
	varying string     // For a feature, the first disagreement.
}

// given is one more than the index of a point's value, and where it was found.
type given struct {
	value int32
	at    place
}

// A traitColumn is a trait in one file.
type traitColumn struct {
	*trait
	at  int
	ids memo // Of given values, by cell.
}

func (ps *points) traitsOf(l *layout) []traitColumn {
	var columns []traitColumn
	known := make(map[string]*trait, len(ps.traits))
	for _, t := range ps.traits {
		known[t.name] = t
	}
	add := func(name string, f field, at int) {
		t := known[name]
		if t == nil {
			t = &trait{name: name, field: f}
			ps.traits = append(ps.traits, t)
		}
		columns = append(columns, traitColumn{trait: t, at: at})
	}
	for f := app; f <= deepenP; f++ {
		if l.has(f) {
			add(f.String(), f, l.at[f])
		}
	}
	for _, c := range l.features {
		add(c.name, feature, c.at)
	}
	return columns
}

func (t *trait) of(point int32) given {
	if int(point) < len(t.given) {
		return t.given[point]
	}
	return given{}
}

func (r *reader) noteTrait(c *traitColumn, point int32) error {
	cell := r.cells[c.at]
	if cell == "" || c.varying != "" {
		return nil
	}
	had := c.of(point).value
	if had > 0 && c.values.names[had-1] == cell && cell[0] != '\'' {
		return nil
	}
	value, ok := c.ids[cell]
	if !ok {
		text, err := r.traitText(c.field, cell)
		if err != nil {
			return err
		}
		if text != "" {
			value = c.values.add(text) + 1
		}
		if text != cell {
			c.ids.put(cell, value)
		}
	}
	if value == had {
		return nil
	}
	return r.b.setTrait(c.trait, point, given{value, r.place}, r.name(c.at))
}

// traitText returns the standard spelling of a cell, which is empty if missing.
func (r *reader) traitText(f field, cell string) (string, error) {
	switch f {
	case confirmed, pilot:
		flag, known, err := r.flag(f)
		switch {
		case !known:
			return "", err
		case flag:
			return "1", nil
		}
		return "0", nil
	case depth:
		n, known, err := r.whole(f)
		if !known {
			return "", err
		}
		return strconv.Itoa(n), nil
	case deepenP:
		switch p, state := r.numbers.score(r.cell(f)); state {
		case valid:
			return strconv.FormatFloat(p, 'f', -1, 64), nil
		case missing:
			return "", nil
		}
		return "", r.fail(f, "%s is not a probability; give a number from 0 to 1", record.Quote(r.cell(f)))
	}
	text := r.optionalText(cell)
	if f != feature || text == "" {
		return text, nil
	} else if r.escaped {
		return r.exact(cell), nil
	}
	// A feature stays text, but a number or a flag must not depend on what saved it.
	if n, ok := parsePlain(text); ok && (n.mark == '.' || n.mark == ',' && (!n.doubtful || r.set.Separator == ';')) {
		text = strings.Replace(text, ",", ".", 1)
		if n.value == 0 {
			return "0", nil
		}
		return strings.TrimSuffix(text, ".0"), nil
	}
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return strings.ToLower(text), nil
	}
	return text, nil
}

func (b *Builder) setTrait(t *trait, point int32, g given, column string) error {
	had := t.of(point)
	switch {
	case g.value == 0 || g.value == had.value:
	case had.value == 0:
		if n := int(point) + 1; n > len(t.given) {
			t.given = reserve(t.given, n-len(t.given))[:n]
		}
		t.given[point] = g
	default:
		p := b.points.identity(point)
		clash := fmt.Sprintf("%v has %s here and %s at %s",
			&p, record.Quote(t.values.names[g.value-1]), record.Quote(t.values.names[had.value-1]), b.where(had.at))
		if t.field != feature {
			return b.errorf(g.at, column, "%s; the column describes the point, so give its rows one value%s", clash, orUnread(t.field))
		}
		t.varying, t.given = b.errorf(g.at, column, "%s; a feature must be known before the action is chosen, so the column was dropped", clash).Error(), nil
	}
	return nil
}

func (b *Builder) mergeTraits(into, from int32) error {
	for _, t := range b.points.traits {
		if err := b.setTrait(t, into, t.of(from), t.name); err != nil {
			return err
		}
	}
	return nil
}

// finishTraits describes the table's points, whose old indices are in kept.
func (b *Builder) finishTraits(table *outcome.Table, kept []int32) {
	var features []*trait
	for _, t := range b.points.traits {
		switch {
		case t.varying != "":
			b.warn("%s", t.varying)
		case t.field != feature:
			for i, id := range kept {
				if value := t.of(id).value; value > 0 {
					describe(&table.Points[i], t.field, t.values.names[value-1])
				}
			}
		case slices.ContainsFunc(kept, func(id int32) bool { return t.of(id).value > 0 }):
			features, table.Features = append(features, t), append(table.Features, t.name)
		}
	}
	if len(features) == 0 {
		return
	}
	free := make([]string, len(kept)*len(features))
	for i, id := range kept {
		table.Points[i].Features, free = free[:len(features):len(features)], free[len(features):]
		for j, t := range features {
			if value := t.of(id).value; value > 0 {
				table.Points[i].Features[j] = t.values.names[value-1]
			}
		}
	}
}

// describe sets a field from its standard spelling, which always parses.
func describe(p *outcome.Point, f field, text string) {
	switch f {
	case app:
		p.App = text
	case family:
		p.Family = text
	case actionType:
		p.ActionType = text
	case depth:
		p.Depth, _ = strconv.Atoi(text)
		p.HasDepth = true
	case confirmed:
		if p.Confirmed = outcome.No; text == "1" {
			p.Confirmed = outcome.Yes
		}
	case pilot:
		p.Pilot = text == "1"
	case deepenP:
		p.DeepenP, _ = strconv.ParseFloat(text, 64)
	}
}
