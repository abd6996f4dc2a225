package power

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// A nature is everything that decides a point's values. A named world has one,
// and a world fitted to a pilot has many.
type nature struct {
	kind    Kind // Never Sharp or Leader, which are Diffuse with other numbers.
	names   []string
	effects []float64 // By macro, on the logit scale.

	// The mean of a point's logit, and the deviations of its two terms.
	level, taskSD, pointSD float64

	patterns []pattern

	sharing, alertRate, dead, sideEffects, contrast, steps float64

	// knob sets the headroom. It is the interaction's standard deviation in
	// Diffuse, the share of special points or tasks in Sparse and Clustered,
	// and the good macro's success rate in Rare. In Mixed it raises the share of
	// special tasks up to mixedShare, and from there on that success rate.
	knob float64

	// deterministic fixes each point's luck, so that every value is 0 or 1.
	deterministic bool

	// forecast is set where studies are judged against their own tasks' headroom.
	forecast func(task *term) outlook
}

// A pattern is a set of feasible macros, and the share of points that have it.
type pattern struct {
	feasible []bool
	share    float64
}

// A macro is one of a named world's actions.
type macro struct {
	name   string
	effect float64
	behind float64 // How far it is behind the best macro in Leader, in logits.
	mask   int     // The bit of a point's masks that makes it infeasible, if any.
}

// A point's masks are a set of these bits.
const (
	irreversible = 1 << iota
	noOverlay
	maskSets
)

// standardMacros are the seven of the study protocol. The best can be masked,
// so that the best ranking has more than one step.
var standardMacros = []macro{
	{"continue", 0, 1.4, 0},
	{"retry", 0.1, 0, irreversible},
	{"wait", 0.05, 1, 0},
	{"dismiss", -0.1, 2.4, noOverlay},
	{"reground", -0.05, 2, irreversible},
	{"back", -0.2, 3, 0},
	{"replan", -0.3, 4, 0},
}

// nature returns that of a named world with n macros. Beyond the seventh they
// repeat the standard effects, except that Leader keeps a single leader.
func (w World) nature(n int) nature {
	w = w.complete()
	nat := nature{
		kind: w.Kind, taskSD: 1.2, pointSD: 1.2, sharing: w.SharedSeeds, alertRate: w.AlertRate,
		dead: w.Dead, sideEffects: w.SideEffects, contrast: w.Contrast, steps: w.Steps,
	}
	if sd, ok := map[Kind]float64{Sharp: 6, Leader: 2.8}[w.Kind]; ok {
		nat.kind, nat.taskSD, nat.pointSD = Diffuse, sd, sd
	}

	macros := make([]macro, n)
	for i := range macros {
		if macros[i] = standardMacros[i%len(standardMacros)]; i >= len(standardMacros) {
			macros[i].name, macros[i].mask = fmt.Sprintf("macro%02d", i+1), 0
			macros[i].behind = max(macros[i].behind, 1)
		}
	}
	slices.SortFunc(macros, func(a, b macro) int { return strings.Compare(a.name, b.name) })
	for _, m := range macros {
		nat.names, nat.effects = append(nat.names, m.name), append(nat.effects, w.effect(m))
	}

	for masks := range maskSets {
		p := pattern{share: 1}
		for _, bit := range []int{irreversible, noOverlay} {
			if masks&bit != 0 {
				p.share *= w.Masks
			} else {
				p.share *= 1 - w.Masks
			}
		}
		for _, m := range macros {
			p.feasible = append(p.feasible, m.mask&masks == 0)
		}
		if p.share > 0 {
			nat.patterns = append(nat.patterns, p)
		}
	}
	return nat
}

// effect returns a macro's effect in a named world, on the logit scale.
func (w World) effect(m macro) float64 {
	if w.Tied {
		return 0
	}
	return map[Kind]float64{Diffuse: m.effect, Sharp: 3 * m.effect, Leader: -m.behind}[w.Kind]
}

