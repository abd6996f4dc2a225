package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/internal/child"
)

// The formats of snapshots, all in version 1.
const (
	formatTrail  = "bridge-replay"
	formatOwn    = "bridge-snapshot"
	formatJudged = "bridge-judged"
)

// A trail is a checkpoint that is restored by reset and replay.
type trail struct {
	Task  string `json:"task"`
	Seed  uint64 `json:"seed"`
	Moves []move `json:"moves"`
}

// A move is a call that changes an environment. One field is set.
type move struct {
	Action  *envs.Action `json:"action,omitempty"`
	Reseed  *uint64      `json:"reseed,omitempty"`
	Disturb *uint64      `json:"disturb,omitempty"`
	Inject  string       `json:"inject,omitempty"`
}

func (t trail) Encode() (envs.Snapshot, error) {
	data, err := json.Marshal(t)
	return envs.Snapshot{Format: formatTrail, Version: 1, Data: data}, err
}

func (trail) Release(context.Context) error { return nil }

func (e *env) make(ctx context.Context, m move) (err error) {
	switch {
	case m.Action != nil:
		err = e.child.Call(ctx, "env.step", params{"action": m.Action}, nil)
	case m.Reseed != nil:
		err = e.child.Call(ctx, "env.reseed", params{"seed": m.Reseed}, nil)
	case m.Disturb != nil:
		err = e.child.Call(ctx, "env.disturb", params{"seed": m.Disturb}, nil)
	default:
		err = e.child.Call(ctx, "env.inject", params{"fault": m.Inject}, nil)
	}
	if err != nil {
		e.trail = trail{} // The move may have been half made.
	} else if !e.can("snapshots") {
		e.trail.Moves = append(e.trail.Moves, m)
	}
	return err
}

// An ownSnapshot is one that the program made.
type ownSnapshot struct {
	program *Program
	maker   *child.Process // Nil once it has been stored.
	data    []byte

	host     string // Set if the data only names something that must be released.
	released atomic.Bool
}

func (s *ownSnapshot) Encode() (envs.Snapshot, error) {
	return envs.Snapshot{Format: formatOwn, Version: 1, Host: s.host, Data: s.data}, nil
}

func (s *ownSnapshot) Release(ctx context.Context) error {
	if s.host == "" || s.released.Load() {
		return nil
	}
	release := func(c *child.Process) (struct{}, error) {
		err := c.Call(ctx, "env.release", params{"data": s.data}, nil)
		if errors.Is(err, envs.ErrGone) {
			err = nil
		}
		s.released.Store(err == nil)
		return struct{}{}, err
	}
	var err error
	if c := s.releaser(); c != nil {
		_, err = release(c)
	} else {
		_, err = borrow(ctx, s.program, roleEnvironment, release)
	}
	return err
}

// releaser returns a running process to release the snapshot, or nil if a spare one
// should. Where only so many can run, there may be no room for that.
func (s *ownSnapshot) releaser() *child.Process {
	if s.maker != nil && s.maker.Err() == nil {
		return s.maker
	}
	p := s.program
	p.mu.Lock()
	defer p.mu.Unlock()
	for c := range p.live {
		if p.first.Info.MaxOpen > 0 && c.Err() == nil {
			return c
		}
	}
	return nil
}

func (e *env) Save(ctx context.Context) (envs.Checkpoint, error) {
	if !e.can("snapshots") {
		if e.trail.Task == "" {
			return nil, fmt.Errorf("%s has no state to save; reset it first", e.program.opt.Name)
		}
		return trail{e.trail.Task, e.trail.Seed, slices.Clone(e.trail.Moves)}, nil
	}
	s := &ownSnapshot{program: e.program, maker: e.child}
	if e.can("release") {
		s.host = hostName()
	}
	saved, err := call[struct{ Data []byte }](ctx, e.child, "env.save", nil, nil, "data")
	if s.data = saved.Data; err != nil {
		return nil, err
	}
	return s, nil
}

func (e *env) Restore(ctx context.Context, c envs.Checkpoint) error {
	switch c := c.(type) {
	case trail:
		_, err := e.Reset(ctx, c.Task, c.Seed)
		for i := 0; i < len(c.Moves) && err == nil; i++ {
			err = e.make(ctx, c.Moves[i])
		}
		return err
	case *ownSnapshot:
		if e.can("snapshots") && !c.released.Load() {
			return e.child.Call(ctx, "env.restore", params{"data": c.data}, nil)
		}
	}
	return fmt.Errorf("%w: it was released, or %s did not make it", envs.ErrGone, e.program.opt.Name)
}

func (d driver) Decode(s envs.Snapshot) (envs.Checkpoint, error) {
	var t trail
	switch {
	case s.Version == 1 && s.Format == formatTrail && json.Unmarshal(s.Data, &t) == nil:
		return t, nil
	case s.Version == 1 && s.Format == formatOwn && (s.Host == "" || s.Host == hostName()):
		return &ownSnapshot{program: d.program, data: append([]byte{}, s.Data...), host: s.Host}, nil
	}
	return nil, unusable(s)
}

func unusable(s envs.Snapshot) error {
	return fmt.Errorf("%w: the snapshot, of format %q in version %d, is foreign, damaged or from another machine", envs.ErrGone, s.Format, s.Version)
}

func hostName() string {
	if name, _ := os.Hostname(); name != "" {
		return name
	}
	return "localhost"
}
