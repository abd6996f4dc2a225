package cli

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/forkgap/forkgap/envs/study"
	"github.com/forkgap/forkgap/estim"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/report"
)

// addReportFlag adds the flag that asks for a report.
func (o *output) addReportFlag(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&o.dir, "out", "o", "", "write report.html, figures/ and tables/ to this `folder`")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { // Before any long work.
		if o.dir == "" && cmd.Flags().Changed("out") || o.dir == "-" {
			return usageError("--out needs a folder's name")
		}
		for path := filepath.Clean(o.dir); !isFolder(path) && path != filepath.Dir(path); path = filepath.Dir(path) {
			if _, err := os.Lstat(path); err == nil {
				return usageError("--out %s: %s is a file; name a folder", o.dir, path)
			}
		}
		return nil
	}
}

// publish writes the report, if one was asked for, and says where it is.
func (o *output) publish(cmd *cobra.Command, c *report.Contents, seed uint64, inputs []report.Input) error {
	if o.dir == "" {
		return nil
	}
	c.Provenance = provenance(cmd, seed, append(inputs, c.Provenance.Inputs...))
	warnings, err := report.Write(cmd.Context(), o.dir, c)
	if warn(cmd, warnings); err == nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "Wrote %s, with figures/ and tables/ beside it.\n", report.Printable(filepath.Join(o.dir, "report.html")))
	}
	return err
}

// provenance leaves out of the command the flags that change no result.
func provenance(cmd *cobra.Command, seed uint64, inputs []report.Input) report.Provenance {
	words := []string{cmd.CommandPath()}
	for _, arg := range cmd.Flags().Args() {
		words = append(words, shellQuote(arg))
	}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if !slices.Contains([]string{"out", "json", "workers", "cells"}, f.Name) {
			words = append(words, flagWords(f)...)
		}
	})
	return report.Provenance{Version: version(), Command: strings.Join(words, " "), Seed: seed, Inputs: append([]report.Input{}, inputs...)}
}

// flagWords returns the words that would set a flag to its value again.
func flagWords(f *pflag.Flag) (words []string) {
	values := []string{f.Value.String()}
	if list, ok := f.Value.(pflag.SliceValue); ok && f.Value.Type() == "stringArray" {
		values = list.GetSlice()
	} else if ok && f.Value.Type() == "stringSlice" {
		values[0] = strings.TrimSuffix(strings.TrimPrefix(values[0], "["), "]") // With any quotes that its items need.
	} else if ok {
		values[0] = strings.Join(list.GetSlice(), ",")
	}
	for _, value := range values {
		if f.NoOptDefVal != "" {
			words = append(words, "--"+f.Name+"="+value)
		} else {
			words = append(words, "--"+f.Name, shellQuote(value))
		}
	}
	return words
}

// version is the module's, which for a build from a checkout names its commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// digestOf returns a file's SHA-256, or nothing for one that cannot be read twice.
func digestOf(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	h := sha256.New()
	if _, err := io.Copy(h, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", h.Sum(nil))
}

// defaultPoints is how many a report lets the reader open. More make a page that is
// too large to send.
const defaultPoints = 400

// sourceOf returns what a report shows of a study's folder.
func sourceOf(dir string, g *study.Gates, points int) report.Source {
	s := report.Source{Gates: g, Pilot: study.ReadPilot(dir)}
	if plan, _, err := readPlan(filepath.Join(dir, "study.lock.yaml")); err == nil {
		s.Plan = plan
	}
	if _, err := os.Stat(filepath.Join(dir, "bank.sqlite")); err == nil && points > 0 {
		s.EachPoint = func(visit func(*study.Point) error) (int, error) { return study.EachPoint(dir, points, visit) }
	}
	return s
}

// gapContents works out what the figures of a verdict need beyond it.
func gapContents(table *outcome.Table, opt estim.GapOptions, result gapOutput) (c *report.Contents, err error) {
	c = &report.Contents{Gap: result.GapResult, Next: result.Next, JSON: result, Warnings: result.Warnings}
	if c.Cells, err = estim.Cells(table, opt); err == nil {
		c.Thinned, err = estim.Thin(table, opt)
	}
	return c, err
}