const (
	usualContrast = 0.8

	// mixedShare is the share of special tasks in Mixed.
	mixedShare = 0.02

	// taskShare is the part of the interaction's variance that belongs to the task.
	taskShare = 0.3
)

// specialShare returns the chance that a point or a task is special.
func (n *nature) specialShare() float64 {
	if n.kind == Mixed {
		return min(n.knob, mixedShare)
	}
	return n.knob
}

// thinRate returns the good macro's success rate in Rare, and outside the special
// tasks of Mixed.
func (n *nature) thinRate() float64 {
	if n.kind == Mixed {
		return max(n.knob-mixedShare, 0) / (1 - mixedShare)
	}
	return n.knob
}

// alive returns the share of success that dead points and side effects leave.
func (n *nature) alive() float64 { return (1 - n.dead) * (1 - n.sideEffects) }

// feasible returns the mean number of feasible macros.
func (n *nature) feasible() float64 {
	mean := 0.0
	for _, p := range n.patterns {
		for _, ok := range p.feasible {
			if ok {
				mean += p.share
			}
		}
	}
	return mean
}

func (n *nature) drawPattern(r *rand.Rand) []bool {
	u := r.Float64()
	for _, p := range n.patterns[1:] {
		if u -= p.share; u < 0 {
			return p.feasible
		}
	}
	return n.patterns[0].feasible
}

// A term is what a task, or a point within it, adds to the values.
type term struct {
	difficulty  float64 // In standard deviations, as is interaction.
	interaction []float64
	special     bool
	good        int
}

func (n *nature) drawTerm(t *term, r *rand.Rand) {
	t.difficulty, t.special, t.good = r.NormFloat64(), r.Float64() < n.specialShare(), r.IntN(len(n.effects))
	t.interaction = append(t.interaction[:0], make([]float64, len(n.effects))...)
	if n.kind == Diffuse && n.knob > 0 {
		for a := range t.interaction {
			t.interaction[a] = r.NormFloat64()
		}
	}
}

// appendValues draws a point of a task, and appends each macro's chance of
// success there, or NaN if it is masked. point is scratch.
func (n *nature) appendValues(values []float64, task, point *term, feasible []bool, r *rand.Rand) []float64 {
	n.drawTerm(point, r)
	dead, owner := r.Float64() < n.dead, point
	if n.kind == Clustered || n.kind == Mixed && task.special {
		owner = task
	}
	luck := 0.0
	if n.deterministic {
		luck = r.Float64()
	}
	logit := n.level + n.taskSD*task.difficulty + n.pointSD*point.difficulty
	for a, effect := range n.effects {
		q, good := 0.0, 0.0
		if a == owner.good {
			good = 1
		}
		switch {
		case !feasible[a]:
			q = math.NaN()
		case dead:
		case n.kind == Mixed && task.special:
			q = n.contrast * good
		case n.kind == Rare || n.kind == Mixed:
			q = n.thinRate() * good
		case n.kind != Diffuse && owner.special:
			q = 0.5 + n.contrast*(good-0.5)
		default:
			mix := math.Sqrt(taskShare)*task.interaction[a] + math.Sqrt(1-taskShare)*point.interaction[a]
			q = quickExpit(logit + effect + n.knob*mix)
		}
		if n.deterministic && feasible[a] {
			// One draw serves all macros, so the means of each and of the best are kept.
			q = math.Ceil(q - luck)
		}
		values = append(values, q)
	}
	return values
}

// odds turns a probability into the bound that a uniform 32-bit number stays
// below that often.
func odds(p float64) uint64 { return uint64(p * (1 << 32)) }

// rollOut returns 1 with the given odds. It uses the replicate's common draw
// with the odds shared, and else one of its own. Neither coin can be predicted,
// so both are read from sign bits.
func rollOut(random uint64, common uint32, shared, success uint64) float64 {
	useCommon := uint32((random>>32 - shared) >> 32)
	draw := common&useCommon | uint32(random)&^useCommon
	return float64(int64((uint64(draw) - success) >> 63))
}
