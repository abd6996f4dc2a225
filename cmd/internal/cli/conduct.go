package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/forkgap/forkgap/cmd/internal/app"
	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/study"
	"github.com/forkgap/forkgap/estim"
	"github.com/forkgap/forkgap/estim/ingest"
	"github.com/forkgap/forkgap/internal/present"
)

// A conductor holds what the commands that run a study share.
type conductor struct {
	out    output
	dir    string
	opt    study.Options
	until  string
	dryRun bool
	engine Engine // Nil where the work is done on this machine.
	full   bool   // Phases 4 to 6 follow the verdict.
}

func (c *conductor) addFlags(cmd *cobra.Command, outUsage string) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&c.dir, "out", "o", "", outUsage)
	c.out.addFlags(cmd)
	flags.IntVar(&c.opt.Workers, "workers", 0, "environments that run at once, which never changes a result (default one a core)")
	flags.DurationVar(&c.opt.Timeout, "timeout", 5*time.Minute, "how long a call to an environment or an agent may take before it is missing data")
}

// addStopFlags adds the flags that say how far to go.
func (c *conductor) addStopFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&c.until, "until", "verdict", "stop after this `phase`: fidelity, pilot (or 0), collect (1), fork (2) or verdict (3)")
	flags.IntVar(&c.opt.MaxPoints, "max-points", 0, "stop once the study has this many points")
	flags.BoolVar(&c.dryRun, "dry-run", false, "print the budget, and run nothing")
	flags.BoolVar(&c.opt.DespiteFidelity, "despite-fidelity", false, "go on after that gate has failed; the verdict will be Inconclusive")
}

// setPhase reads --until, and reports whether it asks for a verdict.
func (c *conductor) setPhase() (verdict bool, err error) {
	name := cmp.Or(map[string]string{"0": "pilot", "1": "collect", "2": "fork", "3": "verdict"}[c.until], c.until)
	switch c.opt.Until = study.Phase(name); c.opt.Until {
	case study.PhaseFidelity, study.PhasePilot, study.PhaseCollect, study.PhaseFork:
		return false, nil
	case "verdict":
		c.opt.Until = study.PhaseFork
		return true, nil
	}
	return false, usageError("--until %s: use fidelity, pilot, collect, fork or verdict, or a phase from 0 to 3", c.until)
}

// maxPlanBytes is far more than any study file needs.
const maxPlanBytes = 4 << 20

