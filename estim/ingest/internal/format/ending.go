package format

import (
	"strings"

	"github.com/forkgap/forkgap/estim/ingest/internal/record"
)

// A text table that was cut off within a row's last cell still has all its cells. Many
// whole files end without a line end too, so the cell is judged by those above it.

// A lastColumn remembers the values of a table's last column.
type lastColumn struct {
	earlier           map[string]bool
	shortest, longest int // Of the earlier values that are not empty.

	latest record.Ending
	stale  bool // There is no record yet, or a skipped line came after it.
}

func newLastColumn() *lastColumn { return &lastColumn{earlier: map[string]bool{}, stale: true} }

// note takes each record's last cell.
func (c *lastColumn) note(line, column int, cell string) {
	const mostValues, valueBytes = 4096, 64
	if before := record.Trim(c.latest.Cell); before != "" {
		if c.longest = max(c.longest, len(before)); c.shortest == 0 || len(before) < c.shortest {
			c.shortest = len(before)
		}
		if before = before[:min(len(before), valueBytes)]; len(c.earlier) < mostValues && !c.earlier[before] {
			c.earlier[strings.Clone(before)] = true
		}
	}
	c.latest, c.stale = record.Ending{At: record.Line(line), Column: column, Cell: cell}, false
}

// ending returns the last cell if it may be incomplete. end is the text's last byte.
func (c *lastColumn) ending(end byte) *record.Ending {
	if c.stale || end == '\n' || end == '"' {
		return nil
	}
	e := c.latest
	e.Cell = record.Trim(strings.TrimSuffix(e.Cell, "\ufffd")) // That is what half a character becomes.
	for value := range c.earlier {
		if len(value) > len(e.Cell) && strings.HasPrefix(value, e.Cell) && (e.Longer == "" || value < e.Longer) {
			e.Longer = value
		}
	}
	e.Shortest, e.Usual = len(e.Cell) < c.shortest, c.earlier[e.Cell] || e.Cell == "0"
	mayGoOn := len(e.Cell) < c.longest || c.longest > 1 && strings.ContainsAny(e.Cell, ".,")
	if e.Longer == "" && (c.earlier[e.Cell] || !mayGoOn) {
		return nil
	}
	return &e
}
