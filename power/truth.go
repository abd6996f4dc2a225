package power

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A study in the scope "these tasks" estimates the headroom of the tasks that it
// drew, on new seeds. That differs from study to study, so it is worked out for
// each one, from formulas and quadrature.

// An outlook is what a task is expected to give on a new seed, or a weighted sum
// of that over tasks.
type outlook struct {
	weight float64
	macros []float64 // Each macro's mean success, where it is feasible.
	oracle float64   // That of each point's best feasible macro.
}

func (o *outlook) add(weight float64, other outlook) {
	if o.macros == nil {
		o.macros = make([]float64, len(other.macros))
	}
	floats.AddScaled(o.macros, weight, other.macros)
	o.weight, o.oracle = o.weight+weight*other.weight, o.oracle+weight*other.oracle
}

// headroom is the oracle's lead over the best ranking. Masks say nothing of a
// point's values, so that ranking is by mean success.
func (o *outlook) headroom(patterns []pattern) float64 {
	lead := (o.oracle - overPatterns(patterns, o.macros, floats.Max)) / o.weight
	return math.Round(lead*1e9) / 1e9 // Coarser than tuning, so a gap on a threshold stays on it.
}

// overPatterns averages a function of the feasible macros' values.
func overPatterns(patterns []pattern, values []float64, f func(feasible []float64) float64) float64 {
	total, feasible := 0.0, make([]float64, 0, len(values))
	for _, p := range patterns {
		feasible = feasible[:0]
		for a, x := range values {
			if p.feasible[a] {
				feasible = append(feasible, x)
			}
		}
		total += p.share * f(feasible)
	}
	return total
}

// forecaster returns the function that gives a task's outlook at the present knob.
func (n *nature) forecaster() func(task *term) outlook {
	var ordinary func(task *term) outlook
	if n.kind != Rare && n.kind != Mixed {
		ordinary = n.logitForecaster()
	}
	return func(task *term) outlook {
		var live, o outlook
		switch {
		case n.kind == Clustered && task.special:
			live = n.specialTask(task.good, 0.5-n.contrast/2)
		case n.kind == Mixed && task.special:
			live = n.specialTask(task.good, 0)
		case n.kind == Rare || n.kind == Mixed:
			live = n.randomGood(0, n.thinRate())
		case n.kind == Sparse:
			live.add(n.knob, n.randomGood(0.5-n.contrast/2, n.contrast))
			live.add(1-n.knob, ordinary(task))
		default:
			live = ordinary(task)
		}
		o.add(n.alive(), live)
		o.weight = 1
		return o
	}
}

// specialTask is the outlook where one macro always leads the rest by the contrast.
func (n *nature) specialTask(good int, rest float64) outlook {
	values := make([]float64, len(n.effects))
	floats.AddConst(rest, values)
	values[good] += n.contrast
	return outlook{1, values, overPatterns(n.patterns, values, floats.Max)}
}

// randomGood is the outlook where each point draws the macro that leads the rest.
func (n *nature) randomGood(rest, lead float64) outlook {
	values, each := make([]float64, len(n.effects)), lead/float64(len(n.effects))
	floats.AddConst(rest+each, values)
	return outlook{1, values, rest + each*n.feasible()}
}

// logitForecaster is for the points whose values come from logits.
func (n *nature) logitForecaster() func(task *term) outlook {
	within := 0.0 // The deviation of the interaction between a task's points.
	var lead lead
	if n.kind == Diffuse {
		within, lead = n.knob*math.Sqrt(1-taskShare), hurdle(n.pointSD).lead()
	}
	success := hurdle(math.Hypot(n.pointSD, within)).success()
	return func(task *term) outlook {
		logits, o := make([]float64, len(n.effects)), outlook{weight: 1, macros: make([]float64, len(n.effects))}
		for a, effect := range n.effects {
			logits[a] = n.level + n.taskSD*task.difficulty + effect + n.knob*math.Sqrt(taskShare)*task.interaction[a]
			o.macros[a] = success(logits[a])
		}
		o.oracle = overPatterns(n.patterns, o.macros, floats.Max)
		if within > 0 {
			o.oracle += overPatterns(n.patterns, logits, func(feasible []float64) float64 { return lead(within, feasible) })
		}
		return o
	}
}

// A stratum is one agent on one benchmark.
type stratum struct{ agent, benchmark string }

// ownHeadroom returns that of the tasks in the last table, on new seeds. As in
// the estimator, each stratum has a ranking of its own, and strata weigh equally.
func (g *grower) ownHeadroom() float64 {
	total := 0.0
	for _, benchmark := range g.benchmarks {
		for _, agent := range g.agents {
			if o, ok := g.outlooks[stratum{agent, benchmark}]; ok {
				total += o.headroom(g.patterns)
			}
		}
	}
	return total / float64(len(g.outlooks))
}
