package study

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/forkgap/forkgap/envs"
)

// A Server does a [Dispatcher]'s jobs on the environments of one machine. It writes
// no bank. It is safe for concurrent use.
type Server struct {
	name, identity string
	life           context.Context
	slots          []*slot

	mu    sync.Mutex
	freed *sync.Cond
	busy  []bool
}

// Serve returns the server of a study, which can also run some arms of a deployment.
// Its name is one that no other has. Of the options, Workers and Timeout apply.
func (s *Study) Serve(ctx context.Context, name string, arms []Arm, opt Options) (*Server, error) {
	u, err := s.setUp(ctx)
	if err != nil {
		return nil, err
	}
	v := &Server{name: name, life: ctx}
	v.identity, err = u.identity()
	if err = cmp.Or(err, opt.complete(u)); err != nil {
		return nil, err
	}
	// The coordinator's plan may have been amended to hold more.
	u.arms, u.frozen.Environment.Tasks = arms, slices.SortedFunc(maps.Values(u.offered), func(a, b envs.Task) int { return strings.Compare(a.ID, b.ID) })
	for range opt.Workers {
		v.slots = append(v.slots, &slot{setup: u, timeout: opt.Timeout, life: ctx})
	}
	v.freed, v.busy = sync.NewCond(&v.mu), make([]bool, opt.Workers)
	return v, nil
}

// Identity is what [Dispatcher.Admit] is given by a coordinator of the same study.
func (v *Server) Identity() string { return v.identity }

// Slots is the number of jobs that it does at once. Any more wait.
func (v *Server) Slots() int { return len(v.slots) }

// stint is how long a server works on a batch before it hands over what it has.
var stint = time.Minute

// Do does a job. Work that fails is an answer too.
func (v *Server) Do(ctx context.Context, job []byte) ([]byte, error) {
	var o order
	if json.Unmarshal(job, &o) != nil || o.Job == nil {
		return nil, errors.New("the job is damaged")
	}
	if o.Home != v.name {
		o.Slot = 0
	}
	a, until := answer{Slot: v.take(o.Slot)}, time.Now().Add(stint)
	defer v.free(a.Slot)
	if ctx.Err() == nil {
		v.slots[a.Slot-1].work(ctx, o.Job, func(r result) bool {
			if r.stop != nil {
				a.Stop = strings.TrimPrefix(message(r.stop), "failed: "+envs.ErrStop.Error()+": ")
			} else if handed := len(a.Results); !r.End || o.Job.Batch == nil || handed == len(o.Job.Batch.Cells) {
				r.Failure = local.ReplaceAllString(r.Failure, "$1$2…")
				a.Results = append(a.Results, r)
			}
			return ctx.Err() == nil && (r.Branch == nil || len(a.Results) == len(o.Job.Batch.Cells) || time.Now().Before(until))
		})
	}
	if err := cmp.Or(ctx.Err(), v.life.Err()); err != nil { // An interruption is no failure of the work.
		return nil, err
	}
	return json.Marshal(a)
}

// take waits for a slot, or with 0 for any, and returns its number.
func (v *Server) take(slot int) int {
	v.mu.Lock()
	defer v.mu.Unlock()
	for ; ; v.freed.Wait() {
		for i, busy := range v.busy {
			if !busy && (slot == 0 || slot == i+1) {
				v.busy[i] = true
				return i + 1
			}
		}
	}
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
			defer v.free(v.take(i + 1))
			s.end()
		})
	}
	ends.Wait()
	return nil
}
