package report_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"

	"github.com/forkgap/forkgap/estim"
	"github.com/forkgap/forkgap/estim/ingest"
	"github.com/forkgap/forkgap/report"
)

func ExampleGap_Write() {
	ctx := context.Background()
	table, _, err := ingest.Read(ctx, []string{"../examples/outcomes.csv"}, ingest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	r, err := estim.Gap(table, estim.DefaultGapOptions())
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "report")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if _, err := (report.Gap{Result: r}).Write(ctx, dir); err != nil {
		log.Print(err)
	}
	fmt.Println(fs.Glob(os.DirFS(dir), "[^.]*"))
	// Output: [figures forkgap-preview.tex report.html tables] <nil>
}
