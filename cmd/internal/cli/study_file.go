package cli

import (
	"io"
	"os"
	"path/filepath"

	"github.com/forkgap/forkgap/envs/study"
)

// maxPlanBytes is far more than any study file needs.
const maxPlanBytes = 4 << 20

// readPlan reads a study file, and returns its folder too.
func readPlan(path string) (plan *study.Plan, origin string, err error) {
	if isFolder(path) {
		return nil, "", usageError("%s is a folder; name a study file, such as forkgap init writes", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, "", usageError("%v; forkgap init writes a study file", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxPlanBytes+1))
	if err != nil || len(data) > maxPlanBytes {
		return nil, "", usageError("%s cannot be read, or is too large to be a study file", path)
	}
	plan, err = study.ParsePlan(path, data)
	return plan, filepath.Dir(path), err
}

// readStudy reads the plan in a study's folder, or a study file whose folder --out names.
func (c *conductor) readStudy(path string) (plan *study.Plan, origin string, err error) {
	switch {
	case isFolder(path) && c.dir != "":
		return nil, "", usageError("a study goes on in its own folder; leave out --out")
	case isFolder(path):
		c.dir = path
		return study.ReadPlan(path)
	}
	if plan, origin, err = readPlan(path); err == nil && c.dir == "" && !c.dryRun {
		err = usageError("name the study's folder with --out")
	}
	return plan, origin, err
}
