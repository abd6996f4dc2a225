package engine

import (
	"bytes"
	"context"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"

	"github.com/forkgap/forkgap/cmd/forkgap-cluster/internal/devserver"
	"github.com/forkgap/forkgap/cmd/internal/app"
	"github.com/forkgap/forkgap/cmd/internal/cli"
	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/study"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAParcelAboveTemporalsLimit(t *testing.T) {
	devserver.Start(t)
	c := must((&Temporal{heartbeat: time.Minute}).dial(t.Context(), ""))
	defer c.Close()
	data := make([]byte, 5<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	p := must(pack(t.Context(), c, "queue", data))
	if back := must(p.open(t.Context(), c)); len(p.Data) > 0 || !bytes.Equal(back, data) {
		t.Errorf("%d bytes came back as %d, from %d parts", len(data), len(back), len(p.Parts))
	}
}

func TestAnotherVersionIsOnAnotherQueue(t *testing.T) {
	old, now := charter{"study", "v1", "same"}, charter{"study", "v2", "same"}
	if old.queue() == now.queue() || !strings.Contains(old.differs(now), "version v2") || old.differs(old) != "" {
		t.Errorf("they are on %s and %s, and differ %q", old.queue(), now.queue(), old.differs(now))
	}
}

// spread runs a study of the phone through the server, until it or ctx ends.
func spread(ctx context.Context, b *testing.B, more string, slots int, wrap func(envs.Driver) envs.Driver) *study.Gates {
	plan := must(study.ParsePlan("", []byte("environment: {kind: sim}\nagents: [{name: planner, kind: scripted}, {name: reactor, kind: scripted}]\npilot: {points: 0}\n"+more)))
	s := must(app.Assemble(ctx, plan, app.Site{}))
	s.Driver = wrap(s.Driver)
	e, member := &Temporal{heartbeat: 30 * time.Second}, cli.Member{Study: b.Name(), Warn: func(text string) { b.Log(text) }}
	ctx, stop := context.WithCancel(ctx)
	var working sync.WaitGroup
	defer working.Wait()
	defer stop()
	server := must(s.Serve(ctx, "worker", nil, study.Options{Workers: slots}))
	working.Go(func() { _ = e.Work(ctx, member, "worker", server) })
	c := must(e.Coordinate(ctx, member))
	defer c.Close()
	g, err := s.Run(ctx, b.TempDir(), study.Options{Dispatcher: c})
	if err != nil && ctx.Err() == nil {
		b.Fatal(err)
	}
	return g
}

// A sleeper takes 50 ms for each step.
type sleeper struct {
	envs.Driver
	envs.Env
	steps *atomic.Int64
}

func (s sleeper) Open(ctx context.Context) (_ envs.Env, err error) {
	s.Env, err = s.Driver.Open(ctx)
	return s, err
}

func (s sleeper) Step(ctx context.Context, a envs.Action) error {
	time.Sleep(50 * time.Millisecond)
	s.steps.Add(1)
	return s.Env.Step(ctx, a)
}

// BenchmarkSlots counts steps for 20 seconds, after 15 in which the gate is passed.
func BenchmarkSlots(b *testing.B) {
	devserver.Start(b)
	rate := func(slots int) (perSecond float64) {
		var steps atomic.Int64
		ctx, stop := context.WithCancel(b.Context())
		go func() {
			defer stop()
			time.Sleep(15 * time.Second)
			from, since := steps.Load(), time.Now()
			time.Sleep(20 * time.Second)
			perSecond = float64(steps.Load()-from) / time.Since(since).Seconds()
		}()
		more := "tasks: [contacts.add]\nseeds: 1000\nreplicates: 2\nfidelity: {checkpoints: 1}\ngates: {divergence: 0.99}"
		spread(ctx, b, more, slots, func(d envs.Driver) envs.Driver { return sleeper{Driver: d, steps: &steps} })
		return perSecond
	}
	for b.Loop() {
		one, many := rate(1), rate(16)
		b.ReportMetric(one, "steps/s-1-slot")
		b.ReportMetric(many, "steps/s-16-slots")
		b.ReportMetric(many/one, "ratio")
	}
}

// BenchmarkHistory runs over 100,000 branches, and asks the server what it then holds.
func BenchmarkHistory(b *testing.B) {
	devserver.Start(b)
	c := must((&Temporal{heartbeat: time.Minute}).dial(b.Context(), ""))
	defer c.Close()
	for b.Loop() {
		g := spread(b.Context(), b, "seeds: 4\nreplicates: 32", 2, func(d envs.Driver) envs.Driver { return d })
		time.Sleep(3 * time.Second) // The list of workflows lags.
		var workflows, events, largest, total int64
		for request := (&workflowservice.ListWorkflowExecutionsRequest{}); ; {
			page := must(c.ListWorkflow(b.Context(), request))
			for _, w := range page.GetExecutions() {
				workflows, events, largest, total = workflows+1, max(events, w.GetHistoryLength()), max(largest, w.GetHistorySizeBytes()), total+w.GetHistorySizeBytes()
			}
			if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
				break
			}
		}
		for name, n := range map[string]int64{"branches": int64(g.Counts.Branches), "workflows": workflows, "most-events": events, "largest-kB": largest / 1000, "total-kB": total / 1000} {
			b.ReportMetric(float64(n), name)
		}
	}
}
