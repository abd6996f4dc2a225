package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

// How long an interrupted command has to clean up after itself. A study needs longer,
// to close its children and release its snapshots.
const grace, studyGrace = time.Second, time.Minute

// studies counts those that have parts running.
var studies atomic.Int32

// holdExit gives an interrupt the longer grace, until release is called.
func holdExit() (release func()) {
	studies.Add(1)
	restore := outlivePipes()
	return func() {
		restore()
		studies.Add(-1)
	}
}

// outlivePipes makes a write to a closed standard output or error fail, where it would
// end the process. A closed terminal also ends the tee that a run was piped to.
func outlivePipes() (restore func()) {
	unread := make(chan os.Signal, 1)
	signal.Notify(unread, syscall.SIGPIPE)
	return func() { signal.Stop(unread) }
}

// Main runs a program as this process, and returns its exit code.
func Main(root *cobra.Command) int {
	// A closed terminal can send several hang-ups, so none counts as a second interrupt.
	signals, hangUps := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // It is under nohup.
		signal.Notify(hangUps, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		select {
		case <-signals:
		case <-hangUps:
		}
		outlivePipes()
		cancel()
		awaitCleanup(signals, os.Stderr, func() bool { return studies.Load() > 0 })
		fmt.Fprintln(os.Stderr, root.Name()+": interrupted")
		os.Exit(1)
	}()
	return run(ctx, root, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

// awaitCleanup returns when an interrupted command's time is up, or at a second signal.
func awaitCleanup(signals <-chan os.Signal, stderr io.Writer, studying func() bool) {
	// Programs such as timeout signal a process and then its group, which is one interrupt.
	const echo = 100 * time.Millisecond
	if time.Sleep(echo); len(signals) > 0 {
		<-signals
	}
	passes := func(d time.Duration) bool {
		select {
		case <-signals:
			return false
		case <-time.After(d):
			return true
		}
	}
	if passes(grace-echo) && studying() {
		fmt.Fprintln(stderr, "Cleaning up. Interrupt again to end at once, which may leave processes and snapshots behind.")
		passes(studyGrace)
	}
}
