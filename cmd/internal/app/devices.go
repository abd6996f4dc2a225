package app

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/forkgap/forkgap/envs/study"
)

// Devices returns a digest of the record to which a folder holds a study's emulators, or
// nothing for an environment without one. Machines that each began their own would mix
// unlike devices and clocks in one bank.
func Devices(plan *study.Plan, dir string) (string, error) {
	if kind := plan.Environment.Kind; kind != "android" && kind != "androidworld" {
		return "", nil
	}
	record, err := os.ReadFile(filepath.Join(dir, "android.json"))
	if err != nil {
		return "", fmt.Errorf("%w: every machine must hold its emulators to one android.json (%w); have forkgap fidelity --out write it on one, and copy it into %s", study.ErrInput, err, dir)
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(record)), nil
}
