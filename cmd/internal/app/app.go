// Package app joins a study file to the environments and agents that forkgap ships.
package app

import (
	"context"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/recovery"
	"github.com/forkgap/forkgap/envs/study"
)

// A kind checks its part of a plan, and makes that part.
type (
	driverKind func(a *assembly, part study.Part) (envs.Driver, error)
	agentKind  func(a *assembly, part study.Part) (agentMaker, error)

	// A judgeKind returns a driver like a.environment, but for its judge.
	judgeKind func(a *assembly, part study.Part) (envs.Driver, error)

	// A kitKind changes a kit. It may start its code, to learn what that offers.
	kitKind func(ctx context.Context, a *assembly, part study.Part, kit *recovery.Kit) error

	agentMaker func(context.Context) (envs.Agent, error)
)

// The values that the key kind can have.
var (
	driverKinds = map[string]driverKind{
		"sim": newPhone, "browser": newBrowser, "mobilegym": newMobileGym,
		"android": newAndroid, "androidworld": newAndroidWorld, "bridge": newBridgedDriver,
	}
	agentKinds = map[string]agentKind{"scripted": newScripted, "llm": newModelAgent, "bridge": newBridgedAgent}
	judgeKinds = map[string]judgeKind{"bridge": newBridgedJudge}
	kitKinds   = map[string]kitKind{"bridge": addBridgedParts}
)

// A Site is where a study runs.
type Site struct {
	// Origin is the study file's folder, from which its paths start.
	Origin string

	// Dir is the study's folder, which may not exist yet. It is empty if there is none.
	Dir string

	// Warn, if set, is told of what a person should know at once, from any goroutine.
	Warn func(text string)
}

// An assembly is a study while its parts are being made.
type assembly struct {
	Site
	plan        *study.Plan
	environment envs.Driver // Before any judge is put around it.

	closers  []io.Closer
	versions map[string]func(context.Context) (string, error) // See [study.Study.Versions].
}

// path returns where a path in the study file leads.
func (a *assembly) path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(a.Origin, path)
}

// A Study is ready to run, and is to be closed afterwards.
type Study struct {
	*study.Study
	closers []io.Closer
}

// Close ends whatever the study's parts have started.
func (s *Study) Close() error { return closeAll(s.closers) }

func closeAll(closers []io.Closer) (err error) {
	for _, c := range slices.Backward(closers) {
		err = errors.Join(err, c.Close())
	}
	return err
}

// Assemble returns the study that a plan describes. It checks every part's
// settings, and starts nothing but the parts of recovery.
func Assemble(ctx context.Context, plan *study.Plan, site Site) (*Study, error) {
	if site.Warn == nil {
		site.Warn = func(string) {}
	}
	a := &assembly{Site: site, plan: plan, versions: map[string]func(context.Context) (string, error){}}
	s := &study.Study{Plan: plan, Versions: a.readVersions}
	for _, add := range []func(context.Context, *study.Study) error{a.addDriver, a.addAgents, a.addKit, a.addSelector} {
		if err := add(ctx, s); err != nil {
			_ = closeAll(a.closers) // The first error says more.
			return nil, err
		}
	}
	return &Study{s, a.closers}, nil
}

func (a *assembly) addDriver(_ context.Context, s *study.Study) error {
	newDriver, err := kindOf(a.plan.Environment, "environment", driverKinds)
	if err != nil {
		return err
	}
	if a.environment, err = newDriver(a, a.plan.Environment); err != nil {
		return err
	}
	if closer, ok := a.environment.(io.Closer); ok {
		a.closers = append(a.closers, closer)
	}
	if s.Driver = a.environment; a.plan.Judge == nil {
		return nil
	}
	withJudge, err := kindOf(*a.plan.Judge, "judge", judgeKinds)
	if err == nil {
		s.Driver, err = withJudge(a, *a.plan.Judge)
	}
	return err
}

func (a *assembly) addAgents(_ context.Context, s *study.Study) error {
	makers := map[string]agentMaker{}
	for _, part := range a.plan.Agents {
		newMaker, err := kindOf(part, "agent", agentKinds)
		if err != nil {
			return err
		}
		if makers[part.Name], err = newMaker(a, part); err != nil {
			return err
		}
	}
	s.NewAgent = func(ctx context.Context, name string) (envs.Agent, error) { return makers[name](ctx) }
	return nil
}

func (a *assembly) addKit(ctx context.Context, s *study.Study) error {
	s.Kit = recovery.DefaultKit()
	for _, part := range a.plan.Recovery.Parts {
		change, err := kindOf(part, "recovery part", kitKinds)
		if err == nil {
			err = change(ctx, a, part, s.Kit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *assembly) readVersions(ctx context.Context) (versions map[string]string, err error) {
	versions = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(a.versions)) {
		if versions[name], err = a.versions[name](ctx); err != nil {
			return nil, err
		}
	}
	return versions, nil
}

func kindOf[K any](part study.Part, what string, kinds map[string]K) (K, error) {
	kind, ok := kinds[part.Kind]
	if !ok {
		return kind, part.Errorf("kind", "the %s's kind is %q; use %s", what, part.Kind, names(kinds))
	}
	return kind, nil
}

func names[V any](m map[string]V) string { return strings.Join(slices.Sorted(maps.Keys(m)), ", ") }
