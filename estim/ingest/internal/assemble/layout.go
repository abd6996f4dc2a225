package assemble

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/forkgap/forkgap/estim/ingest/internal/record"
)

// A layout says what each column of one file is for.
type layout struct {
	set      *record.Set
	at       []int // Each field's column, or -1.
	features []featureColumn
	wide     bool
	actions  []int  // In a wide table, the columns that --wide names.
	taken    []bool // The columns that have a use.
}

type featureColumn struct {
	name string
	at   int
}

func (l *layout) has(f field) bool  { return l.at[f] >= 0 }
func (l *layout) name(i int) string { return columnName(l.set.Header, i) }

func (l *layout) errorf(format string, args ...any) error {
	return record.Errorf("%s: %s", l.set.HeaderAt.In(l.set.Name), fmt.Sprintf(format, args...))
}

// spare lists the columns without a use, apart from those of row numbers.
func (l *layout) spare() []int {
	var spare []int
	for i, name := range l.set.Header {
		if name = record.Trim(name); !l.taken[i] && !indexName.MatchString(name) && (name != "" || l.wide && i > 0) {
			spare = append(spare, i)
		}
	}
	return spare
}

// layout matches a file's columns: first those that the user named, and then
// the rest by their standard names. The parts of joined columns have their use.
func (s *schema) layout(set *record.Set, parts []int) (*layout, error) {
	l := &layout{set: set, at: slices.Repeat([]int{-1}, len(fieldNames)), taken: make([]bool, len(set.Header))}
	for _, i := range parts {
		l.taken[i] = true
	}
	for _, step := range []func(*layout) error{s.takeNamed, s.takeStandard, s.takeFeatures, s.chooseForm} {
		if err := step(l); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (s *schema) takeNamed(l *layout) error {
	column := map[string]int{}
	for _, name := range s.given() {
		switch found := match(l.set.Header, name); len(found) {
		case 0:
		case 1:
			column[name], s.found[name], l.taken[found[0]] = found[0], true, true
		default:
			return l.errorf("columns %d and %d are both named %q; rename or delete one", found[0]+1, found[1]+1, name)
		}
	}
	for f, name := range s.renamed {
		if i, ok := column[name]; ok && !s.ignores(f) {
			l.at[f] = i
		}
	}
	for _, ours := range slices.Sorted(maps.Keys(s.features)) {
		if i, ok := column[s.features[ours]]; ok && !s.episodes {
			l.features = append(l.features, featureColumn{ours, i})
		}
	}
	for _, name := range s.wide {
		if i, ok := column[name]; ok {
			if slices.Contains(l.actions, i) {
				return l.errorf("--wide names column %s twice; name it once", record.Quote(l.name(i)))
			}
			l.actions = append(l.actions, i)
		}
	}
	return nil
}

func (s *schema) takeStandard(l *layout) error {
	named := slices.Clone(l.at)
	for i, name := range l.set.Header {
		f, ok := fieldByName[record.Fold(name)]
		if theirs, renamed := s.renamed[f]; !ok || l.taken[i] || named[f] >= 0 || renamed && theirs == "" || s.ignores(f) {
			continue
		}
		switch {
		case !l.has(f):
			l.at[f], l.taken[i] = i, true
		case l.name(l.at[f]) == l.name(i):
			return l.errorf("columns %d and %d are both named %s; rename or delete one", l.at[f]+1, i+1, record.Quote(l.name(i)))
		default:
			return l.errorf("columns %s and %s could each be the %s; choose one, as in --column %[3]s=%[4]s",
				record.Quote(l.name(l.at[f])), record.Quote(l.name(i)), f, l.name(i))
		}
	}
	return nil
}

func (s *schema) takeFeatures(l *layout) error {
	named, seen := len(l.features), map[string]int{}
	for i := range l.set.Header {
		name := featureName(l.name(i))
		if theirs, renamed := s.features[name]; name == "" || l.taken[i] || s.episodes || renamed && theirs == "" ||
			slices.ContainsFunc(l.features[:named], func(c featureColumn) bool { return c.name == name }) {
			continue
		}
		if l.has(version) && strings.HasPrefix(l.name(i), "x_") {
			name = l.name(i)
		}
		if j, twice := seen[name]; twice {
			return l.errorf("columns %d and %d are both named %s; rename or delete one", j+1, i+1, record.Quote(name))
		}
		seen[name], l.taken[i], l.features = i, true, append(l.features, featureColumn{name, i})
	}
	return nil
}

// chooseForm decides between long and wide, and checks that the form has the
// columns that it needs.
func (s *schema) chooseForm(l *layout) error {
	l.wide = len(l.actions) > 0 || !l.has(action) && !l.has(success)
	needed := []field{task, action, success}
	if l.wide {
		needed = needed[:1]
	}
	for _, f := range needed {
		if !l.has(f) {
			return s.lacks(l, f)
		}
	}
	if !l.wide {
		return nil
	}
	if len(l.actions) == 0 && len(s.wide) > 0 {
		return l.errorf("none of the columns that --wide names is among %s; check the names", l.names())
	}
	for _, f := range []field{action, success} {
		if len(l.actions) == 0 && s.renamed[f] != "" {
			return s.lacks(l, f)
		}
	}
	for f := range field(len(fieldNames)) { // What describes one rollout has no action to belong to.
		switch {
		case !l.has(f):
		case f == sideEffect || f == feasible || f == failure:
			return l.errorf("column %s: in a wide table it does not say which action it is about; use a row for each rollout, or leave it unread with --column %s=",
				record.Quote(l.name(l.at[f])), f)
		case f == action || f == success || f == role || f >= firstMeasure:
			l.taken[l.at[f]], l.at[f] = slices.Contains(l.actions, l.at[f]), -1
		}
	}
	return nil
}

func (s *schema) lacks(l *layout, f field) error {
	if theirs := s.renamed[f]; theirs != "" {
		return l.errorf("there is no column %q among %s; check the name in --column %s=%[1]s", theirs, l.names(), f)
	}
	return l.errorf("there is no %s column among %s; say which it is with --column %[1]s=%[3]s", f, l.names(), l.suggest(f))
}

func (l *layout) names() string {
	names := make([]string, len(l.set.Header))
	for i := range names {
		names[i] = l.name(i)
	}
	return record.List(names)
}

// lookalikes holds, folded, what other tools call the required columns. They
// are suggested and never assumed, since each also has other meanings.
var lookalikes = map[field][]string{
	task:    {"taskid", "taskname", "template", "instanceid", "problem", "problemid", "sampleid", "questionid", "id"},
	action:  {"policy", "recovery", "method", "strategy", "condition", "variant", "treatment", "system", "model", "agent"},
	success: {"reward", "cumreward", "score", "passed", "pass", "solved", "resolved", "correct", "issuccess", "outcome", "result", "accuracy"},
}

// suggest returns the name of a column that may hold the field, or "NAME".
func (l *layout) suggest(f field) string {
	for _, name := range lookalikes[f] {
		if found := match(l.set.Header, name); len(found) > 0 {
			return l.name(found[0])
		}
	}
	return "NAME"
}
