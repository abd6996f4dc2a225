package study_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/forkgap/forkgap/envs/study"
)

func TestALimitHoldsUntilItIsLifted(t *testing.T) {
	t.Parallel()
	for lift, limit := range map[string]func(*study.Plan){
		"calls": calls(200),
		"caps":  func(p *study.Plan) { connect(p, "cap", map[string]any{"calls": 100}) },
		"money": func(p *study.Plan) {
			p.Budget.Money = new(20.05)
			connect(p, "prices", map[string]any{"input": 1, "output": 10_000})
		},
	} {
		var c counter
		dir, warned := t.TempDir(), ""
		stops(t, c.study(limit), dir, study.Options{}, "to go on, raise")
		bare := c.study(func(p *study.Plan) { p.Budget.Steps = new(int64(1e6)) })
		bare.Warn = func(text string) { warned += text }
		for range 2 {
			stops(t, bare, dir, study.Options{}, "to go on, raise")
		}
		if c.Load() > 200 || !strings.Contains(warned, "which still hold") {
			t.Errorf("%s: without the limit, it made %d calls, and warned of %q", lift, c.Load(), warned)
		}
		bare.Plan.LiftLimits = []string{"all"}
		if _, err := bare.Run(t.Context(), dir, study.Options{}); !errors.Is(err, study.ErrInput) {
			t.Errorf("an unknown limit gave %v", err)
		}
		bare.Plan.LiftLimits = []string{lift}
		if g := run(t, bare, dir, study.Options{}); !g.Finished || len(g.Amendments) > 0 {
			t.Errorf("%s: once it is lifted, the gates are %+v", lift, g)
		}
	}
}
