// Package tree walks a screen's elements, which are listed depth first.
package tree

import "github.com/forkgap/forkgap/envs"

// End returns the index after the last descendant of element i.
func End(v []envs.Element, i int) int {
	end := i + 1
	for end < len(v) && v[end].Depth > v[i].Depth {
		end++
	}
	return end
}

// Name returns an element's own name, or else that of its first named descendant.
func Name(v []envs.Element, i int) string {
	for j, end := i, End(v, i); j < end; j++ {
		if name := v[j].Name(); name != "" {
			return name
		}
	}
	return ""
}

// Top returns the range of the elements that take input: the top dialog's, or all.
func Top(v []envs.Element) (from, to int) {
	for i := len(v) - 1; i >= 0; i-- {
		if v[i].Role == envs.RoleDialog {
			return i, End(v, i)
		}
	}
	return 0, len(v)
}
