package recovery

import (
	"slices"
	"strings"
	"unicode"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/recovery/internal/tree"
)

// sameScreen reports whether nothing changed but clocks and spinners. Pixels
// count only where there is no tree to go by.
func sameScreen(a, b *envs.Observation) (bool, error) {
	shared := len(a.Elements) > 0 && len(a.Elements) == len(b.Elements) && &a.Elements[0] == &b.Elements[0]
	if a.App != b.App || !shared && !slices.EqualFunc(a.Elements, b.Elements, sameElement) {
		return false, nil
	}
	if len(a.Elements) > 0 {
		return true, nil
	}
	changed, _, err := pixelChange(a, b)
	return changed < faintChange, err
}

func sameElement(a, b envs.Element) bool {
	if a.Role == envs.RoleClock || a.Role == envs.RoleProgress {
		return a.Role == b.Role
	}
	return a == b
}

// A view reads an element tree.
type view []envs.Element

func (v view) interactive(i int) bool { return v[i].Clickable || v[i].Role == envs.RoleInput }

func (v view) end(i int) int       { return tree.End(v, i) }
func (v view) name(i int) string   { return tree.Name(v, i) }
func (v view) top() (from, to int) { return tree.Top(v) }

// target returns the element that an action lands on, or -1.
func (v view) target(a envs.Action) int {
	switch {
	case a.Element != "":
		return slices.IndexFunc(v, func(e envs.Element) bool { return e.ID == a.Element })
	case !a.Aimed() && (a.Kind == envs.Type || a.Kind == envs.Enter):
		return slices.IndexFunc(v, func(e envs.Element) bool { return e.Focused })
	case !a.Aimed():
		return -1
	}
	from, to := v.top()
	for i := to - 1; i >= from; i-- {
		if v.interactive(i) && v[i].Bounds.Contains(a.At) {
			return i
		}
	}
	return -1
}

// intended is target, but takes a near miss to mean the nearest control.
func (v view) intended(a envs.Action, screenWidth int) int {
	best, nearest := v.target(a), screenWidth/10
	if best >= 0 || a.Element != "" || !a.Aimed() {
		return best
	}
	from, to := v.top()
	for i := from; i < to; i++ {
		if d := distance(v[i].Bounds, a.At); v.interactive(i) && d < nearest {
			best, nearest = i, d
		}
	}
	return best
}

// distance is how far p lies outside r, along both axes together.
func distance(r envs.Rect, p envs.Point) int {
	return max(r.Left-p.X, p.X-r.Right+1, 0) + max(r.Top-p.Y, p.Y-r.Bottom+1, 0)
}

// busy reports whether a spinner shows.
func (v view) busy() bool {
	for i := range v {
		if v[i].Role == envs.RoleProgress {
			return true
		}
	}
	return false
}

// shows reports whether some element holds a text, in any case.
func (v view) shows(text string) bool {
	holds := func(contains func(s string) bool) bool {
		return slices.ContainsFunc(v, func(e envs.Element) bool { return contains(e.Text) || contains(e.Label) || contains(e.Value) })
	}
	if holds(func(s string) bool { return strings.Contains(s, text) }) {
		return true
	}
	lower := strings.ToLower(text)
	return holds(func(s string) bool { return strings.Contains(strings.ToLower(s), lower) })
}

// words splits a text into lower-case words. Each Chinese character is one.
func words(text string) []string {
	var spaced strings.Builder
	for _, r := range strings.ToLower(text) {
		switch {
		case unicode.Is(unicode.Han, r):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.IsLetter(r) || unicode.IsNumber(r):
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}
	return strings.Fields(spaced.String())
}

// A vocabulary is a list of phrases, each as its words.
type vocabulary [][]string

func newVocabulary(phrases ...string) vocabulary {
	v := make(vocabulary, len(phrases))
	for i, phrase := range phrases {
		v[i] = words(phrase)
	}
	return v
}

// find returns the first phrase that a text holds as whole words, or -1.
func (v vocabulary) find(text string) int {
	have := words(text)
	return slices.IndexFunc(v, func(phrase []string) bool {
		for at := 0; at+len(phrase) <= len(have); at++ {
			if slices.Equal(have[at:at+len(phrase)], phrase) {
				return true
			}
		}
		return false
	})
}
