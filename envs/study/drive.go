package study

import (
	"cmp"
	"context"
	"fmt"
	"time"
)

// commitEvery bounds what a killed process loses.
const commitEvery = 200 * time.Millisecond

// drive hands out jobs and stores their results, until next has no job and none is
// running. ended is told of each job once all its results are stored.
func (r *runner) drive(ctx context.Context, next func() (*job, error), ended func(*job) error, progress func()) error {
	ticker := time.NewTicker(commitEvery)
	defer ticker.Stop()
	for {
		for r.busy < cap(r.pool.jobs) && ctx.Err() == nil {
			j, err := next()
			if err != nil {
				return err
			} else if j == nil {
				break
			}
			r.pool.submit(j)
			r.busy++
		}
		if r.busy == 0 {
			return cmp.Or(r.bank.Commit(), ctx.Err())
		}
		for end := false; !end; {
			var err error
			select {
			case <-ctx.Done():
				err = ctx.Err()
			case <-ticker.C:
				err = cmp.Or(r.bank.Commit(), r.ledger.Save())
				progress()
			case res := <-r.pool.results:
				if res.stop != nil && r.ledger.Err() != nil {
					return r.windDown(ctx)
				} else if res.stop != nil {
					return res.stop
				}
				if err, end = r.store(res), res.End; end && err == nil {
					err = cmp.Or(r.count(res), ended(res.job))
				}
			}
			if err != nil {
				return err
			}
		}
	}
}

// windDown ends a run that has reached a limit, once one job has stopped at it. The others
// begin no more branches, and hand in what has been paid for, unless their workers are gone.
func (r *runner) windDown(ctx context.Context) error {
	for r.busy--; r.busy > 0 && !r.ledger.Deserted(); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
		case res := <-r.pool.results:
			err := r.store(res)
			if res.End || res.stop != nil {
				r.busy--
				err = cmp.Or(err, r.bank.Commit())
			}
			if err != nil {
				return err
			}
		}
	}
	return r.ledger.Err()
}

func (r *runner) store(res result) error {
	if err := r.vet(res); err != nil {
		return err
	}
	switch {
	case res.Probe != nil:
		return r.bank.PutProbe(res.Probe)
	case res.Episode != nil:
		return r.bank.PutEpisode(res.Episode)
	case res.Trial != nil:
		return r.bank.PutTrial(res.Trial)
	case res.Branch != nil:
		return r.bank.PutBranch(res.job.Batch.Point.ID, res.Branch)
	case res.Released:
		return r.bank.DropSnapshot(res.job.Batch.Point.ID)
	}
	return nil
}

// count ends a job, and stops a run in which nothing works any more.
func (r *runner) count(res result) error {
	if r.busy--; r.failed.add(res.job, res.Failure) {
		return fmt.Errorf("%d jobs in a row %s; nothing is lost, so mend that and run the same command", r.failed, res.Failure)
	}
	return nil
}

// drain stores what the workers had finished when the run was stopped.
func (r *runner) drain() error {
	for len(r.pool.results) > 0 {
		if err := r.store(<-r.pool.results); err != nil {
			return err
		}
	}
	return r.bank.Commit()
}

// meter returns a function that reports progress. Work that an earlier run did
// counts as done, but says nothing of the pace.
func (r *runner) meter(stage string) func(done, old, total int) {
	start := time.Now()
	return func(done, old, total int) {
		p := Progress{Stage: stage, Done: done, Total: total}
		if done > old {
			p.Left = time.Duration(float64(time.Since(start)) * float64(total-done) / float64(done-old))
		}
		if r.Progress != nil {
			r.Progress(p)
		}
	}
}
