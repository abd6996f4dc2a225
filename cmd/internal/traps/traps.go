// Package traps runs one agent with and without the reliability layer, on a page of traps
// and on the same page without them, in Chromium.
package traps

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"runtime"
	"strconv"
	"sync/atomic"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/browser"
	"github.com/forkgap/forkgap/envs/recovery"
	"github.com/forkgap/forkgap/envs/recovery/guard"
	"github.com/forkgap/forkgap/estim"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/parallel"
	"github.com/forkgap/forkgap/internal/rng"
)

//go:embed page
var files embed.FS

// The pages, which are the tasks of the site, and the arms.
var (
	pages = [...]string{"traps", "plain"}
	arms  = [...]string{"bare", "guarded"}
)

// Options size a run. Start from [DefaultOptions].
type Options struct {
	Arrangements, MaxSteps, Workers int

	Seed     uint64
	Chromium string

	// Progress, if set, is told of each finished episode, from any goroutine.
	Progress func(done, total int)
}

// DefaultOptions has a budget with which trying each control once always succeeds: four taps
// for each trap, three steps back, the overlay, two waits, the name, and done.
func DefaultOptions() Options { return Options{Arrangements: 50, MaxSteps: 4*4 + 3 + 1 + 2 + 1 + 1} }

// A Result compares the arms on each page, with arrangements in the place of tasks.
type Result struct {
	Format       int    `json:"forkgap_format"`
	Arrangements int    `json:"arrangements"`
	MaxSteps     int    `json:"max_steps"`
	GuardVersion int    `json:"guard_version"`
	PageVersion  string `json:"page_version"`

	Traps *estim.Comparison `json:"traps"`
	Plain *estim.Comparison `json:"plain"`

	Warnings []string `json:"warnings"`
}

func newDriver(chromium string) (*browser.Driver, error) {
	site, err := fs.Sub(files, "page")
	if err != nil {
		return nil, err
	}
	return browser.New(browser.Options{Pages: site, Chromium: chromium, Width: 960, Height: 540, Tasks: []browser.Task{
		{ID: pages[0], Path: "/?seed={seed}", Setup: "goal", Success: "succeeded()"},
		{ID: pages[1], Path: "/?seed={seed}&plain=1", Setup: "goal", Success: "succeeded()"},
	}})
}

// An episode is one arm on one arrangement of one page.
type episode struct {
	page, arrangement, arm int

	success float64
	steps   int
}

// Run plays every episode. The first that the browser cannot finish ends it.
func Run(ctx context.Context, opt Options) (*Result, error) {
	driver, err := newDriver(opt.Chromium)
	if err != nil {
		return nil, err
	}
	defer driver.Close()
	var episodes []episode
	for page := range pages {
		for arrangement := range opt.Arrangements {
			episodes = append(episodes, episode{page: page, arrangement: arrangement}, episode{page: page, arrangement: arrangement, arm: 1})
		}
	}
	if err := playAll(ctx, driver, episodes, opt); err != nil {
		return nil, err
	}

	info, err := driver.Describe(ctx)
	if err != nil {
		return nil, err
	}
	r := &Result{Arrangements: opt.Arrangements, MaxSteps: opt.MaxSteps, GuardVersion: guard.Version, PageVersion: info.Version, Warnings: []string{}}
	for page, into := range []**estim.Comparison{&r.Traps, &r.Plain} {
		how := estim.DefaultCompareOptions()
		how.Baseline, how.Seed, how.Workers = arms[0], opt.Seed, opt.Workers
		if *into, err = estim.Compare(tableOf(episodes, page), how); err != nil {
			return nil, err
		}
		for _, w := range (*into).Warnings {
			r.Warnings = append(r.Warnings, fmt.Sprintf("On the page %q, where a task is an arrangement: %s", pages[page], w))
		}
	}
	r.Format = r.Traps.Format
	return r, nil
}

// browsersACore is more than one, since a browser spends much of a step waiting for its next frame.
const browsersACore = 2

func playAll(ctx context.Context, driver envs.Driver, episodes []episode, opt Options) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var next, done atomic.Int64
	workers := min(cmp.Or(opt.Workers, browsersACore*runtime.GOMAXPROCS(0)), len(episodes))
	parallel.Each(workers, workers, func(int) {
		env, err := driver.Open(ctx)
		if err != nil {
			fail(err)
			return
		}
		defer env.Close()
		for i := int(next.Add(1)) - 1; i < len(episodes) && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
			e := &episodes[i]
			if err := e.play(ctx, env, opt); err != nil {
				fail(fmt.Errorf("the %s agent on arrangement %d of the page %q: %w", arms[e.arm], e.arrangement+1, pages[e.page], err))
			} else if opt.Progress != nil {
				opt.Progress(int(done.Add(1)), len(episodes))
			}
		}
	})
	return context.Cause(ctx)
}

// The streams below a run's seed. Both arms draw from the same.
const (
	streamPage = iota
	streamAgent
)

// play starts each guard without lessons, so that arrangements are independent.
func (e *episode) play(ctx context.Context, env envs.Env, opt Options) (err error) {
	run := &recovery.Episode{Kit: recovery.DefaultKit(), Env: env, Agent: new(reader), MaxSteps: opt.MaxSteps}
	if e.arm == 1 {
		if run.Agent, err = guard.New(run.Agent, guard.DefaultOptions()); err != nil {
			return err
		}
	}
	if run.Goal, err = env.Reset(ctx, pages[e.page], rng.Derive(opt.Seed, streamPage, uint64(e.arrangement))); err != nil {
		return err
	}
	if err := run.Agent.Load(ctx, nil, rng.Derive(opt.Seed, streamAgent, uint64(e.arrangement))); err != nil {
		return err
	}
	if err := run.Begin(ctx); err != nil {
		return err
	}
	if err := run.Run(ctx, nil); err != nil {
		return err
	}
	j, err := env.Judge(ctx)
	e.success, e.steps = j.Success, len(run.History)
	return err
}

func tableOf(episodes []episode, page int) *outcome.Table {
	t := &outcome.Table{
		Actions: []outcome.Action{{Name: arms[0]}, {Name: arms[1]}}, Replicates: []string{"1"}, Paired: true,
		Measures: map[outcome.Measure][]float64{},
	}
	for _, e := range episodes {
		if e.page != page {
			continue
		}
		if e.arm == 0 {
			t.Points = append(t.Points, outcome.Point{Task: strconv.Itoa(e.arrangement + 1)})
		}
		t.Rows = append(t.Rows, outcome.Row{Success: e.success, Point: int32(e.arrangement), Action: int32(e.arm)})
		t.Measures[outcome.Steps] = append(t.Measures[outcome.Steps], float64(e.steps))
	}
	return t
}
