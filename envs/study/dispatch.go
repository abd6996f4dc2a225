package study

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/forkgap/forkgap/envs"
)

// A Dispatcher has jobs done on other machines, each by a [Server].
type Dispatcher interface {
	// Admit comes before any job. Only a server with this identity may do one.
	Admit(ctx context.Context, identity string) error

	// Do has some server do a job, and returns its answer and its name. home, if not
	// empty, names the one to prefer. A job may be done twice. An error ends the run.
	// Many calls are under way at once.
	Do(ctx context.Context, job []byte, home string) (answer []byte, server string, err error)
}

// An order and an answer are a job and its results between machines. They are never
// stored, and both sides are of one version.
type (
	order struct {
		Job  *job
		Slot int // The one to use if the job is at home, from 1.
		Home string
	}
	answer struct {
		Results []result
		Slot    int
		Stop    string
	}
)

// identity digests all that a job's result depends on. That leaves out what an
// amendment can change, so a server need not be restarted for one.
func (u *setup) identity() (string, error) {
	plan, frozen := *u.Plan, u.frozen
	plan.Tasks, plan.Seeds, plan.Replicates, plan.Injected.Seeds = nil, 0, 0, 0
	frozen.Environment.Tasks, frozen.Environment.MaxOpen, frozen.Excluded = nil, 0, nil
	text, err := plan.text()
	if err != nil {
		return "", err
	}
	data, err := json.Marshal([]any{text, frozen, u.offered})
	return fmt.Sprintf("%.12x", sha256.Sum256(data)), err
}

// defaultInFlight is the number of jobs that a dispatcher is given at once.
const defaultInFlight = 64

// dispatch does a job elsewhere. A server hands a long batch back part done, so that
// little is lost with a machine, and the rest then goes to it again.
func dispatch(ctx context.Context, d Dispatcher, j *job, emit func(result) bool) {
	for rest := *j; ; {
		a, err := send(ctx, d, &rest)
		if err != nil {
			if ctx.Err() == nil {
				emit(result{job: j, stop: err})
			}
			return
		}
		j.home = rest.home
		for _, r := range a.Results {
			if r.job = j; !emit(r) || r.End {
				return
			}
		}
		rest.Batch = new(*rest.Batch)
		rest.Batch.Cells = rest.Batch.Cells[len(a.Results):]
	}
}

// send notes in the job where it was done.
func send(ctx context.Context, d Dispatcher, j *job) (a answer, err error) {
	data, err := json.Marshal(order{j, j.home.slot, j.home.server})
	if err != nil {
		return a, err
	}
	if data, j.home.server, err = d.Do(ctx, data, j.home.server); err != nil {
		return a, err
	}
	if err := json.Unmarshal(data, &a); err != nil {
		return a, fmt.Errorf("the answer of %s is damaged: %w", j.home.server, err)
	} else if a.Stop != "" {
		return a, fmt.Errorf("%w: on %s: %s", envs.ErrStop, j.home.server, a.Stop)
	}
	j.home.slot = a.Slot
	return a, nil
}
