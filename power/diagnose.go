package power

import (
	"context"

	"github.com/forkgap/forkgap/estim"
)

// A Goal is something that a study can achieve.
type Goal string

// A study clears when its lower end is above the threshold that Go needs. That
// shows a real gap, even where the estimate is too low for Go.
const (
	GoalGo     Goal = "go"
	GoalClears Goal = "clears"
	GoalKill   Goal = "kill"
)

func (l *lab) achieves(goal Goal) func(Study) bool {
	if goal == GoalClears {
		return func(s Study) bool { return float64(s.Lower) > l.Rule.Thresholds.GoLower }
	}
	return func(s Study) bool { return s.Verdict == estim.Verdict(goal) }
}

func (l *lab) rate(studies []Study, happened func(Study) bool) Rate {
	return rateOf(studies, l.natures, happened)
}

// A Diagnosis says how a design behaves in a world. Every interval is one of
// Monte Carlo error.
type Diagnosis struct {
	World  World  `json:"world"`
	Design Design `json:"design"`

	Go           Rate `json:"go"`
	Kill         Rate `json:"kill"`
	Inconclusive Rate `json:"inconclusive"`
	Clears       Rate `json:"clears"`   // See [GoalClears].
	Coverage     Rate `json:"coverage"` // The interval holds the study's Truth.

	Bias  estim.Interval `json:"bias"`  // The estimate less the study's Truth.
	Width estim.Interval `json:"width"` // Of the interval.
}

// Diagnose sums up the studies of [Simulate].
func Diagnose(ctx context.Context, w World, d Design, opt Options) (*Diagnosis, error) {
	l, err := newJudgingLab(w, d, opt)
	if err != nil {
		return nil, err
	}
	studies, err := l.simulate(ctx, w.Gap, l.design, opt.Studies)
	if err != nil {
		return nil, err
	}
	return &Diagnosis{
		World: l.world, Design: l.design,
		Go:           l.rate(studies, l.achieves(GoalGo)),
		Kill:         l.rate(studies, l.achieves(GoalKill)),
		Inconclusive: l.rate(studies, func(s Study) bool { return s.Verdict == estim.Inconclusive }),
		Clears:       l.rate(studies, l.achieves(GoalClears)),
		Coverage:     l.rate(studies, func(s Study) bool { return s.Lower <= s.Truth && s.Truth <= s.Upper }),
		Bias:         meanOf(studies, func(s Study) estim.Number { return s.Estimate - s.Truth }),
		Width:        meanOf(studies, func(s Study) estim.Number { return s.Upper - s.Lower }),
	}, nil
}
