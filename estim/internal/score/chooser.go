package score

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// nudge is extra weight on a macro's overall effect, so that a tie at a
	// point goes to the macro that is better elsewhere.
	nudge = 1e-6

	// sameGuess is the difference below which macros are still tied. They then
	// share the choice, so that no name or order decides it.
	sameGuess = 1e-13
)

// A chooser guesses the contrast of a point's j-th macro as
// slope[j]*effect + base[j], where effect is the macro's overall effect in one
// training. Only that last step is repeated for each split.
type chooser struct {
	*model
	splits   *splits
	siblings siblings

	effects [][Splits * Folds]float64 // By macro and training.

	// own has those of the trainings that hold out the present task, by macro and
	// split, and low and high are their range.
	own       [][Splits]float64
	low, high []float64

	// The guess from the task's other points alone, and the variance that it
	// leaves unexplained.
	priorSlope, priorBase, unknown []float64

	slope, base, share []float64
	rivals             []int
	guesses            [][Splits]float64 // By rival.

	// deaf means that the last guess at this point gave its blocks no weight, so
	// that another such has the same rivals, and the same shares if they are chosen.
	deaf, chosen bool
}

func newChooser(md *model, splits *splits) *chooser {
	k := md.Macros
	c := &chooser{model: md, splits: splits, siblings: newSiblings(md), rivals: make([]int, k)}
	for _, field := range []*[]float64{&c.low, &c.high, &c.priorSlope, &c.priorBase, &c.unknown, &c.slope, &c.base, &c.share} {
		*field = make([]float64, k)
	}

	byFold, totals := splits.newSums(2*k), make([]float64, 2*k)
	md.eachTask(func(from, to int) {
		clear(totals)
		for i := from; i < to; i++ {
			if p := &md.Points[i]; len(p.Macros) > 1 {
				for j, macro := range p.Macros {
					totals[macro] += p.Weight * md.contrast[i][j]
					totals[k+int(macro)] += p.Weight
				}
			}
		}
		byFold.add(md.Points[from].Task, 0, totals)
	})
	c.effects, c.own, c.guesses = make([][Splits * Folds]float64, k), make([][Splits]float64, k), make([][Splits]float64, k)
	for training, totals := range byFold.otherFolds(Folds - 1) {
		for a := range k {
			c.effects[a][training] = ratio(totals[a], totals[k+a])
		}
	}
	return c
}

// load turns to the task with the given points.
func (c *chooser) load(from, to int) {
	c.siblings.load(from, to)
	trainings := &c.splits.training[c.Points[from].Task]
	for a := range c.own {
		all, own, low, high := &c.effects[a], &c.own[a], math.MaxFloat64, -math.MaxFloat64
		for s, training := range trainings {
			e := all[training]
			if own[s] = e; e < low {
				low = e
			}
			if e > high {
				high = e
			}
		}
		c.low[a], c.high[a] = low, high
	}
}

// prepare sets the prior of point i from its siblings, which are loaded.
func (c *chooser) prepare(i int) {
	v := c.parts[i]
	c.deaf = false
	for j, macro := range c.Points[i].Macros {
		n := max(c.siblings.count[macro]-1, 0)
		pull := v.between / (n*v.between + v.total - v.between + tiny)
		c.priorSlope[j], c.priorBase[j] = 1-pull*n, 0
		if n > 0 {
			c.priorBase[j] = pull * (c.siblings.sum[macro] - c.contrast[i][j])
		}
		c.unknown[j] = max(v.signal-pull*n*v.between, 0)
	}
}

// guess sets slope and base for point i, without reading block held. With
// held negative it reads every block. It reports whether they got no weight.
func (c *chooser) guess(i, held int) (deaf bool) {
	p, noise := &c.Points[i], c.parts[i].noise
	k, blocks := len(p.Macros), float64(len(c.level[i]))
	n, own := blocks, c.base[:k] // own is the sum of the contrasts that are read.
	for j, mean := range c.contrast[i][:k] {
		own[j] = blocks * mean
	}
	if held >= 0 {
		n--
		level := c.level[i][held]
		for j, y := range p.Y[held*k:][:k] {
			own[j] -= y - level
		}
	}

	excess := 0.0
	if n > 0 {
		for j, o := range c.overall[i] {
			excess += (own[j] - n*o) * (own[j] - n*o)
		}
		excess = max(excess/(n*n*float64(k))-loud*noise/n, 0)
	}
	unknown, priorSlope, priorBase, slope := c.unknown[:k], c.priorSlope[:k], c.priorBase[:k], c.slope[:k]
	trust, last, heard := 0.0, -1.0, 0.0
	for j := range own {
		if signal := unknown[j] + excess; n > 0 && signal != last {
			trust, last = signal/(n*signal+noise+tiny), signal
			heard += trust
		}
		rest := 1 - n*trust
		slope[j], own[j] = rest*priorSlope[j]+nudge, rest*priorBase[j]+trust*own[j]
	}
	return heard == 0
}

