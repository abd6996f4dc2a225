package cli

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/forkgap/forkgap/cmd/internal/app"
	"github.com/forkgap/forkgap/envs/study"
	"github.com/forkgap/forkgap/internal/bank"
	"github.com/forkgap/forkgap/internal/present"
	"github.com/forkgap/forkgap/internal/release"
)

// An Engine moves jobs between machines. It is an interface so that forkgap itself
// links none.
type Engine interface {
	AddFlags(*pflag.FlagSet)

	// Coordinate returns the dispatcher of one run.
	Coordinate(ctx context.Context, m Member) (Coordinator, error)

	// Work serves jobs under a name until ctx ends, or until the server is refused.
	Work(ctx context.Context, m Member, name string, server *study.Server) error

	Status(ctx context.Context, study string) (*Status, error)
}

// A Member is a process that takes part in a study.
type Member struct {
	// Study is the plan's name, by which members find each other.
	Study string

	// Version is the program's.
	Version string
	Warn    func(text string)
}

// A Coordinator is a dispatcher that also tells the engine how far the run has come.
type Coordinator interface {
	study.Dispatcher
	Report(study.Progress)
	io.Closer
}

// Status is what an engine knows of a study.
type Status struct {
	Study       string   `json:"study"`
	Running     bool     `json:"running"`
	Stage       string   `json:"stage"`
	Done        int      `json:"done"`
	Total       int      `json:"total"`
	SecondsLeft int      `json:"seconds_left"`
	Jobs        int      `json:"jobs"` // Those under way or waiting.
	Workers     []string `json:"workers"`
}

// Cluster returns the commands of forkgap-cluster.
func Cluster(e Engine) *cobra.Command {
	root := &cobra.Command{Use: "forkgap-cluster", Short: "Spread a study over many machines, through a Temporal server"}
	e.AddFlags(root.PersistentFlags())
	for _, cmd := range []*cobra.Command{runCommand(e), extendCommand(e), deployCommand(e)} {
		cmd.Long = "This coordinates. Start forkgap-cluster worker on each machine that has environments.\n\n" + cmd.Long
		var examples []string
		for line := range strings.SplitSeq(cmd.Example, "\n") {
			if own := "forkgap " + cmd.Name(); strings.Contains(line, own) && !strings.Contains(line, "--collect") {
				examples = append(examples, strings.Replace(line, "forkgap", "forkgap-cluster", 1))
			}
		}
		cmd.Example = strings.Join(examples, "\n")
		cmd.Flags().Lookup("workers").Usage = "the workers' slots in all, or more; so many jobs are under way at once (default 64)"
		cmd.Flags().Lookup("timeout").Hidden = true // It is each worker's.
		root.AddCommand(cmd)
	}
	root.AddCommand(workerCommand(e), statusCommand(e))
	return root
}

// join has the conductor's jobs done by its engine, if it has one.
func (c *conductor) join(cmd *cobra.Command, plan *study.Plan) (leave func(), err error) {
	if c.engine == nil {
		return func() {}, nil
	}
	coordinator, err := c.engine.Coordinate(cmd.Context(), Member{plan.Name, release.Version(), warner(cmd)})
	if err != nil {
		return nil, err
	}
	show := c.opt.Progress
	c.opt.Dispatcher, c.opt.Progress = coordinator, func(p study.Progress) {
		coordinator.Report(p)
		show(p)
	}
	return func() { _ = coordinator.Close() }, nil // All results are in the bank.
}

func workerCommand(e Engine) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker STUDY.yaml",
		Short: "Serve a study with the environments of this machine",
		Long: `Worker does the jobs of a coordinator that runs the same study, until it is stopped. Its study file
may differ in connections, tasks, seeds and replicates. It is refused if it differs in anything else, or
if its version of forkgap, of the environment or of an agent does.`,
		Example: `  forkgap-cluster worker study.yaml --workers 4
  forkgap-cluster worker study.yaml --selectors copied/selectors --model model.yaml`,
		Args: takes("the study file"),
	}
	var opt study.Options
	var from app.Armoury
	flags := cmd.Flags()
	flags.IntVar(&opt.Workers, "workers", 0, "slots: environments that run at once (default one a core)")
	flags.DurationVar(&opt.Timeout, "timeout", 5*time.Minute, "how long a call to an environment or an agent may take before it is missing data")
	dir := flags.String("dir", "forkgap-worker", "this worker's own `folder`, for what its models have spent")
	flags.StringVar(&from.Selectors, "selectors", "", "for deploy, the `folder` with a copy of the study's selectors")
	model := flags.String("model", "", "for deploy, the YAML `file` of the model")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		plan, origin, err := readPlan(args[0])
		if err != nil {
			return err
		}
		if err := os.MkdirAll(*dir, 0o755); err != nil {
			return usageError("%v; name another folder with --dir", err)
		}
		lock, err := bank.Lock(*dir)
		if err != nil {
			return usageError("%s is in use by another forkgap, or cannot be written to; give this worker its own --dir", *dir)
		}
		defer lock.Close()
		defer holdExit()()
		site := app.Site{Origin: origin, Dir: *dir, Warn: warner(cmd)}
		s, err := app.Assemble(cmd.Context(), plan, site)
		if err != nil {
			return err
		}
		defer s.Close()
		if *model != "" {
			if from.Model, err = s.OpenModel(*model, site); err != nil {
				return err
			}
			defer from.Model.Close()
		}
		arms, warnings, err := s.Arms(nil, from)
		if err != nil {
			return err
		} else if from.Selectors != "" {
			warn(cmd, warnings)
		}
		host, _ := os.Hostname()
		name := host + "-" + strings.ToLower(rand.Text()[:8]) // It is no part of any result.
		server, err := s.Serve(cmd.Context(), name, arms, opt)
		if err != nil {
			return err
		}
		defer server.Close()
		fmt.Fprintf(cmd.ErrOrStderr(), "Serving %q as %s, with %d slots.\n", plan.Name, name, server.Slots())
		return e.Work(cmd.Context(), Member{plan.Name, release.Version(), site.Warn}, name, server)
	}
	return cmd
}

func statusCommand(e Engine) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status STUDY.yaml | DIR",
		Short:   "Show how far a study has come, and who serves it",
		Example: `  forkgap-cluster status study.yaml`,
		Args:    takes("the study file, or the study's folder"),
	}
	var out output
	out.addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		read := readPlan
		if isFolder(args[0]) {
			read = study.ReadPlan
		}
		plan, _, err := read(args[0])
		if err != nil {
			return err
		}
		s, err := e.Status(cmd.Context(), plan.Name)
		if err != nil {
			return err
		}
		return out.print(cmd, s, nil, func(w io.Writer) error {
			text := fmt.Sprintf("No coordinator is running %q.", s.Study)
			if s.Running {
				text = fmt.Sprintf("%q is at %s: %d of %d, with %d jobs under way.", s.Study, s.Stage, s.Done, s.Total, s.Jobs)
			}
			if s.SecondsLeft > 0 {
				text += fmt.Sprintf(" About %v of that stage is left.", time.Duration(s.SecondsLeft)*time.Second)
			}
			_, err := fmt.Fprintf(w, "%s\nWorkers seen in the last five minutes: %d %s\n", text, len(s.Workers), present.Printable(strings.Join(s.Workers, " ")))
			return err
		})
	}
	return cmd
}
