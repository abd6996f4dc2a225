package study_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/internal/toy"
	"github.com/forkgap/forkgap/envs/study"
)

// A relay hands jobs to servers in this process, in turn.
type relay struct {
	t       *testing.T
	servers map[string]*study.Server
	drivers []*toy.Driver
	turn    atomic.Int64
	roaming bool // It ignores a job's home.
}

const secret = "sk-of-this-machine"

func newRelay(t *testing.T, hook func(context.Context, string) error) *relay {
	r := &relay{t: t, servers: map[string]*study.Server{}}
	for i := range 3 {
		d := &toy.Driver{Tasks: 12, Luck: 0.3, Hosted: true, Hook: hook}
		s := toyStudy(d, func(p *study.Plan) {
			p.Tasks, p.Seeds, p.Environment.Connection = []string{"t000"}, 9, map[string]any{"key": secret}
			p.Fidelity.Checkpoints, p.Gates.Divergence = 8, 0.5
		})
		server, err := s.Serve(t.Context(), fmt.Sprint(i), nil, study.Options{Workers: 2})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = server.Close() })
		r.servers[fmt.Sprint(i)], r.drivers = server, append(r.drivers, d)
	}
	return r
}

func (r *relay) Admit(_ context.Context, identity string) error {
	if identity != r.servers["0"].Identity() {
		return errors.New("refused")
	}
	return nil
}

func (r *relay) Do(ctx context.Context, job []byte, home string) ([]byte, string, error) {
	if home == "" || r.roaming {
		home = fmt.Sprint(r.turn.Add(1) % 3)
	}
	answer, err := r.servers[home].Do(ctx, job)
	if bytes.Contains(append(job, answer...), []byte(secret)) {
		r.t.Error("a connection left its machine")
	}
	return answer, home, err
}

func coordinated() *study.Study {
	return toyStudy(&toy.Driver{Tasks: 12, Luck: 0.3}, func(p *study.Plan) { p.Environment.Connection = map[string]any{"key": secret} })
}

func TestWorkersElsewhereGiveTheSameBytes(t *testing.T) {
	want := unbroken(t, coordinated())
	study.SetStint(t, 0) // Every batch comes back one branch at a time.
	r, dir := newRelay(t, nil), t.TempDir()
	if g := run(t, coordinated(), dir, study.Options{Dispatcher: r}); readFile(t, dir, "outcomes.csv") != want || g.Counts.Replayed > 0 {
		t.Errorf("the table differs, or %d branches were not run where their snapshot lay", g.Counts.Replayed)
	}
	if n := held(r.drivers[0]) + held(r.drivers[1]) + held(r.drivers[2]); n > 0 {
		t.Errorf("%d snapshots were left", n)
	}

	other := coordinated()
	other.Plan.Seed++
	if _, err := other.Run(t.Context(), t.TempDir(), study.Options{Dispatcher: r}); err == nil {
		t.Error("another study has the same identity")
	}
}

func TestAWorkersStopEndsTheRun(t *testing.T) {
	r := newRelay(t, func(context.Context, string) error { return fmt.Errorf("%w: the cap is met", envs.ErrStop) })
	if _, err := coordinated().Run(t.Context(), t.TempDir(), study.Options{Dispatcher: r}); !errors.Is(err, envs.ErrStop) || !strings.HasSuffix(err.Error(), ": the cap is met") {
		t.Errorf("it gave %v", err)
	}
}