// findRivals lists the macros that have the best guess in some training, as far
// as the range of effects tells.
func (c *chooser) findRivals(p *Point) {
	sure, slope, base, low, high := math.Inf(-1), c.slope[:len(p.Macros)], c.base[:len(p.Macros)], c.low, c.high
	for j, macro := range p.Macros {
		sure = max(sure, slope[j]*low[macro]+base[j])
	}
	rivals, n := c.rivals[:len(p.Macros)], 0
	for j, macro := range p.Macros { // Each is written, and kept only if it is a rival.
		rivals[n] = j
		n += int(math.Float64bits(sure-2*sameGuess-slope[j]*high[macro]-base[j]) >> 63)
	}
	c.rivals = rivals[:n]
}

// choose sets the share of splits in which each macro has the best guess.
func (c *chooser) choose(p *Point) {
	clear(c.share[:len(p.Macros)])
	if len(c.rivals) == 1 {
		c.share[c.rivals[0]] = 1
		return
	}
	if len(c.rivals) == 2 && c.chooseOfTwo(p) {
		return
	}

	// Which rival leads cannot be predicted, so these loops do not branch on it.
	var top [Splits]float64
	for s := range top {
		top[s] = -math.MaxFloat64
	}
	for n, j := range c.rivals {
		effects, guesses, slope, base := &c.own[p.Macros[j]], &c.guesses[n], c.slope[j], c.base[j]
		for s, effect := range effects {
			guess := slope*effect + base
			guesses[s], top[s] = guess, max(top[s], guess)
		}
	}
	var tied [Splits]int64
	leaders := int64(0)
	for n, j := range c.rivals {
		led := int64(0)
		for s, guess := range &c.guesses[n] {
			leads := int64(math.Float64bits(top[s]-guess-sameGuess) >> 63)
			tied[s], led = tied[s]+leads, led+leads
		}
		c.share[j], leaders = float64(led)/Splits, leaders+led
	}
	if leaders == Splits {
		return
	}
	for n, j := range c.rivals { // Some split had a tie, which its leaders share.
		sum := 0.0
		for s, guess := range &c.guesses[n] {
			if top[s]-guess < sameGuess {
				sum += 1 / float64(tied[s])
			}
		}
		c.share[j] = sum / Splits
	}
}

// chooseOfTwo is choose for the commonest contest. It gives up on a tie.
func (c *chooser) chooseOfTwo(p *Point) bool {
	i, j := c.rivals[0], c.rivals[1]
	first, second := &c.own[p.Macros[i]], &c.own[p.Macros[j]]
	slopeI, baseI, slopeJ, baseJ := c.slope[i], c.base[i], c.slope[j], c.base[j]
	var ledI, ledJ uint64
	for s := range Splits {
		lead := (slopeI*first[s] + baseI) - (slopeJ*second[s] + baseJ)
		ledI, ledJ = ledI+math.Float64bits(-lead-sameGuess)>>63, ledJ+math.Float64bits(lead-sameGuess)>>63
	}
	c.share[i], c.share[j] = float64(ledI)/Splits, float64(ledJ)/Splits
	return ledI+ledJ == Splits
}

// score chooses at point i without block b, and scores the choice on it. With
// shares set, c.share is left holding the choice.
func (c *chooser) score(i, b int, shares bool) float64 {
	p := &c.Points[i]
	k := len(p.Macros)
	y := p.Y[b*k:][:k]
	deaf := c.guess(i, b)
	if !deaf || !c.deaf {
		c.findRivals(p)
		c.chosen = false
	}
	c.deaf = deaf
	// Mostly the rivals all have one outcome, and no split need be tried.
	score := y[c.rivals[0]]
	open := slices.ContainsFunc(c.rivals, func(j int) bool { return y[j] != score })
	if (open || shares) && !c.chosen {
		c.choose(p)
		c.chosen = true
	}
	if open {
		return floats.Dot(c.share[:k], y)
	}
	return score
}
