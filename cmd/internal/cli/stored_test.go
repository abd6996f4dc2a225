package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/cobra"

	"github.com/forkgap/forkgap/estim/selector"
)

func TestStoredAnswersOpenWhole(t *testing.T) {
	dir := filepath.Join(t.TempDir(), selectorFolder)
	must(t, os.Mkdir(dir, 0o700))
	put(t, filepath.Join(dir, answersFile), readFile(t, "testdata/answers-v1.jsonl"))
	a, err := openAsker(new(cobra.Command), nil, dir, 1)
	must(t, err)
	defer a.close(new(cobra.Command), &selectorOutput{Result: new(selector.Result)})
	if want := (selector.Answer{Macro: "wait", Reason: "A spinner shows.", Usage: selector.Usage{Calls: 1, Tokens: 100}}); len(a.answers) != 1 || a.answers["00ff"] != want {
		t.Errorf("got %+v", a.answers)
	}
}

func TestAStoredReportIsReplaced(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "tables"), 0o700))
	put(t, filepath.Join(dir, "tables", "manifest.json"), readFile(t, "testdata/manifest-v1.json"))
	put(t, filepath.Join(dir, "report.html"), "earlier")
	old := put(t, filepath.Join(dir, "tables", "main.tex"), "earlier")
	succeed(t, "", "compare ../../../examples/episodes.csv --resamples 100 --out "+dir)
	if _, err := os.Stat(old); err == nil || readFile(t, filepath.Join(dir, "report.html")) == "earlier" {
		t.Error("the files that the manifest lists were left")
	}
}
