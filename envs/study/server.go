package study

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

// A Server does a [Dispatcher]'s jobs on the environments of one machine. It writes
// no bank. It is safe for concurrent use.
type Server struct {
	name, identity string
	slots          []*slot
	payer          *remotePayer

	mu     sync.Mutex
	freed  *sync.Cond
	busy   []bool
	wanted []int // By slot: the jobs that wait for that one.
	failed streak
	broken error
}

// ServeOptions say how to serve a study.
type ServeOptions struct {
	// Name is one that no other server has.
	Name string

	// Arms are those of a deployment that it can run.
	Arms []Arm

	// Dir, if set, is the server's own folder. Spending that is recorded there is handed
	// to the coordinator with the first job.
	Dir string

	// Workers and Timeout are as in [Options].
	Workers int
	Timeout time.Duration
}

// Serve returns the server of a study. ctx bounds only its setting up.
func (s *Study) Serve(ctx context.Context, opt ServeOptions) (*Server, error) {
	if opt.Name == "" {
		return nil, inputError("a server needs a name")
	}
	u, err := s.setUp(ctx)
	if err != nil {
		return nil, err
	}
	v, how := &Server{name: opt.Name}, Options{Workers: opt.Workers, Timeout: opt.Timeout}
	v.identity, err = u.identity()
	if err = cmp.Or(err, how.complete(u)); err != nil {
		return nil, err
	}
	rules, err := s.Plan.rules(s.Models)
	if err != nil {
		return nil, err
	}
	v.payer = &remotePayer{terms: rules.Terms, dir: opt.Dir}
	meterKit(u)
	// The coordinator's plan may have been amended to hold more.
	u.arms, u.frozen.Environment.Tasks = opt.Arms, slices.SortedFunc(maps.Values(u.offered), byID)
	for range how.Workers {
		v.slots = append(v.slots, &slot{setup: u, timeout: how.Timeout, life: context.WithoutCancel(ctx)})
	}
	v.freed, v.busy, v.wanted = sync.NewCond(&v.mu), make([]bool, how.Workers), make([]int, how.Workers)
	return v, nil
}

// Identity is what [Dispatcher.Admit] is given by a coordinator of the same study.
func (v *Server) Identity() string { return v.identity }

// Connect gives the server its way to the coordinator, before any job. ask takes a request
// to the function given to [Listener.Listen], and tries until ctx ends. Without it, the
// server can keep no budget and no cap, and refuses work that has one.
func (v *Server) Connect(ask func(ctx context.Context, request []byte) ([]byte, error)) {
	v.payer.line = lineThrough(ask)
}

// Slots is the number of jobs that it does at once. Any more wait.
func (v *Server) Slots() int { return len(v.slots) }

// Err says why the server takes no more jobs, if so. A broken machine fails faster than
// sound ones work, and would else turn most of a study into missing data.
func (v *Server) Err() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.broken
}

// stint is how long a server works on a batch before it hands over what it has.
var stint = time.Minute

// Do does the job with this [Job.Data]. Work that fails is an answer too.
func (v *Server) Do(ctx context.Context, data []byte) ([]byte, error) {
	var o order
	var j job
	if json.Unmarshal(data, &o) != nil || json.Unmarshal(o.Job, &j) != nil || j == (job{Again: j.Again}) {
		return nil, errors.New("the job is damaged")
	}
	if o.Home != v.name || o.Slot < 0 || o.Slot > len(v.slots) {
		o.Slot = 0
	}
	if err := v.Err(); err != nil {
		return nil, err
	}
	slot, err := v.take(ctx, o.Slot)
	if err != nil {
		return nil, err
	}
	defer v.free(slot)
	purse, err := v.payer.purse(ctx, o.Notice)
	if err != nil {
		return json.Marshal(receipt{Stop: scrub(string(haltOf(err)))})
	}
	v.slots[slot-1].purse = purse
	done := v.work(ctx, slot, &j)
	done.Spending = purse.Last()
	if err := ctx.Err(); err != nil { // An interruption is no failure of the work.
		return nil, err
	}
	return json.Marshal(done)
}

// work ends a stint only after a branch with an outcome, so that failures in a row count
// as they do on one machine.
func (v *Server) work(ctx context.Context, slot int, j *job) receipt {
	done, until, over := receipt{Slot: slot}, time.Now().Add(stint), false
	v.slots[slot-1].work(ctx, j, func(r result) bool {
		switch {
		case over || ctx.Err() != nil:
			return false
		case r.stop != nil:
			done.Stop = scrub(string(haltOf(r.stop)))
			return false
		case r.End:
			v.count(j, r.Failure)
		case !r.missing():
			v.count(j, "")
			over = len(done.Results)+1 < len(j.Batch.Cells) && !time.Now().Before(until)
		}
		r.Failure = scrub(r.Failure)
		done.Results = append(done.Results, r)
		return !over
	})
	return done
}

func (v *Server) count(j *job, failure string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.failed.add(j, failure) && v.broken == nil {
		v.broken = fmt.Errorf("%d jobs in a row %s; mend that, and serve the study again", v.failed, failure)
	}
}

// take waits for a slot, and returns its number. With 0 it takes any that no job waits for.
func (v *Server) take(ctx context.Context, slot int) (int, error) {
	defer context.AfterFunc(ctx, func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.freed.Broadcast()
	})()
	v.mu.Lock()
	defer v.mu.Unlock()
	if slot > 0 {
		v.wanted[slot-1]++
		defer v.freed.Broadcast()
		defer func() { v.wanted[slot-1]-- }()
	}
	for ; ctx.Err() == nil; v.freed.Wait() {
		for i, busy := range v.busy {
			if !busy && (slot == i+1 || slot == 0 && v.wanted[i] == 0) {
				v.busy[i] = true
				return i + 1, nil
			}
		}
	}
	return 0, ctx.Err()
}

func (v *Server) free(slot int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.busy[slot-1] = false
	v.freed.Broadcast()
}

// Close waits for the jobs under way, and closes the environments. No job may follow.
func (v *Server) Close() error {
	var ends sync.WaitGroup
	for i, s := range v.slots {
		ends.Go(func() {
			_, _ = v.take(context.Background(), i+1) // Only its context can end that wait.
			defer v.free(i + 1)
			s.end()
		})
	}
	ends.Wait()
	return nil
}
