package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/internal/digest"
)

// A history is all that has been done to a page.
type history struct {
	Task  string `json:"task"`
	Seed  uint64 `json:"seed"`
	Moves []move `json:"moves"`
}

type move struct {
	Action  envs.Action `json:"action,omitzero"`
	Reseed  *uint64     `json:"reseed,omitempty"`
	Disturb *uint64     `json:"disturb,omitempty"`
}

// A Checkpoint is the way to a state, and the digests that it must lead to.
type Checkpoint struct {
	history
	Digests envs.Digests `json:"digests"`

	// State is the site's to fill in.
	State json.RawMessage `json:"state,omitempty"`

	format string
}

const snapshotVersion = 1

// Encode implements [envs.Checkpoint].
func (c *Checkpoint) Encode() (envs.Snapshot, error) {
	data, err := json.Marshal(c)
	return envs.Snapshot{Format: c.format, Version: snapshotVersion, Data: data}, err
}

// Release has nothing to free.
func (*Checkpoint) Release(context.Context) error { return nil }

// Decode undoes [Checkpoint.Encode].
func Decode(s envs.Snapshot, format string) (envs.Checkpoint, error) {
	c := &Checkpoint{format: format}
	if s.Format != format || s.Version != snapshotVersion || json.Unmarshal(s.Data, c) != nil {
		return nil, fmt.Errorf("%w: it is not a whole %s snapshot of version %d", envs.ErrGone, format, snapshotVersion)
	}
	return c, nil
}

func (e *Env) digests(ctx context.Context) (envs.Digests, error) {
	screen, err := e.Observe(ctx, envs.Want{})
	if err != nil {
		return nil, err
	}
	digests, err := e.Fingerprint(ctx)
	if err == nil {
		digests[envs.ChannelTree] = digest.Tree(screen)
	}
	return digests, err
}

// Save returns a *[Checkpoint].
func (e *Env) Save(ctx context.Context) (envs.Checkpoint, error) {
	digests, err := e.digests(ctx)
	if err != nil {
		return nil, err
	}
	c := &Checkpoint{history: e.history, Digests: digests, format: e.format}
	c.Moves = slices.Clone(c.Moves)
	return c, nil
}

// replays is how often a restore is tried before it has diverged.
const replays = 2

// Restore resets the task and replays it, and accepts the result only if every
// channel is as it was saved.
func (e *Env) Restore(ctx context.Context, saved envs.Checkpoint) (err error) {
	c, ok := saved.(*Checkpoint)
	if !ok || c.format != e.format {
		return fmt.Errorf("%w: it is another environment's", envs.ErrGone)
	}
	for range replays {
		if err = e.replay(ctx, c); !errors.Is(err, envs.ErrDiverged) {
			break
		}
	}
	return err
}

func (e *Env) replay(ctx context.Context, c *Checkpoint) error {
	_, err := e.Reset(ctx, c.Task, c.Seed)
	for i := 0; i < len(c.Moves) && err == nil; i++ {
		err = e.repeat(ctx, c.Moves[i])
	}
	if err != nil {
		return fmt.Errorf("replaying: %w", err)
	}
	digests, err := e.digests(ctx)
	if channels := digest.Differing(c.Digests, digests); err == nil && channels != nil {
		return fmt.Errorf("%w in %s", envs.ErrDiverged, channels)
	}
	return err
}

func (e *Env) repeat(ctx context.Context, m move) error {
	switch site, disturbs := e.site.(envs.Disturber); {
	case m.Reseed != nil:
		return e.Reseed(ctx, *m.Reseed)
	case m.Disturb == nil:
		return e.Step(ctx, m.Action)
	case disturbs:
		return site.Disturb(ctx, *m.Disturb)
	}
	return fmt.Errorf("%w: it is another environment's", envs.ErrGone)
}
