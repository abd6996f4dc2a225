package guard

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/forkgap/forkgap/envs"
)

const (
	question = `The agent needs a person.
Task: %s
Trouble: %s
Put things right yourself if you can. Then press Enter to let it go on, type advice for it, or type stop.
> `
	longestShown = 4000
)

// Terminal returns a hand-over that asks on out, and reads one line from in. The end of
// the input means stop. Guards that share it ask one at a time.
func Terminal(in io.Reader, out io.Writer) HandOver {
	type answer struct {
		line string
		err  error
	}
	lines := bufio.NewReader(in)
	floor, answers := make(chan struct{}, 1), make(chan answer, 1)
	reading := false // A read cannot be cancelled, so the next question takes it over.
	return func(ctx context.Context, t envs.Turn) (string, bool, error) {
		select {
		case floor <- struct{}{}:
			defer func() { <-floor }()
		case <-ctx.Done():
			return "", false, ctx.Err()
		}
		problem := ""
		if t.Record != nil {
			problem = t.Record.Problem
		}
		if _, err := fmt.Fprintf(out, question, plain(t.Goal, longestShown), plain(problem, longestShown)); err != nil {
			return "", false, err
		}
		if !reading {
			reading = true
			go func() {
				line, err := lines.ReadString('\n')
				answers <- answer{line, err}
			}()
		}
		select {
		case a := <-answers:
			if reading = false; a.err != nil && !errors.Is(a.err, io.EOF) {
				return "", false, a.err
			}
			advice := strings.TrimSpace(a.line)
			if a.line == "" || strings.EqualFold(advice, "stop") {
				return "", false, nil
			}
			return advice, true, nil
		case <-ctx.Done():
			return "", false, ctx.Err()
		}
	}
}
