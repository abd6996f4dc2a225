// Package android runs a study on Android emulators, with their snapshots as forks.
// Its tasks are declared, or are AndroidWorld's.
//
// It has been run against the real adb server and a stand-in for the emulator, and
// never against an emulator itself. Run package envtest on yours before a study.
//
// Everything on a listed emulator is overwritten by the base snapshot. Of an
// emulator's snapshots, only those that this package made are ever deleted.
package android

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/android/internal/state"
	"github.com/forkgap/forkgap/envs/android/internal/world"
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

// A catalog is the tasks and apps of either kind.
type catalog struct {
	world.Catalog
	name    string
	watched []string // The packages whose data count in every task.
}

func (d *Driver) tasks(ctx context.Context) (*catalog, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.catalog != nil {
		return d.catalog, nil
	}
	c := &catalog{name: "android", Catalog: declaredCatalog(d.opt.Tasks)}
	if w := d.opt.World; w != nil {
		theirs, err := world.Describe(ctx, w.options())
		if err != nil {
			return nil, err
		}
		c.name, c.Catalog = "androidworld", *theirs
	}
	apps := map[string]string{}
	for _, from := range []map[string]string{c.Apps, d.opt.Apps} {
		for name, pkg := range from {
			apps[strings.ToLower(name)] = pkg
		}
	}
	c.Apps, c.watched = apps, slices.AppendSeq(slices.Clone(d.opt.Watch), maps.Values(d.opt.Apps))
	if err := d.opt.checkExpectations(c.Tasks); err != nil {
		return nil, err
	}
	d.catalog = c
	return c, nil
}

// packages returns those whose data count in a task.
func (c *catalog) packages(task string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.watched, c.Packages[task]))))
}

// resolve returns the package that a name opens, or nothing.
func (c *catalog) resolve(name string) string {
	name = strings.TrimSpace(name)
	if pkg, ok := c.Apps[strings.ToLower(name)]; ok || !packageName.MatchString(name) {
		return pkg
	}
	return name
}

// appName returns the shortest name of a package, or the package if it has none.
func (c *catalog) appName(pkg string) string {
	best := ""
	for name, p := range c.Apps {
		if p == pkg && (best == "" || cmp.Or(len(name)-len(best), strings.Compare(name, best)) < 0) {
			best = name
		}
	}
	return cmp.Or(best, pkg)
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

// stop returns an error that ends a run until a person has acted.
func stop(format string, args ...any) error {
	return fmt.Errorf("%w: %w", envs.ErrStop, fmt.Errorf(format, args...))
}

// expected returns what a task may change, and whether that is declared.
func (o *Options) expected(task string) (_ state.Patterns, declared bool) {
	var patterns []string
	for tasks, changes := range o.MayChange {
		if state.Compile(tasks).Match(task) {
			patterns, declared = append(patterns, changes...), true
		}
	}
	return state.Compile(patterns...), declared
}
