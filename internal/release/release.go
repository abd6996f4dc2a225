// Package release tells which forkgap is running.
package release

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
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

// Exact tells programs apart that may behave differently. Where the version names no
// commit, or one with edits, it adds a digest of the program.
func Exact() (string, error) {
	version := Version()
	if version != unknown && !strings.HasSuffix(version, "+dirty") {
		return version, nil
	}
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer program.Close()
	h := sha256.New()
	_, err = io.Copy(h, program)
	return fmt.Sprintf("%s, build %.6x", version, h.Sum(nil)), err
}
