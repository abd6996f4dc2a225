package assemble

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/forkgap/forkgap/estim/ingest/internal/native"
	"github.com/forkgap/forkgap/estim/ingest/internal/record"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/sheet"
)

// A field is a standard column.
type field int

const (
	task field = iota
	seed
	agent
	benchmark
	alert
	source
	action
	role
	replicate
	success
	sideEffect
	feasible
	failure
	stage
	app
	family
	actionType
	depth
	confirmed
	pilot
	deepenP
	version
	firstMeasure // The measures follow, in the order of outcome.Measures.
)

var fieldNames = func() []string {
	names := []string{
		task: "task", seed: "seed", agent: "agent", benchmark: "benchmark", alert: "alert", source: "source",
		action: "action", role: "role", replicate: "replicate", success: "success", sideEffect: "side_effect",
		feasible: "feasible", failure: "error", stage: "stage", app: "app", family: "family",
		actionType: "action_type", depth: "depth", confirmed: "confirmed", pilot: "pilot", deepenP: "deepen_p",
		version: sheet.VersionColumn,
	}
	for _, m := range outcome.Measures() {
		names = append(names, string(m))
	}
	return names
}()

// fieldByName is keyed by folded names. It has no plural, such as "seeds" or
// "errors", that could be a count of something else.
var fieldByName = func() map[string]field {
	byName := map[string]field{"macro": action, "arm": action, "sideeffects": sideEffect}
	for f, name := range fieldNames {
		byName[record.Fold(name)] = field(f)
	}
	return byName
}()

func (f field) String() string { return fieldNames[f] }

// featureName returns the standard spelling of an x_* column's name, or "" for
// any other name.
func featureName(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == ' ' || r == '\u00a0' })
	name = strings.Join(words, "_")
	if len(name) > 2 && (name[:2] == "x_" || name[:2] == "x-") {
		return "x_" + name[2:]
	}
	return ""
}

// indexName matches the names that pandas and R give to a column of row numbers.
var indexName = regexp.MustCompile(`^(Unnamed: \d+(\.\d+)?|index|level_\d+|__index_level_\d+__|X(\.\d+)?|\.\.\.\d+|_row|row\.names)$`)

// A schema holds the user's names for columns, and which of them files had.
type schema struct {
	episodes bool
	renamed  map[field]string  // An empty name leaves the field unread.
	features map[string]string // Like renamed, by the feature's name.
	wide     []string
	found    map[string]bool // By the user's name.
}

func newSchema(opt Options) (*schema, error) {
	s := &schema{episodes: opt.Episodes, renamed: map[field]string{}, features: map[string]string{}, found: map[string]bool{}}
	for _, ours := range slices.Sorted(maps.Keys(opt.Columns)) {
		theirs := record.Trim(opt.Columns[ours])
		f, known := fieldByName[record.Fold(ours)]
		_, twice := s.renamed[f]
		switch {
		case featureName(ours) != "":
			s.features[featureName(ours)] = theirs
		case !known:
			return nil, record.Errorf("--column %s=%s: there is no standard column %q; put the standard name first, one of %s or x_NAME",
				ours, theirs, ours, strings.Join(slices.Delete(slices.Clone(fieldNames), int(version), int(version)+1), ", "))
		case twice:
			return nil, record.Errorf("--column names the %s column twice; name it once", f)
		case theirs == "" && f == task:
			return nil, record.Errorf("--column %s= leaves no task column; name the one that holds the task", ours)
		default:
			s.renamed[f] = theirs
		}
	}
	for _, name := range opt.Wide {
		if name = record.Trim(name); name == "" || slices.Contains(s.wide, name) {
			return nil, record.Errorf("--wide has an empty or repeated name, %q; list each action's column once", name)
		}
		s.wide = append(s.wide, name)
	}
	return s, nil
}

// ignores reports whether the table is of episodes, and the field is about forks.
func (s *schema) ignores(f field) bool {
	return s.episodes && slices.Contains([]field{role, stage, deepenP, depth, actionType, confirmed}, f)
}

// HasTask implements [record.Schema].
func (s *schema) HasTask(names []string) bool {
	spellings := append(partsOf(s.renamed[task]), task.String(), s.renamed[task])
	return slices.ContainsFunc(spellings, func(name string) bool { return len(match(names, name)) > 0 }) || slices.Contains(names, native.AgentLabTask)
}

// Reads implements [record.Schema].
func (s *schema) Reads(name string) bool {
	_, standard := fieldByName[record.Fold(name)]
	return standard || len(match(s.Named(), name)) > 0
}

// Named implements [record.Schema].
func (s *schema) Named() []string {
	names := s.given()
	for _, name := range s.given() {
		names = append(names, partsOf(name)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// given lists the names as the user gave them, where one may join several columns.
func (s *schema) given() []string {
	names := slices.Concat(slices.Collect(maps.Values(s.renamed)), slices.Collect(maps.Values(s.features)), s.wide)
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// match returns the columns that have a name, exactly if any has and otherwise
// apart from case and spacing.
func match(header []string, name string) []int {
	var exact, loose []int
	folded := record.Fold(name)
	for i := range header {
		switch have := columnName(header, i); {
		case have == name:
			exact = append(exact, i)
		case folded != "" && record.Fold(have) == folded:
			loose = append(loose, i)
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return loose
}

// columnName calls a column without a name by its number.
func columnName(header []string, i int) string {
	if name := record.Trim(header[i]); name != "" {
		return name
	}
	return fmt.Sprintf("column%d", i+1)
}
