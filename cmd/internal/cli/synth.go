package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spf13/pflag"

	"github.com/forkgap/forkgap/internal/safefile"
	"github.com/forkgap/forkgap/power"
)

// synthSummary says what synth wrote.
type synthSummary struct {
	Format   int          `json:"forkgap_format"`
	File     string       `json:"file"`
	Rows     int          `json:"rows"`
	Points   int          `json:"points"`
	World    power.World  `json:"world"`
	Design   power.Design `json:"design"`
	Seed     uint64       `json:"rng_seed"`
	Warnings []string     `json:"warnings"`
}

// A single is a flag of the grid, in a command that takes one value for it.
type single struct{ pflag.Value }

func (s single) Type() string { return strings.TrimSuffix(s.Value.Type(), "Slice") }

// showSingle keeps the help from offering a list.
func showSingle(f *pflag.Flag) {
	if strings.HasSuffix(f.Value.Type(), "Slice") {
		f.Value, f.DefValue = single{f.Value}, strings.Trim(f.DefValue, "[]")
	}
}

func synthCommand() *cobra.Command {
	var (
		out   output
		s     = synthSummary{Format: 1}
		steps float64
		g     = grid{worlds: []string{"diffuse"}, gaps: gapsOf(0.08)}
	)
	w, d := &s.World, &s.Design
	cmd := &cobra.Command{
		Use:   "synth -o FILE",
		Short: "Write an outcome table with a known gap",
		Long: `Synth draws one study from a synthetic world whose true headroom is --gap, and writes it as CSV.

` + worldsHelp,
		Example: `  forkgap synth --world sparse --gap 12 --shared-seeds 0.8 -o sparse.csv
  forkgap synth --gap 0 --replicates 20 -o - | forkgap gap -`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&s.File, "out", "o", "-", "the CSV `file` to write, or - for standard output")
	g.addFlags(flags)
	flags.VisitAll(showSingle)
	completeShared(cmd)
	flags.Float64Var(&steps, "steps", 0, "mean steps of a rollout (default record none)")
	addSeedFlag(flags, &s.Seed)
	out.addFlags(cmd)
	addForceFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		all, err := g.scenarios()
		if err != nil {
			return err
		} else if len(all) > 1 {
			return usageError("synth writes one table, so give each flag one value")
		}
		*w, *d = all[0].World, all[0].Design
		w.Steps = steps
		toStdout := s.File == "-"
		if toStdout && out.json {
			return usageError("the table and --json cannot both take standard output; add -o FILE")
		}
		if err := checkCSVPath("-o", s.File, nil); err != nil && !toStdout {
			return err
		}
		table, err := power.Synthesize(*w, *d, s.Seed)
		if err != nil {
			return err
		}
		s.Rows, s.Points, s.Warnings = len(table.Rows), len(table.Points), joined(unitWarnings(cmd))
		describe := func(to io.Writer) error {
			_, err := fmt.Fprintf(to, "Wrote %d rows at %d points: the %s world, with a true gap of %s pp and seed sharing %g.\n",
				s.Rows, s.Points, w.Kind, (*points)(&w.Gap), w.SharedSeeds)
			return err
		}
		if toStdout {
			defer warn(cmd, s.Warnings)
			return cmp.Or(table.WriteCSV(cmd.OutOrStdout()), describe(cmd.ErrOrStderr()))
		}
		file, name := safefile.Lone(s.File, "a synthetic study")
		if err := file.Write(cmd.Context(), name, table.WriteCSV); err != nil {
			return err
		}
		return out.print(cmd, s, s.Warnings, describe)
	}
	return cmd
}
