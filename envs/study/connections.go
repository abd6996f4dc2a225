package study

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"

	"go.yaml.in/yaml/v3"
)

// connections is the file that lets a folder be taken up without its study file.
// It lies beside the bank, so that sharing a bank tells nothing of a machine.
type connections struct {
	Format int                       `json:"forkgap_format" yaml:"forkgap_format"`
	Parts  map[string]map[string]any `json:"parts" yaml:"parts"`
}

func (p *Plan) writeConnections(ctx context.Context, dir string) error {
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
	var kept connections
	if data, _ := os.ReadFile(path); yaml.Unmarshal(data, &kept) == nil && reflect.DeepEqual(kept, c) {
		return nil // It may be the user's edit, which this run follows.
	}
	return writeOwn(ctx, dir, connectionsFile, c)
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
