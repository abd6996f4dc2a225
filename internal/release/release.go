// Package release tells which forkgap is running.
package release

import (
	"cmp"
	"runtime/debug"
)

const (
	module  = "github.com/forkgap/forkgap"
	unknown = "(devel)"
)

// Version is this module's, also in another's program. For a build from a checkout,
// it names the commit.
func Version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return unknown
	}
	for _, m := range append(info.Deps, &info.Main) {
		if m.Path == module {
			return cmp.Or(cmp.Or(m.Replace, m).Version, unknown)
		}
	}
	return unknown
}
