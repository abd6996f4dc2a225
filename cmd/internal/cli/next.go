package cli

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/forkgap/forkgap/estim"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/power"
)

// carriedFlags are those of gap that its plan needs too.
var carriedFlags = []string{"go", "go-lower", "kill", "task-cap", "looks", "level", "resample", "deterministic", "column", "keep", "wide", "sheet", "encoding"}

// nextCommand returns the plan command that would size a study to settle an
// inconclusive result, or nothing if it has a verdict or no study could.
func nextCommand(cmd *cobra.Command, paths []string, table *outcome.Table, r *estim.GapResult) string {
	withdrawn := r.Settings.Evidence != nil || r.Settings.Thresholds.Verdict(r.Interval) != estim.Inconclusive
	flawed := withdrawn && len(r.Lacking) == 0 // A larger study would have the same flaw.
	if r.Verdict != estim.Inconclusive || r.KillTasks == 0 || flawed {
		return ""
	}
	words := []string{"forkgap", "plan"}
	add := func(flag string, value any) { words = append(words, "--"+flag, shellQuote(fmt.Sprint(value))) }
	flags := carriedFlags
	if !slices.Contains(paths, "-") && power.CheckPilot(table) == nil {
		for _, path := range paths {
			add("pilot", path)
		}
	} else {
		flags = flags[:slices.Index(flags, "column")]
	}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if slices.Contains(flags, f.Name) {
			words = append(words, flagWords(f)...)
		}
	})

	agents, benchmarks := map[string]bool{}, map[string]bool{}
	for _, st := range r.Strata {
		agents[st.Agent], benchmarks[st.Benchmark] = true, true
	}
	if len(agents) > 1 {
		add("agents", len(agents))
	}
	if len(benchmarks) > 1 {
		add("benchmarks", len(benchmarks))
	}
	// The gap to plan for must be well clear of the lower end's threshold.
	t, usual := r.Settings.Thresholds, power.DefaultBrief()
	if gap := max(t.Go, t.GoLower+0.05); math.Abs(gap-usual.Real) > 1e-9 {
		add("gap", new(points(min(gap, 1))))
		add("large-gap", new(points(min(1.5*gap, 1))))
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w./:=,+@%-]+$`)

// shellQuote makes text one word of a POSIX shell.
func shellQuote(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
