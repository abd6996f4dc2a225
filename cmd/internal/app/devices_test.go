package app

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/forkgap/forkgap/envs/study"
)

func TestMachinesMustShareTheRecordOfTheirEmulators(t *testing.T) {
	plan, dir := study.DefaultPlan(), t.TempDir()
	plan.Environment.Kind = "androidworld"
	if _, err := Devices(plan, dir); !errors.Is(err, study.ErrInput) {
		t.Errorf("without a record it gave %v", err)
	}
	digests := map[string]bool{}
	for _, record := range []string{`{"clock":1}`, `{"clock":2}`, `{"clock":1}`} {
		if err := os.WriteFile(filepath.Join(dir, "android.json"), []byte(record), 0o600); err != nil {
			t.Fatal(err)
		}
		digest, _ := Devices(plan, dir)
		digests[digest] = true
	}
	if len(digests) != 2 {
		t.Errorf("two records gave the digests %v", digests)
	}
}
