package assemble

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/forkgap/forkgap/estim/ingest/internal/record"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/phrase"
)

// rounded matches what a spreadsheet leaves of a long integer.
var rounded = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+(1[1-9]|[2-9]\d)$`)

// A nameCheck points out names that were probably meant to be the same, or to
// differ. They stay as they are, since only the user can tell.
type nameCheck struct{ warnings []string }

func (nc *nameCheck) warn(format string, args ...any) {
	nc.warnings = append(nc.warnings, fmt.Sprintf(format, args...))
}

// doubtLabels returns the warnings about the names of actions and replicates.
func doubtLabels(t *outcome.Table) []string {
	var nc nameCheck
	nc.column(action, len(t.Actions), func(i int) string { return t.Actions[i].Name })
	if t.Paired {
		nc.column(replicate, len(t.Replicates), func(i int) string { return t.Replicates[i] })
	}
	return nc.warnings
}

// doubtPointNames returns the warnings about the names that points have.
func doubtPointNames(points []outcome.Point) []string {
	var nc nameCheck
	for _, c := range []struct {
		field field
		name  func(int) string
	}{
		{task, func(i int) string { return points[i].Task }},
		{seed, func(i int) string { return points[i].Seed }},
		{agent, func(i int) string { return points[i].Agent }},
		{benchmark, func(i int) string { return points[i].Benchmark }},
		{app, func(i int) string { return points[i].App }},
		{family, func(i int) string { return points[i].Family }},
		{actionType, func(i int) string { return points[i].ActionType }},
	} {
		empty := nc.column(c.field, len(points), c.name)
		if c.field <= benchmark && 0 < empty && empty < len(points) {
			nc.warn("%s is empty at %d of %d points, which count as having a %[1]s of their own; fill it in if they do not", c.field, empty, len(points))
		}
	}
	return nc.warnings
}

// column checks one column's n names, and returns how many are empty.
func (nc *nameCheck) column(f field, n int, nameAt func(int) string) (empty int) {
	var seen keySet
	var key []byte
	var example [2]string
	first, twins, sawRounded := map[string]string{}, 0, false
	for i := range n {
		name := nameAt(i)
		if name == "" {
			empty++
			continue
		}
		key = append(key[:0], name...)
		if _, ok := seen.find(key); ok {
			continue
		}
		seen.insert(key)
		if !sawRounded && strings.Contains(name, "+") && rounded.MatchString(name) {
			sawRounded = true
			nc.warn("%s %s looks like a long number that a spreadsheet rounded, which can merge different names; store the column as text", f, record.Quote(name))
		}
		like := likeness(name)
		if other, ok := first[like]; !ok {
			first[like] = name
		} else if twins++; twins == 1 {
			example = [2]string{other, name}
		}
	}
	if twins > 0 {
		nc.warn("%s names %s and %s differ only by case, spacing or the like, and were kept apart (%s); spell them alike if they are the same",
			f, record.Quote(example[0]), record.Quote(example[1]), phrase.Count(twins, "such pair"))
	}
	return empty
}

// likeness is equal for names that a person would take for the same.
func likeness(name string) string {
	if digits, ok := strings.CutSuffix(name, ".0"); ok && strings.Trim(digits, "-0123456789") == "" {
		return digits
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsControl(r) || r == '\u200b' {
			return -1
		}
		return unicode.ToLower(r)
	}, strings.TrimRight(norm.NFKC.String(name), ".,;。"))
}
