package sim

import (
	"testing"
	"time"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/sim/internal/paint"
)

// midEpisode returns a phone on which the next tap writes to a table.
func midEpisode(b *testing.B) (*Phone, envs.Checkpoint, envs.Action) {
	p := started(b, "bank.bill", 1, "open Bank", "tap Bills", "tap Water bill")
	return p, must(p.Save(ctx)), envs.Action{Kind: envs.Tap, Element: "button:Pay"}
}

// BenchmarkRestore times a restore and the first write, beside the same by way of JSON.
func BenchmarkRestore(b *testing.B) {
	p, saved, pay := midEpisode(b)
	var baseline float64
	perOp := func(b *testing.B) float64 { return float64(b.Elapsed()) / float64(b.N) }
	b.Run("json", func(b *testing.B) {
		for b.Loop() {
			check(p.SetState(p.document()))
		}
		baseline = perOp(b)
	})
	b.Run("write", func(b *testing.B) {
		for b.Loop() {
			check(p.Restore(ctx, saved))
			check(p.Step(ctx, pay))
		}
		b.ReportMetric(baseline/perOp(b), "x-json")
	})
	b.Run("fingerprint", func(b *testing.B) {
		for b.Loop() {
			check(p.Restore(ctx, saved))
			must(p.Fingerprint(ctx))
		}
	})
	b.Run("snapshot", func(b *testing.B) {
		for b.Loop() {
			must(calm().Decode(must(saved.Encode())))
		}
	})
}

// BenchmarkSteps runs every task from a checkpoint at its start, under the
// default faults. A step is Act, Step and Observe. A branch adds what a study
// does around the steps.
func BenchmarkSteps(b *testing.B) {
	d := must(New(Options{Faults: DefaultFaults()}))
	for _, name := range agents {
		var episodes []*episode
		var starts []envs.Checkpoint
		for _, task := range tasks(d) {
			e := begin(d, name, task.ID, 1, 1)
			e.act(envs.Turn{})
			episodes, starts = append(episodes, e), append(starts, must(e.Save(ctx)))
		}
		var memories [][]byte
		for _, e := range episodes {
			memories = append(memories, must(e.agent.Save(ctx)))
		}
		for _, mode := range []string{"bare", "branch"} {
			b.Run(name+"/"+mode, func(b *testing.B) {
				e, n := begin(d, name, "bank.bill", 1, 1), uint64(0)
				for b.Loop() {
					i := int(n/16) % len(episodes)
					n++
					e.goal = episodes[i].goal
					check(e.Restore(ctx, starts[i]))
					if mode == "branch" {
						observe(e.Phone)
						must(e.Fingerprint(ctx))
					}
					check(e.Reseed(ctx, n))
					check(e.agent.Load(ctx, memories[i], n))
					for e.act(envs.Turn{}) {
						if mode == "branch" {
							observe(e.Phone)
							check(e.Step(ctx, envs.Pause(500*time.Millisecond)))
						}
					}
					if mode == "branch" {
						must(e.Judge(ctx))
					}
				}
				b.ReportMetric(float64(e.steps)/b.Elapsed().Seconds(), "steps/s")
			})
		}
	}
}

func BenchmarkReset(b *testing.B) {
	p, all, n := open(calm()), tasks(calm()), 0
	for b.Loop() {
		n++
		must(p.Reset(ctx, all[n%len(all)].ID, uint64(n)))
	}
}

func BenchmarkScreenshot(b *testing.B) {
	o := observe(started(b, "contacts.add", 1, "open Contacts"))
	b.Run("paint", func(b *testing.B) {
		for b.Loop() {
			paint.Screen(o.App, o.Elements)
		}
	})
	b.Run("png", func(b *testing.B) {
		picture := paint.Screen(o.App, o.Elements)
		for b.Loop() {
			must(envs.ScreenshotOf(picture).PNG())
		}
	})
}
