package study_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/internal/toy"
	"github.com/forkgap/forkgap/envs/study"
)

// A farm is toys whose snapshots lie on one machine each, as an emulator's do.
type farm struct {
	*toy.Driver
	owners sync.Map
	strays atomic.Int64
}

type machine struct {
	envs.Env
	farm *farm
}

func (f *farm) Open(ctx context.Context) (envs.Env, error) {
	env, err := f.Driver.Open(ctx)
	return &machine{env, f}, err
}

func nameOf(c envs.Checkpoint) string {
	s, _ := c.Encode()
	return string(s.Data)
}

func (m *machine) Save(ctx context.Context) (envs.Checkpoint, error) {
	c, err := m.Env.Save(ctx)
	m.farm.owners.Store(nameOf(c), m)
	return c, err
}

func (m *machine) Restore(ctx context.Context, c envs.Checkpoint) error {
	if owner, _ := m.farm.owners.Load(nameOf(c)); owner != m {
		m.farm.strays.Add(1)
	}
	return m.Env.Restore(ctx, c)
}

func TestAPointIsForkedWhereItsSnapshotLies(t *testing.T) {
	f := &farm{Driver: &toy.Driver{Tasks: 40, Hosted: true}}
	s := toyStudy(f.Driver, nil)
	s.Driver = f
	if g := run(t, s, t.TempDir(), study.Options{Workers: 4}); g.Counts.Branches == 0 || f.strays.Load() > 0 {
		t.Errorf("%d of %d branches ran on another machine", f.strays.Load(), g.Counts.Branches)
	}
}
