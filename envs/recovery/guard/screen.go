package guard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/recovery/internal/tree"
)

// A view reads an element tree.
type view []envs.Element

func (v view) control(i int) bool { return v[i].Clickable || v[i].Role == envs.RoleInput }

func (v view) has(role envs.Role) bool {
	return slices.ContainsFunc(v, func(e envs.Element) bool { return e.Role == role })
}

func (v view) end(i int) int       { return tree.End(v, i) }
func (v view) name(i int) string   { return tree.Name(v, i) }
func (v view) top() (from, to int) { return tree.Top(v) }

// named lists the controls with a name that take input.
func (v view) named(name string) (found []int) {
	from, to := v.top()
	for i := from; i < to && name != ""; i++ {
		if v.control(i) && v.name(i) == name {
			found = append(found, i)
		}
	}
	return found
}

// target returns the element that an action lands on, or -1.
func (v view) target(a envs.Action) int {
	switch {
	case a.Element != "":
		return slices.IndexFunc(v, func(e envs.Element) bool { return e.ID == a.Element })
	case !a.Aimed() && (a.Kind == envs.Type || a.Kind == envs.Enter):
		return slices.IndexFunc(v, func(e envs.Element) bool { return e.Focused })
	}
	from, to := v.top()
	for i := to - 1; i >= from && a.Aimed(); i-- {
		if v.control(i) && v[i].Bounds.Contains(a.At) {
			return i
		}
	}
	return -1
}

// shows reports whether some element holds a text, in any case.
func (v view) shows(text string) bool {
	return slices.ContainsFunc(v, func(e envs.Element) bool {
		return strings.Contains(strings.ToLower(e.Text+"\n"+e.Label+"\n"+e.Value), strings.ToLower(text))
	})
}

// pointed reports whether an action is one that needs a control at its aim.
func pointed(a envs.Action) bool {
	return a.Aimed() && (a.Kind == envs.Tap || a.Kind == envs.LongPress || a.Kind == envs.Type)
}

// describe returns the step that an agent's decision would be on a screen.
func describe(d envs.Decision, screen *envs.Observation) step {
	a, v := d.Action, view(screen.Elements)
	s := step{Action: a, Phrase: string(a.Kind), Mode: deadLink, Judged: pointed(a) || a.Kind == envs.Type || a.Kind == envs.Enter}
	cell := func(p envs.Point) string {
		return fmt.Sprint(p.X*grid/max(screen.Width, 1), ",", p.Y*grid/max(screen.Height, 1))
	}
	i, where := v.target(a), a.Element+"@"+cell(a.At)
	from, to := v.top()
	s.InDialog = v.has(envs.RoleDialog) && (from <= i && i < to || len(v.named(a.Target)) > 0)
	if i >= 0 {
		s.Name = v.name(i)
		where = fmt.Sprint(v[i].Role, v[i].Bounds.Top, v[i].Bounds.Bottom, v[:i].inRow(&v[i]))
	}
	s.Key = strings.Join([]string{string(a.Kind), where, cell(a.To), a.Text}, "|")

	twins := v.named(s.Name)
	s.Twin = len(twins) > 1 && slices.Contains(twins, i) && a.Kind == envs.Tap
	switch {
	case s.Twin:
		s.Phrase += fmt.Sprintf(" on %s (%d of %d)", quote(s.Name), slices.Index(twins, i)+1, len(twins))
	case s.Name != "":
		s.Phrase += " on " + quote(s.Name)
	case a.Target != "":
		s.Phrase += " on " + quote(a.Target)
	case a.Element == "" && a.Aimed():
		s.Phrase += fmt.Sprintf(" at (%d, %d)", a.At.X, a.At.Y)
	}
	switch {
	case v.has(envs.RoleDialog) && !s.InDialog && pointed(a):
		s.Mode = overlay
	case i < 0 && len(v) > 0 && pointed(a):
		s.Mode = elementGone
	case i >= 0 && v[i].Disabled:
		s.Mode = tooEarly
	case s.Twin && v[i].Role != envs.RoleLink:
		s.Mode = lookAlike
	}
	if d.Expect != nil {
		s.Shows = slices.Clone(d.Expect.Shows)
	}
	settled := i >= 0 && v[i].Role == envs.RoleInput && (a.Kind == envs.Tap || a.Kind == envs.Type && a.Clear && v[i].Value == a.Text)
	if settled || d.Expect != nil && d.Expect.MayStay {
		s.Judged = false
	}
	return s
}

// inRow counts the elements that are like e in role and height on the screen.
func (v view) inRow(e *envs.Element) (count int) {
	for i := range v {
		if v[i].Role == e.Role && v[i].Bounds.Top == e.Bounds.Top && v[i].Bounds.Bottom == e.Bounds.Bottom {
			count++
		}
	}
	return count
}
