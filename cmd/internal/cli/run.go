package cli

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/forkgap/forkgap/cmd/internal/app"
	"github.com/forkgap/forkgap/envs/study"
	"github.com/forkgap/forkgap/internal/present"
)

// takes returns the check that a command has the arguments that its usage names.
func takes(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) < len(names) {
			return fmt.Errorf("name %s", names[len(args)])
		} else if len(args) > len(names) {
			return fmt.Errorf("%q is one argument too many", args[len(names)])
		}
		return nil
	}
}

func runCommand(e Engine) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run STUDY.yaml --out DIR",
		Short: "Run a fork study, from the fidelity gate to the verdict",
		Long: `Run tests that forks are faithful, runs a pilot, collects alerts, and forks every recovery from each.
It leaves bank.sqlite, outcomes.csv and gates.json in the folder, and ends in a verdict and
report.html.

A run that was stopped or killed goes on from where it was, by the same command. That also tries
again whatever had failed.`,
		Example: `  forkgap run study.yaml --dry-run
  forkgap run study.yaml --out results --until pilot
  forkgap run study.yaml --out results`,
		Args: takes("a study file, such as forkgap init writes"),
	}
	c := conductor{engine: e}
	c.addFlags(cmd, "the study's `folder`")
	c.addStopFlags(cmd)
	listTasks := cmd.Flags().Bool("list-tasks", false, "print the environment's tasks, and run nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		plan, origin, err := readPlan(args[0])
		if err != nil {
			return err
		} else if !*listTasks {
			return c.conduct(cmd, plan, origin)
		}
		defer holdExit()()
		s, err := app.Assemble(cmd.Context(), plan, app.Site{Origin: origin})
		if err != nil {
			return err
		}
		defer s.Close()
		info, err := s.Driver.Describe(cmd.Context())
		if err != nil {
			return err
		}
		return c.out.print(cmd, info, nil, func(w io.Writer) error { return present.TasksText(w, info.Tasks) })
	}
	return cmd
}

func extendCommand(e Engine) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "extend DIR | STUDY.yaml --out DIR",
		Short: "Add tasks, seeds or replicates to a study, as an amendment",
		Long: `Extend runs what a larger study lacks. Give the new sizes as flags, or give the study file after
editing it. Any other change is refused.

The amendment is listed with every result. A verdict on more data is a new look: declare looks in
the study file beforehand, so that the error is spread over them.`,
		Example: `  forkgap extend results --seeds 6 --replicates 10
  forkgap extend study.yaml --out results`,
		Args: takes("the study's folder, or its edited study file"),
	}
	c := conductor{engine: e, opt: study.Options{Amend: true}}
	c.addFlags(cmd, "the study's `folder`, if a study file is given")
	flags := cmd.Flags()
	seeds := flags.Int("seeds", 0, "seeds of each task, in all")
	replicates := flags.Int("replicates", 0, "replicates of each cell, in all")
	tasks := flags.StringArray("add-tasks", nil, "add the tasks that this `pattern` matches; may be repeated")
	c.addStopFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		plan, origin, err := c.readStudy(args[0])
		if err != nil {
			return err
		}
		if flags.Changed("seeds") {
			plan.Seeds = *seeds
		}
		if flags.Changed("replicates") {
			plan.Replicates = *replicates
		}
		for _, pattern := range *tasks {
			if !slices.Contains(plan.Tasks, pattern) {
				plan.Tasks = append(plan.Tasks, pattern)
			}
		}
		return c.conduct(cmd, plan, origin)
	}
	return cmd
}

func fidelityCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fidelity STUDY.yaml | DIR",
		Short: "Test that an environment's forks are faithful",
		Long: `Fidelity saves checkpoints, lets a sibling branch change the state, restores them and replays, and
compares every channel that can be read. Given a study's folder, it shows what was found there.`,
		Example: `  forkgap fidelity study.yaml
  forkgap fidelity results`,
		Args: takes("a study file, or a study's folder"),
	}
	c := conductor{opt: study.Options{Until: study.PhaseFidelity}}
	c.addFlags(cmd, "keep the result in this `folder`, for run to go on from")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		g, err := c.fidelity(cmd, args[0])
		if err != nil {
			return err
		}
		result := struct {
			Format int          `json:"forkgap_format"`
			Passed bool         `json:"passed"`
			Gates  []study.Gate `json:"gates"`
			*study.Fidelity
			Warnings []string `json:"warnings"`
		}{g.Format, !g.Rule.Evidence.FidelityFailed, g.FidelityGates(), g.Fidelity, g.Warnings}
		return c.out.print(cmd, result, g.Warnings, func(w io.Writer) error { return present.FidelityText(w, g) })
	}
	return cmd
}

func (c *conductor) fidelity(cmd *cobra.Command, path string) (*study.Gates, error) {
	if isFolder(path) {
		return gatesOf(path)
	}
	plan, origin, err := readPlan(path)
	if err != nil {
		return nil, err
	}
	if c.dir == "" {
		if c.dir, err = os.MkdirTemp("", "forkgap"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(c.dir)
	}
	return c.run(cmd, plan, origin)
}

func gatesOf(dir string) (*study.Gates, error) {
	g, err := study.ReadGates(dir)
	if err != nil && !isFolder(dir) || os.IsNotExist(err) {
		return nil, usageError("%s has no gates.json; name the folder that run or demo wrote, or write its tables with forkgap export", dir)
	}
	return g, err
}