// readPlan reads a study file, and returns its folder too.
func readPlan(path string) (plan *study.Plan, origin string, err error) {
	if isFolder(path) {
		return nil, "", usageError("%s is a folder; name a study file, such as forkgap init writes", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, "", usageError("%v; forkgap init writes a study file", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxPlanBytes+1))
	if err != nil || len(data) > maxPlanBytes {
		return nil, "", usageError("%s cannot be read, or is too large to be a study file", path)
	}
	plan, err = study.ParsePlan(path, data)
	return plan, filepath.Dir(path), err
}

// readStudy reads the plan in a study's folder, or a study file whose folder --out names.
func (c *conductor) readStudy(path string) (plan *study.Plan, origin string, err error) {
	switch {
	case isFolder(path) && c.dir != "":
		return nil, "", usageError("a study goes on in its own folder; leave out --out")
	case isFolder(path):
		c.dir = path
		return study.ReadPlan(path)
	}
	if plan, origin, err = readPlan(path); err == nil && c.dir == "" && !c.dryRun {
		err = usageError("name the study's folder with --out")
	}
	return plan, origin, err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// warner returns what prints a warning at once, from any goroutine.
func warner(cmd *cobra.Command) func(string) {
	var mu sync.Mutex
	return func(text string) {
		mu.Lock()
		defer mu.Unlock()
		warn(cmd, []string{text})
	}
}

// run runs a plan, and shows its progress.
func (c *conductor) run(cmd *cobra.Command, plan *study.Plan, origin string) (gates *study.Gates, err error) {
	err = c.withStudy(cmd, plan, origin, func(s *app.Study, _ app.Site) error {
		gates, err = s.Run(cmd.Context(), c.dir, c.opt)
		return err
	})
	return gates, err
}

// withStudy assembles a plan for some work that can be resumed, and shows its progress.
func (c *conductor) withStudy(cmd *cobra.Command, plan *study.Plan, origin string, work func(*app.Study, app.Site) error) error {
	defer holdExit()()
	site := app.Site{Origin: origin, Dir: c.dir, Warn: warner(cmd)}
	s, err := app.Assemble(cmd.Context(), plan, site)
	if err != nil {
		return err
	}
	defer s.Close()
	progress := newProgress(cmd.ErrOrStderr())
	defer progress.clear()
	c.opt.Origin, c.opt.Progress = origin, progress.study
	leave, err := c.join(cmd, plan)
	if err != nil {
		return err
	}
	defer leave()
	// Little outlives a branch, so the heap stays small however seldom it is collected.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	err = work(s, site)
	if cmd.Context().Err() != nil || errors.Is(err, envs.ErrStop) {
		progress.clear()
		fmt.Fprintln(cmd.ErrOrStderr(), "What was finished is saved, and the same command goes on from there.")
	}
	return err
}

// A studyOutput is the JSON of a run. It has gap's keys once there is a verdict.
type studyOutput struct {
	gapOutput
	laterPhases
	Format   int            `json:"forkgap_format"`
	Verdict  *estim.Verdict `json:"verdict"`
	Warnings []string       `json:"warnings"`
	Folder   string         `json:"folder"`
	Gates    *study.Gates   `json:"gates"`
	Pilot    *study.Pilot   `json:"pilot"`
}

// conduct runs a plan as far as the flags say, and prints what it has come to.
func (c *conductor) conduct(cmd *cobra.Command, plan *study.Plan, origin string) error {
	wantVerdict, err := c.setPhase()
	if err != nil {
		return err
	}
	switch {
	case c.full && (!wantVerdict || c.dryRun || c.opt.MaxPoints > 0):
		return usageError("--full runs every phase; leave out --until, --max-points and --dry-run")
	case c.dryRun:
		return c.printBudget(cmd, plan, origin)
	case c.dir == "":
		return usageError("name the study's folder with --out")
	}
	g, err := c.run(cmd, plan, origin)
	if err != nil {
		return err
	}

	result := studyOutput{Format: g.Format, Warnings: g.Warnings, Folder: c.dir, Gates: g}
	progress := newProgress(cmd.ErrOrStderr())
	result.Pilot, err = study.AnswerPilot(cmd.Context(), c.dir, study.Options{Workers: c.opt.Workers, Progress: progress.study})
	if progress.clear(); err != nil {
		return err
	}
	contents := &present.Contents{}
	if evidence := g.Rule.Evidence; wantVerdict && g.Outcomes != "" && g.Looks > 0 && !evidence.Unfinished {
		if contents, err = c.analyse(cmd, &result); err != nil {
			return err
		}
		if c.full {
			if result.laterPhases, err = c.runLaterPhases(cmd, plan); err != nil {
				return err
			}
		}
	} else if evidence.FidelityFailed || wantVerdict && g.Finished {
		result.Verdict = new(estim.Inconclusive)
	}

	var reportErr error // The verdict is printed even so.
	if result.Verdict != nil {
		var inputs []present.Input
		if g.Outcomes != "" {
			inputs = append(inputs, present.Input{Path: "outcomes.csv", SHA256: g.Outcomes})
		}
		contents.Studies, contents.JSON, contents.Warnings = []present.Source{sourceOf(c.dir, g, defaultPoints)}, result, result.Warnings
		contents.Provenance = provenance(cmd, g.Rule.Seed, inputs)
		addChapters(cmd, contents, c.dir, g)
		var warnings []string
		warnings, reportErr = present.Write(cmd.Context(), c.dir, contents)
		result.Warnings = joined(result.Warnings, warnings)
	} else if _, err := os.Stat(filepath.Join(c.dir, "report.html")); err == nil {
		result.Warnings = joined(result.Warnings, []string{"The folder's report.html is from an earlier run, and was not written again."})
	}
	shown := present.Study{Folder: c.dir, Gates: g, Pilot: result.Pilot, Gap: result.GapResult, Next: result.Next, Report: result.Verdict != nil && reportErr == nil}
	result.Warnings = joined(result.Warnings, result.warnings())
	return cmp.Or(c.out.print(cmd, result, result.Warnings, func(w io.Writer) error { return cmp.Or(present.StudyText(w, shown), result.text(w)) }), reportErr)
}

// analyse gives the verdict from the folder's files, just as gap would.
func (c *conductor) analyse(cmd *cobra.Command, result *studyOutput) (*present.Contents, error) {
	defer debug.SetGCPercent(debug.SetGCPercent(40))
	table, warnings, err := ingest.Read(cmd.Context(), []string{filepath.Join(c.dir, "outcomes.csv")}, ingest.Options{})
	if err != nil {
		return nil, err
	}
	rule := result.Gates.Rule
	rule.Workers = c.opt.Workers
	r, err := estim.Gap(table, rule)
	if err != nil {
		return nil, err
	}
	result.gapOutput = gapOutput{r, nextCommand(cmd, []string{c.dir}, table, r)}
	result.Verdict, result.Warnings = &r.Verdict, joined(result.Warnings, warnings, r.Warnings)
	return gapContents(table, rule, result.gapOutput)
}

func (c *conductor) printBudget(cmd *cobra.Command, plan *study.Plan, origin string) error {
	defer holdExit()()
	s, err := app.Assemble(cmd.Context(), plan, app.Site{Origin: origin})
	if err != nil {
		return err
	}
	defer s.Close()
	budget, err := s.Budget(cmd.Context(), c.opt)
	if err != nil {
		return err
	}
	return c.out.print(cmd, budget, nil, func(w io.Writer) error { return present.BudgetText(w, budget, plan) })
}
