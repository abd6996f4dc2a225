package world

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/internal/child"
)

// A Device says how adb reaches an emulator.
type Device struct {
	ADB, Serial string

	// ServerPort is that of the adb server, or 0 for adb's own choice.
	ServerPort int
}

// A Session is one task at a time on one device. Only one goroutine uses it at a
// time, except that Close may be called while another call hangs.
type Session struct {
	opt    Options
	device Device

	used bool // The child has run a task's code.

	mu      sync.Mutex // Guards what Close touches.
	process *child.Process
	closed  bool
}

var errClosed = errors.New("the AndroidWorld session is closed")

// Open starts AndroidWorld, without touching the device.
func Open(ctx context.Context, opt Options, d Device) (*Session, error) {
	if d.Serial == "" {
		return nil, errors.New("AndroidWorld has no device; give its serial, such as emulator-5554")
	}
	p, err := launch(ctx, opt, d)
	if err != nil {
		return nil, err
	}
	return &Session{opt: opt, device: d, process: p}, nil
}

// Start initialises a task on the device, and returns its instruction. The device
// must be as its base snapshot has it, since no earlier task is torn down.
func (s *Session) Start(ctx context.Context, task string, seed uint64) (goal string, err error) {
	// A task may shuffle a list that its module keeps. Only in a new process does
	// the seed alone settle the instance.
	if err := s.prepare(ctx, s.used); err != nil {
		return "", err
	}
	err = s.process.Call(ctx, "start", map[string]any{"task": task, "seed": seed}, &goal)
	return goal, err
}

// Save returns what the task keeps on the host, such as the rows that it read
// before the episode.
func (s *Session) Save(ctx context.Context) ([]byte, error) {
	var state string
	if err := s.process.Call(ctx, "save", nil, &state); err != nil {
		return nil, err
	}
	return []byte(state), nil
}

// Load takes up a task that any session saved, without touching the device and
// without running code that the state names. It returns [envs.ErrGone] for a state
// that it cannot use.
func (s *Session) Load(ctx context.Context, state []byte) error {
	if len(state) == 0 {
		return fmt.Errorf("%w: it holds no AndroidWorld task", envs.ErrGone)
	}
	if err := s.prepare(ctx, false); err != nil {
		return err
	}
	return s.process.Call(ctx, "load", map[string]any{"state": string(state)}, nil)
}

// Judge scores the episode as AndroidWorld's runner does: 0 unless the agent said
// that it was done. It may disturb the device. A judge that raises an exception,
// or loses the device, gives an error.
func (s *Session) Judge(ctx context.Context, answer string, done bool) (score float64, err error) {
	err = s.process.Call(ctx, "judge", map[string]any{"answer": answer, "done": done}, &score)
	return score, err
}

// prepare readies a child for a new task. It replaces one that has ended, or any
// if fresh is set.
func (s *Session) prepare(ctx context.Context, fresh bool) error {
	if s.used = true; !fresh && s.process.Err() == nil {
		return nil
	}
	s.mu.Lock()
	closed := s.closed
	s.mu.Unlock()
	if closed {
		return errClosed
	}
	_ = s.process.Close() // It has nothing to lose.
	p, err := launch(ctx, s.opt, s.device)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errors.Join(errClosed, p.Close())
	}
	s.process = p
	return nil
}

// Close ends the child, and leaves the device as it is.
func (s *Session) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	return s.process.Close()
}
