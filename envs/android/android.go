// Package android runs a study on Android emulators, with their snapshots as forks.
// Its tasks are declared, or are AndroidWorld's.
//
// It is tested against the real adb server and a stand-in for the emulator, and is
// untested on an emulator itself. Run package envtest on yours before a study.
//
// Everything on a listed emulator is overwritten by the base snapshot. Of an
// emulator's snapshots, only those that this package made are ever deleted.
package android

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/forkgap/forkgap/envs"
)

// version changes whenever the same actions could have other results.
const version = "1"

// A Driver opens one environment on each emulator. Close it, to delete the
// snapshots that no study needs and to let other processes use the emulators.
type Driver struct {
	opt    Options
	pace   pace
	pool   *pool
	ledger *ledger
	site   *site

	mu      sync.Mutex
	catalog *catalog // Once it is read.
	open    map[*env]bool
}

// New checks the options. It starts nothing, and touches no emulator.
func New(opt Options) (*Driver, error) {
	if err := opt.complete(); err != nil {
		return nil, err
	}
	d := &Driver{opt: opt, pace: defaultPace(opt.Timeout), ledger: newLedger(opt.Records), site: &site{dir: opt.Folder}, open: map[*env]bool{}}
	d.pool = &pool{pace: &d.pace, refused: map[string]bool{}}
	for _, serial := range opt.Emulators {
		d.pool.emulators = append(d.pool.emulators, newEmulator(d, serial))
	}
	if opt.World == nil {
		if _, err := d.tasks(context.Background()); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// Describe implements [envs.Driver]. It needs no emulator.
func (d *Driver) Describe(ctx context.Context) (envs.Info, error) {
	c, err := d.tasks(ctx)
	if err != nil {
		return envs.Info{}, err
	}
	return envs.Info{
		Name: c.name, Version: strings.TrimSpace(version + " " + c.Version), SideEffects: len(d.opt.MayChange) > 0,
		MaxOpen: len(d.opt.Emulators), Tasks: slices.Clone(c.Tasks),
	}, nil
}

// Open implements [envs.Driver]. An emulator that cannot be used gives
// [envs.ErrStop], since its worker would otherwise turn every job into missing data.
func (d *Driver) Open(ctx context.Context) (envs.Env, error) {
	c, err := d.tasks(ctx)
	if err != nil {
		return nil, err
	}
	e := &env{driver: d, catalog: c}
	e.life, e.end = context.WithCancel(context.Background())
	if e.seat, err = d.pool.join(ctx, d.opt.Timeout); err != nil {
		return nil, err
	}
	d.mu.Lock()
	d.open[e] = true
	d.mu.Unlock()
	if err := e.attach(ctx); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// Close closes every environment, deletes the snapshots that no study holds, and
// unlocks the emulators. What it cannot delete, the next run does.
func (d *Driver) Close() error {
	d.mu.Lock()
	open := slices.Collect(maps.Keys(d.open))
	d.mu.Unlock()
	for _, e := range open {
		_ = e.Close() // It cannot fail.
	}
	d.ledger.letGo()
	errs := make([]error, len(d.pool.emulators))
	var all sync.WaitGroup
	for i, m := range d.pool.emulators {
		all.Go(func() { errs[i] = m.detach(context.Background()) })
	}
	all.Wait()
	return errors.Join(errs...)
}
