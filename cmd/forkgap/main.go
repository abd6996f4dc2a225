// Forkgap measures how much success a fixed recovery rule leaves behind.
//
// Results go to standard output, and warnings to standard error. It exits with
// 0 for any verdict, 2 for bad input or usage, and 1 otherwise. Run
// "forkgap --help" for the commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/forkgap/forkgap/envs/study"
	"github.com/forkgap/forkgap/estim"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/power"
	"github.com/forkgap/forkgap/report"
)

// grace is how long an interrupted command has to clean up after itself.
const grace = time.Second

func main() { os.Exit(runProcess()) }

func runProcess() int {
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		time.Sleep(grace)
		fmt.Fprintln(os.Stderr, "forkgap: interrupted")
		os.Exit(1)
	})
	return run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

// errUsage is wrapped by errors in how a command was called.
var errUsage = errors.New("bad usage")

func usageError(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errUsage, fmt.Sprintf(format, args...))
}

// run is the whole program, and returns its exit code.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:   "forkgap",
		Short: "Measure how much success a fixed recovery rule leaves behind",

		SilenceUsage: true, SilenceErrors: true,
	}
	root.AddCommand(gapCommand(), compareCommand(), synthCommand(), powerCommand(), mdeCommand(), planCommand(), validateCommand())
	root.AddCommand(demoCommand(), initCommand(), doctorCommand(), runCommand(), extendCommand(), fidelityCommand(), auditCommand(), exportCommand(), reportCommand())

	// Cobra checks flags and arguments before this, so any earlier error is one of usage.
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	root.SetArgs(append([]string{}, args...))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "forkgap: interrupted")
		return 1
	case !started:
		fmt.Fprintf(stderr, "forkgap: %s\nRun '%s --help' for usage.\n", strings.TrimSpace(err.Error()), cmd.CommandPath())
		return 2
	}
	code, message := 1, err.Error()
	for _, kind := range []error{errUsage, outcome.ErrInvalid, estim.ErrInput, power.ErrInput, study.ErrInput, report.ErrOccupied} {
		if errors.Is(err, kind) {
			code, message = 2, strings.Replace(message, kind.Error()+": ", "", 1)
		}
	}
	fmt.Fprintln(stderr, "forkgap:", report.Printable(message))
	return code
}
