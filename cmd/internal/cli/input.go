package cli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/forkgap/forkgap/estim/ingest"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/present"
)

// input holds the flags that say how to read tables.
type input struct {
	ingest.Options
	columns []string

	opened []string
	piped  hash.Hash // Of standard input.
}

func (in *input) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&in.columns, "column", nil, "read a column under another name, as in task=task_id; may be repeated")
	flags.StringVar(&in.Keep, "keep", "", "of rows that repeat a replicate, keep the first or the last (default refuse them)")
	flags.StringSliceVar(&in.Wide, "wide", nil, "the action columns of a wide table (default infer them)")
	flags.StringVar(&in.Sheet, "sheet", "", "the sheet to read in a workbook")
	flags.StringVar(&in.Encoding, "encoding", "", "the encoding of text, such as shift_jis (default detect it)")
}

func (in *input) read(cmd *cobra.Command, paths []string) (*outcome.Table, []string, error) {
	in.piped, in.Opened = sha256.New(), func(path string) { in.opened = append(in.opened, path) }
	if in.Stdin, in.Columns = cmd.InOrStdin(), map[string]string{}; cmd.Flags().Changed("out") && slices.Contains(paths, "-") {
		in.Stdin = io.TeeReader(in.Stdin, in.piped)
	}
	for _, pair := range in.columns {
		ours, theirs, ok := strings.Cut(pair, "=")
		if _, twice := in.Columns[ours]; !ok || twice {
			return nil, nil, usageError("--column %q: give each column once, as in --column task=task_id", pair)
		}
		in.Columns[ours] = theirs
	}
	return ingest.Read(cmd.Context(), paths, in.Options)
}

// digests lists what was read.
func (in *input) digests() (inputs []present.Input) {
	for _, path := range in.opened {
		if path == "-" {
			inputs = append(inputs, present.Input{Path: "standard input", SHA256: fmt.Sprintf("%x", in.piped.Sum(nil))})
		} else {
			inputs = append(inputs, present.Input{Path: path, SHA256: digestOf(path)})
		}
	}
	return inputs
}

func needTables(_ *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		return errors.New("name a table to read, or - for standard input")
	}
	return nil
}
