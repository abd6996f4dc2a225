package study

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
)

// connections is the file that lets a folder be taken up without its study file.
// It lies beside the bank, so that sharing a bank tells nothing of a machine.
type connections struct {
	Format int                       `json:"forkgap_format" yaml:"forkgap_format"`
	Parts  map[string]map[string]any `json:"parts" yaml:"parts"`
}

func (p *Plan) writeConnections(ctx context.Context, dir string, warn func(string)) error {
	c, path := connections{connectionsFormat, map[string]map[string]any{}}, filepath.Join(dir, connectionsFile)
	for key, part := range p.parts() {
		if len(part.Connection) > 0 {
			c.Parts[key] = part.Connection
		}
	}
	if _, err := os.Lstat(path); len(c.Parts) == 0 && err != nil {
		return nil
	}
	if _, err := json.Marshal(c); err != nil {
		return inputError("a connection cannot be stored (%v); quote its keys", err)
	}
	kept := lastConnections(dir)
	if reflect.DeepEqual(kept, c) {
		return nil // It may be the user's edit, which this run follows.
	}
	for _, key := range slices.Sorted(maps.Keys(kept.Parts)) {
		if names := changedVariables(kept.Parts[key], c.Parts[key]); names != nil {
			warn(fmt.Sprintf("Since the last run, %s.connection.env has changed in %s. If that changes what the program does, stop now and undo it, since new rollouts would not compare with the old.", key, list(names)))
		}
	}
	return writeOwn(ctx, dir, connectionsFile, c)
}

// lastConnections returns those of a folder's last run. A file that is absent or damaged has
// none, since a study file can stand in for it.
func lastConnections(dir string) (kept connections) {
	if data, _ := os.ReadFile(filepath.Join(dir, connectionsFile)); yaml.Unmarshal(data, &kept) != nil {
		return connections{}
	}
	return kept
}

// changedVariables names those in which two connections differ.
func changedVariables(old, now map[string]any) (names []string) {
	before, _ := old["env"].(map[string]any)
	after, _ := now["env"].(map[string]any)
	for _, name := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		if fmt.Sprint(before[name]) != fmt.Sprint(after[name]) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// readConnections gives a registered plan the connections and the budget of its last run.
func (p *Plan) readConnections(dir string) error {
	spending, err := ReadSpending(dir)
	if err != nil {
		return err
	}
	p.Budget = spending.Budget
	var c connections
	err = readStored(filepath.Join(dir, connectionsFile), connectionsFormat, "give the study file in place of the folder", func(data []byte) bool {
		return yaml.Unmarshal(data, &c) == nil // Unlike a JSON reader, it keeps whole numbers whole.
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for key, part := range p.parts() {
		part.Connection = c.Parts[key]
	}
	return nil
}
