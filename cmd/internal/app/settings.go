package app

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/forkgap/forkgap/envs/study"
)

func decodeBoth(part study.Part, settings, connection any) error {
	if err := part.Decode(settings); err != nil {
		return err
	}
	return part.DecodeConnection(connection)
}

// program returns what to run for a name in the study file. A bare name is left
// for PATH.
func (a *assembly) program(name string) string {
	if !strings.ContainsAny(name, `/\`) {
		return name
	}
	if path, err := filepath.Abs(a.path(name)); err == nil {
		return path
	}
	return name
}

// variables returns an environment as NAME=value pairs.
func variables(env map[string]string) (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		pairs = append(pairs, name+"="+env[name])
	}
	return pairs
}
