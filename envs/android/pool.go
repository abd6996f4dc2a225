package android

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// A pool gives each open environment one emulator. A snapshot can be loaded only
// where it was saved, so between episodes an environment may trade its emulator for
// another. None is ever without one, so trades cannot deadlock.
type pool struct {
	emulators []*emulator
	pace      *pace

	mu      sync.Mutex
	seats   []*seat
	waiting []*request      // The oldest first.
	refused map[string]bool // The snapshots that were on a busy emulator.
}

// A seat is an environment's place in the pool.
type seat struct {
	on   *emulator // Nil until it has one.
	busy bool      // The emulator's state is needed.
	last string    // The snapshot that it asked for last.

	// quiet is when its latest call ended, or zero during one.
	quiet time.Time
}

// A request is a seat's wait for an emulator, or for any that has no seat.
type request struct {
	seat    *seat
	want    *emulator
	granted chan struct{}
}

func (p *pool) find(serial string) *emulator {
	if i := slices.IndexFunc(p.emulators, func(m *emulator) bool { return m.Serial == serial }); i >= 0 {
		return p.emulators[i]
	}
	return nil
}

// join returns a new seat, which is busy. It waits a while for one to be given up,
// since the runner closes a worker that hangs while it opens the next.
func (p *pool) join(ctx context.Context, patience time.Duration) (*seat, error) {
	s := new(seat)
	if p.await(ctx, s, nil, patience) {
		return s, nil
	} else if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, fmt.Errorf("all %d emulators are in use; close an environment, or list more under connection.emulators", len(p.emulators))
}

func (p *pool) leave(s *seat) {
	p.change(func() { p.seats = slices.DeleteFunc(p.seats, func(t *seat) bool { return t == s }) })
}

// rest lets a seat's emulator be traded.
func (p *pool) rest(s *seat) { p.change(func() { s.busy = false }) }

// hold returns a seat's emulator, which stays until the seat rests.
func (p *pool) hold(s *seat) *emulator {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.busy = true
	return s.on
}

// enter begins a call, and returns the emulator that the seat still holds, if any.
func (p *pool) enter(s *seat) *emulator {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.quiet = (time.Time{}); !s.busy {
		return nil
	}
	return s.on
}

func (p *pool) exit(s *seat) { p.change(func() { s.quiet = time.Now() }) }

// move brings a resting seat to the emulator that has a snapshot, and holds it there.
//
// To share an emulator leaves another idle, so a snapshot on another seat's is
// refused at first: the runner then replays the point where it is, and verifies it.
// One that is asked for again could not be rebuilt, and is worth a wait. So is the
// one that the seat was using when its emulator was traded away.
func (p *pool) move(ctx context.Context, s *seat, to *emulator, snapshot string) bool {
	p.mu.Lock()
	owner, again := p.owner(to), p.refused[snapshot] || s.last == snapshot
	free := owner == nil || owner == s
	if s.last = snapshot; free {
		s.on, s.busy = to, true
		p.grant()
	} else {
		p.refused[snapshot] = true
	}
	p.mu.Unlock()
	return free || again && p.await(ctx, s, to, p.pace.trade)
}

func (p *pool) await(ctx context.Context, s *seat, want *emulator, patience time.Duration) (granted bool) {
	r := &request{s, want, make(chan struct{})}
	p.change(func() { p.waiting = append(p.waiting, r) })
	select {
	case <-r.granted:
	case <-ctx.Done():
	case <-time.After(patience):
		// An episode that is not judged has no end that shows, and its worker may have
		// no more work. If it does go on, it fails, and is run again.
		p.change(func() {
			if owner := p.owner(want); owner != nil && !owner.quiet.IsZero() && time.Since(owner.quiet) >= p.pace.idle {
				owner.busy = false
			}
		})
	}
	p.change(func() {
		granted = !slices.Contains(p.waiting, r)
		p.waiting = slices.DeleteFunc(p.waiting, func(q *request) bool { return q == r })
	})
	return granted
}

// change makes one under the lock, and grants what it allows.
func (p *pool) change(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
	p.grant()
}

func (p *pool) grant() {
	for i := 0; i < len(p.waiting); i++ {
		if r := p.waiting[i]; p.seat(r) {
			close(r.granted)
			p.waiting, i = slices.Delete(p.waiting, i, i+1), -1 // It may have freed an emulator.
		}
	}
}

// seat meets a request, if it can.
func (p *pool) seat(r *request) bool {
	s, to := r.seat, r.want
	if to == nil {
		i := slices.IndexFunc(p.emulators, func(m *emulator) bool { return p.owner(m) == nil })
		if i < 0 {
			return false
		}
		to, p.seats = p.emulators[i], append(p.seats, s)
	}
	if owner := p.owner(to); owner != nil {
		if owner.busy {
			return false
		}
		owner.on = s.on
	}
	s.on, s.busy = to, true
	return true
}

func (p *pool) owner(m *emulator) *seat {
	if i := slices.IndexFunc(p.seats, func(s *seat) bool { return s.on == m }); i >= 0 {
		return p.seats[i]
	}
	return nil
}
