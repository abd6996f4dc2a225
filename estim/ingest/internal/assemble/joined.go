package assemble

import (
	"slices"
	"strings"

	"github.com/forkgap/forkgap/estim/ingest/internal/record"
)

// joiner joins the names of columns in --column action=model+prompt, and their values.
const joiner = "+"

// partsOf returns the columns that a name joins, or nil.
func partsOf(name string) []string {
	parts := strings.Split(name, joiner)
	for i := range parts {
		parts[i] = record.Trim(parts[i])
	}
	if len(parts) < 2 || slices.Contains(parts, "") {
		return nil
	}
	return parts
}

// withJoined returns the set with a column for each name of the user's that joins some
// of its columns, and lists those columns. A column that has the whole name comes first.
func (s *schema) withJoined(set *record.Set) (wider *record.Set, used []int) {
	header, width := slices.Clone(set.Header), len(set.Header)
	var joins [][]int
	for _, name := range s.given() {
		var columns []int
		for _, part := range partsOf(name) {
			if found := match(set.Header, part); len(found) == 1 {
				columns = append(columns, found[0])
			}
		}
		if len(columns) > 0 && len(columns) == len(partsOf(name)) && !slices.Contains(set.Header, name) {
			header, joins, used = append(header, name), append(joins, columns), append(used, columns...)
		}
	}
	if joins == nil {
		return set, nil
	}
	wider = new(*set)
	wider.Header = header
	wider.Scan = func(wanted []bool, emit record.Emit) error {
		row := make([]string, len(header))
		return set.Scan(wanted[:width], func(at record.Pos, cells []string) error {
			copy(row, cells)
			for i, columns := range joins {
				row[width+i] = joinCells(cells, columns)
			}
			return emit(at, row)
		})
	}
	return wider, used
}

// joinCells is empty if all the cells are.
func joinCells(cells []string, columns []int) string {
	values := make([]string, len(columns))
	for i, c := range columns {
		values[i] = record.Trim(cells[c])
	}
	if slices.Max(values) == "" {
		return ""
	}
	return strings.Join(values, joiner)
}
