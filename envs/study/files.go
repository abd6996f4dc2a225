package study

import (
	"encoding/json"
	"os"
)

// The files of a study's folder, beside the bank.
const (
	outcomesFile = "outcomes.csv"
	gatesFile    = "gates.json"
	pilotFile    = "pilot.json"
	planFile     = "study.lock.yaml"

	connectionsFile = "connections.json"
	episodesFile    = "episodes.csv"
	deploymentFile  = "deployment.json"
)

// The version that each file, or other result, is written in.
const (
	planFormat        = 1
	gatesFormat       = 1
	pilotFormat       = 1
	connectionsFormat = 1
	deploymentFormat  = 1
	archiveFormat     = 1

	budgetFormat   = 1
	checkupFormat  = 1
	exportedFormat = 1
)

// checkFormat refuses what a later forkgap wrote.
func checkFormat(name string, version, latest int) error {
	if version > latest {
		return inputError("%s has format %d, and this forkgap reads up to %d; upgrade it", name, version, latest)
	}
	return nil
}

// readStored reads a JSON file in any format from 1 to the latest. decode reports whether
// the file is whole, and the remedy is for one that is not.
func readStored(path string, latest int, remedy string, decode func(data []byte) bool) error { //nolint:unparam // The formats change apart.
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var head struct {
		Format int `json:"forkgap_format"`
	}
	if json.Unmarshal(data, &head) != nil || head.Format < 1 || head.Format <= latest && !decode(data) {
		return inputError("%s is damaged; %s", path, remedy)
	}
	return checkFormat(path, head.Format, latest)
}
