package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/recovery"
	"github.com/forkgap/forkgap/envs/study"
)

// Doctor checks a plan's parts. Unlike [Assemble], it goes on without a part that
// cannot be made. The timeout must be above zero.
func Doctor(ctx context.Context, plan *study.Plan, site Site, opt study.CheckOptions) (*study.Checkup, error) {
	if site.Warn == nil {
		site.Warn = func(string) {}
	}
	a := &assembly{Site: site, plan: plan, versions: map[string]func(context.Context) (string, error){}}
	d := &doctor{assembly: a, timeout: opt.Timeout}
	d.study = &study.Study{Plan: plan, Versions: d.readVersions}
	defer d.close(ctx)
	d.makeDriver()
	d.makeAgents()
	d.makeKit(ctx)

	checkup, err := d.study.Check(ctx, opt)
	if err != nil {
		return nil, err
	}
	checkup.Checks, checkup.Passed = slices.Concat(d.failed, checkup.Checks), checkup.Passed && d.failed == nil
	return checkup, nil
}

type doctor struct {
	*assembly
	study   *study.Study
	timeout time.Duration
	failed  []study.Check // The parts that the checks must do without.
}

func (d *doctor) fail(part string, err error) {
	detail := strings.Replace(err.Error(), study.ErrInput.Error()+": ", "", 1)
	d.failed = append(d.failed, study.Check{Part: part, Name: "start", Status: "failed", Detail: detail, Fix: "mend it and check again, since the other checks went on without this part"})
}

// An unmade driver gives the reason why there is none.
type unmade struct{ err error }

func (u unmade) Describe(context.Context) (envs.Info, error)   { return envs.Info{}, u.err }
func (u unmade) Open(context.Context) (envs.Env, error)        { return nil, u.err }
func (u unmade) Decode(envs.Snapshot) (envs.Checkpoint, error) { return nil, u.err }

func (d *doctor) makeDriver() {
	newDriver, err := kindOf(d.plan.Environment, "environment", driverKinds)
	if err == nil {
		d.environment, err = newDriver(d.assembly, d.plan.Environment)
	}
	if err != nil {
		d.environment = unmade{err}
	} else if closer, ok := d.environment.(io.Closer); ok {
		d.closers = append(d.closers, closer)
	}
	if d.study.Driver = d.environment; d.plan.Judge == nil || err != nil {
		return
	}
	withJudge, err := kindOf(*d.plan.Judge, "judge", judgeKinds)
	if err == nil {
		d.study.Driver, err = withJudge(d.assembly, *d.plan.Judge)
	}
	if err != nil {
		d.study.Driver = d.environment
		d.fail("judge", err)
	}
}

func (d *doctor) makeAgents() {
	makers := map[string]agentMaker{}
	for _, part := range d.plan.Agents {
		newMaker, err := kindOf(part, "agent", agentKinds)
		if _, absent := d.environment.(unmade); absent && part.Kind == "scripted" {
			err = errors.New("its script comes from the environment; mend that first")
		} else if err == nil {
			makers[part.Name], err = newMaker(d.assembly, part)
		}
		if err != nil {
			makers[part.Name] = func(context.Context) (envs.Agent, error) { return nil, err }
		}
	}
	d.study.NewAgent = func(ctx context.Context, name string) (envs.Agent, error) { return makers[name](ctx) }
}

// makeKit gives each part an assembly and a kit of its own until it has answered,
// since one that hangs may go on using them.
func (d *doctor) makeKit(ctx context.Context) {
	d.study.Kit = recovery.DefaultKit()
	for _, part := range d.plan.Recovery.Parts {
		own, kit := *d.assembly, *d.study.Kit
		own.closers, own.versions, kit.Macros = slices.Clone(own.closers), maps.Clone(own.versions), slices.Clone(kit.Macros)
		change, err := kindOf(part, "recovery part", kitKinds)
		if err != nil {
			d.fail("recovery", err)
			continue
		}
		answered, err := d.within(ctx, func(ctx context.Context) error { return change(ctx, &own, part, &kit) })
		if answered {
			d.closers = own.closers
		}
		if err != nil {
			d.fail("recovery", err)
		} else {
			d.versions, d.study.Kit = own.versions, &kit
		}
	}
}

// within gives up on work that takes too long. Work that ends in time keeps its
// context, on which a process that it started may depend.
func (d *doctor) within(ctx context.Context, work func(context.Context) error) (answered bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	timer, done := time.AfterFunc(d.timeout, cancel), make(chan error, 1)
	defer timer.Stop()
	go func() { done <- work(ctx) }()
	select {
	case err = <-done:
		if ctx.Err() == nil {
			return true, err
		}
		answered = true
	case <-ctx.Done():
		select { // It may need a moment to end what it started.
		case <-done:
			answered = true
		case <-time.After(min(d.timeout, time.Second)):
		}
	}
	return answered, fmt.Errorf("there was no answer for %v; see that it is not stuck, or raise --timeout", d.timeout)
}

func (d *doctor) close(ctx context.Context) {
	if _, err := d.within(context.WithoutCancel(ctx), func(context.Context) error { return closeAll(d.closers) }); err != nil {
		d.Warn(fmt.Sprintf("Cleaning up failed: %v.", err))
	}
}
