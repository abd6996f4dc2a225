package report_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/forkgap/forkgap/estim"
	"github.com/forkgap/forkgap/estim/ingest"
	"github.com/forkgap/forkgap/report"
)

func TestNoResultIsAnError(t *testing.T) {
	dir := t.TempDir()
	for _, gap := range []report.Gap{{}, {Result: new(estim.GapResult)}} {
		if _, err := gap.Write(t.Context(), dir); err == nil || gap.Text(io.Discard) == nil {
			t.Errorf("%+v was reported", gap)
		}
	}
	for _, c := range []report.Comparison{{}, {Result: new(estim.Comparison)}} {
		if _, err := c.Write(t.Context(), dir); err == nil || c.Text(io.Discard) == nil {
			t.Errorf("%+v was reported", c)
		}
	}
}

func TestAVerdictAloneIsReported(t *testing.T) {
	table, _, err := ingest.Read(t.Context(), []string{"../examples/outcomes.csv"}, ingest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	opt := estim.DefaultGapOptions()
	opt.Scope = estim.VerdictOnly
	r, err := estim.Gap(table, opt)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := (report.Gap{Result: r}).Text(&text); err != nil || !strings.HasPrefix(text.String(), "Go") {
		t.Errorf("got %v and %s", err, &text)
	}
	if _, err := (report.Gap{Result: r}).Write(t.Context(), t.TempDir()); err != nil {
		t.Error(err)
	}
}

func TestAUsersPageIsNotReplaced(t *testing.T) {
	table, _, err := ingest.Read(t.Context(), []string{"../examples/outcomes.csv"}, ingest.Options{Episodes: true})
	if err != nil {
		t.Fatal(err)
	}
	c, err := estim.Compare(table, estim.DefaultCompareOptions())
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "report.html"), []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := (report.Comparison{Result: c}).Write(t.Context(), dir); !errors.Is(err, report.ErrOccupied) {
		t.Errorf("got %v", err)
	}
}
