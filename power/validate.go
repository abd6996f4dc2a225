package power

import (
	"context"

	"github.com/forkgap/forkgap/estim"
	"github.com/forkgap/forkgap/internal/exact"
)

// A Rule is a way to reach a verdict.
type Rule string

const (
	// ForkgapRule is the verdict of [estim.Gap].
	ForkgapRule Rule = "forkgap"

	// PluginRule applies the same thresholds to the plug-in, with its textbook
	// interval.
	PluginRule Rule = "plugin"

	// CrossFitRule does likewise with the plain cross-fit.
	CrossFitRule Rule = "cross_fit"

	// ShareRule says Kill if some one macro is near the best at 85% of the
	// points, and Go if none is.
	ShareRule Rule = "share_85"
)

const customaryShare = 0.85

// A Curve is one rule's operating characteristic in one world.
type Curve struct {
	Rule   Rule         `json:"rule"`
	Points []CurvePoint `json:"points"`
}

// A CurvePoint is how a rule behaves at one true gap.
type CurvePoint struct {
	Gap  float64 `json:"gap"`
	Go   Rate    `json:"go"`
	Kill Rate    `json:"kill"`

	// Go is wrong where a study's Truth is at most the threshold of the lower end,
	// and Kill where it is at least Kill's threshold. These are shares of all studies.
	WrongGo   Rate `json:"wrong_go"`
	WrongKill Rate `json:"wrong_kill"`

	// These are set where that happened clearly more often than the level allows.
	FalseGo   bool `json:"false_go"`
	FalseKill bool `json:"false_kill"`
}

// A Validation sets the verdict beside its rivals in one world.
type Validation struct {
	World  World   `json:"world"`
	Design Design  `json:"design"`
	Curves []Curve `json:"curves"`

	// Skipped lists the gaps that the world cannot hold.
	Skipped []float64 `json:"skipped_gaps,omitempty"`
}

// clearly is the chance that one honest rate is marked as too high. It is small
// because a validation has hundreds of rates.
const clearly = 0.001

// Validate gives each rule's rates of Go and Kill at each true gap, from the
// same studies. It ignores w.Gap.
func Validate(ctx context.Context, w World, d Design, gaps []float64, opt Options) (*Validation, error) {
	w.Gap, opt.Rule.Scope = 0, estim.Estimators
	l, err := newJudgingLab(w, d, opt)
	if err != nil {
		return nil, err
	}
	v := &Validation{World: l.world, Design: l.design, Curves: []Curve{{Rule: ForkgapRule}, {Rule: PluginRule}, {Rule: CrossFitRule}, {Rule: ShareRule}}}
	t, allowed, most := l.Rule.Thresholds, (1-l.Rule.Level)/2, l.mostGap()
	tooOften := func(r Rate) bool {
		return exact.Lower(float64(r.Estimate)*float64(r.Studies), float64(r.Studies), clearly) > allowed
	}
	for _, w.Gap = range gaps {
		if err := w.check(); err != nil {
			return nil, err
		}
		if w.Gap > most {
			v.Skipped = append(v.Skipped, w.Gap)
			continue
		}
		studies, err := l.simulate(ctx, w.Gap, l.design, opt.Studies)
		if err != nil {
			return nil, err
		}
		for i := range v.Curves {
			c := &v.Curves[i]
			rate := func(verdict estim.Verdict, from, to float64) Rate {
				return l.rate(studies, func(s Study) bool {
					return c.Rule.verdict(s, t) == verdict && from <= float64(s.Truth) && float64(s.Truth) <= to
				})
			}
			p := CurvePoint{
				Gap: w.Gap, Go: rate(estim.Go, 0, 1), Kill: rate(estim.Kill, 0, 1),
				WrongGo: rate(estim.Go, 0, t.GoLower), WrongKill: rate(estim.Kill, t.Kill, 1),
			}
			p.FalseGo, p.FalseKill = tooOften(p.WrongGo), tooOften(p.WrongKill)
			c.Points = append(c.Points, p)
		}
	}
	return v, nil
}

func (r Rule) verdict(s Study, t estim.Thresholds) estim.Verdict {
	switch {
	case r == PluginRule:
		return t.Verdict(s.PluginInterval)
	case r == CrossFitRule:
		return t.Verdict(s.PlainCrossFit)
	case r == ForkgapRule:
		return s.Verdict
	case s.NearBest >= customaryShare:
		return estim.Kill
	}
	return estim.Go
}
