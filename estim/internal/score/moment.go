package score

import (
	"math"
	"slices"
)

// maxGroups is the number of groups that a point's blocks are merged into.
// Every pair of groups is held out in turn, so the cost grows with its square.
const maxGroups = 5

// momentBound returns each point's held-out score, whose expectation is at
// least that of its best macro.
//
// For any t and positive widths w, max Q <= t + sum((Q - t + w)^2 / (4w)). The
// minimum over t is quadratic in Q, so the product of two held-out groups of
// blocks estimates it without bias. The widths never read those two groups:
// they are wide for a macro that is clearly behind, and narrow for a close one.
// A point with one block has its best sample mean, which is such a bound too.
//
// It returns nil if the blocks are not independent.
func momentBound(md *model) []float64 {
	g := newGroups(md)

	// The signal at quiet points is how far their held-out groups agree.
	type agreement struct{ sum, weight float64 }
	var all agreement
	var test balance
	byPoint, cellCount := make([]agreement, len(md.Points)), 0.0
	for i := range md.Points {
		p := &md.Points[i]
		cellCount += float64(len(p.Macros))
		g.eachPair(i, func(first, second int) {
			if g.excess == 0 {
				w := p.Weight / g.pairs
				byPoint[i].weight += w * float64(len(p.Macros))
				byPoint[i].sum += test.add(w, g.residual[first], g.residual[second])
			}
		})
		all = agreement{all.sum + byPoint[i].sum, all.weight + byPoint[i].weight}
	}
	if test.dependent() {
		return nil
	}

	scores := make([]float64, len(md.Points))
	md.eachTask(func(from, to int) {
		others := all
		for _, own := range byPoint[from:to] {
			others = agreement{others.sum - own.sum, others.weight - own.weight}
		}
		quiet := max(ratio(others.sum, others.weight), 0)
		for i := from; i < to; i++ {
			p := &md.Points[i]
			if p.Blocks() == 1 || len(p.Macros) == 1 {
				scores[i] = slices.Max(p.Mean)
				continue
			}
			blocks := float64(p.Blocks())
			unseen := 8 / (cellCount * blocks * (blocks - 1)) // About four agreeing pairs that the sample may have missed.
			doubt := 4*md.parts[i].noise/(blocks*math.Sqrt(cellCount)) + unseen
			g.eachPair(i, func(first, second int) {
				g.setWidths(i, quiet, doubt)
				scores[i] += bound(g.mean[first], g.mean[second], g.width, unseen) / g.pairs
			})
		}
	})
	return scores
}

// bound estimates the minimum over t from two independent means of each macro.
// It adds unseen to every product.
func bound(first, second, width []float64, unseen float64) float64 {
	var total, sumA, sumB, product float64
	first, second = first[:len(width)], second[:len(width)]
	for j, w := range width {
		v := 1 / w
		total += v
		sumA += v * first[j]
		sumB += v * second[j]
		product += v*first[j]*second[j] + first[j] + second[j] + w
	}
	// With a = first + width and b = second + width, the minimum is their
	// weighted mean - 1/total + their weighted covariance * total/4.
	k := float64(len(width))
	meanA, meanB := (sumA+k)/total, (sumB+k)/total
	return (meanA+meanB)/2 - 1/total + (product+total*(unseen-meanA*meanB))/4
}

// groups holds one point's blocks, merged, and what is left of them when a
// pair is held out.
type groups struct {
	*model
	mean, residual [maxGroups][]float64 // By feasible macro.
	pairs          float64
	merged         map[int][]float64 // By point with many blocks: each group's mean and residual.

	kept   float64   // The number of blocks outside the pair.
	own    []float64 // Their mean residual.
	excess float64   // How far they differ beyond what noise explains.
	width  []float64
}

func newGroups(md *model) *groups {
	g := &groups{model: md, merged: map[int][]float64{}, own: make([]float64, md.Macros), width: make([]float64, md.Macros)}
	for n := range maxGroups {
		g.mean[n], g.residual[n] = make([]float64, md.Macros), make([]float64, md.Macros)
	}
	return g
}

// manyBlocks is the number from which it pays to keep a point's merged groups for
// its second visit.
const manyBlocks = 4 * maxGroups

// merge deals point i's blocks into count groups, and returns their sizes.
func (g *groups) merge(i, count int) (size [maxGroups]float64) {
	p, levels := &g.Points[i], g.level[i]
	k, blocks, overall, saved := len(p.Macros), len(levels), g.overall[i], g.merged[i]
	for n := range count {
		mean, residual, level := g.mean[n][:k], g.residual[n][:k], levels[n]
		g.mean[n], g.residual[n], size[n] = mean, residual, 1
		if n+count >= blocks {
			for j, y := range p.Y[n*k:][:k] {
				mean[j], residual[j] = y, y-level-overall[j]
			}
			continue
		}
		if size[n] = float64((blocks - n + count - 1) / count); saved != nil {
			copy(mean, saved[2*n*k:])
			copy(residual, saved[(2*n+1)*k:])
			continue
		}
		copy(mean, p.Y[n*k:])
		for b := n + count; b < blocks; b += count {
			level += levels[b]
			for j, y := range p.Y[b*k:][:k] {
				mean[j] += y
			}
		}
		share := 1 / size[n]
		for j, sum := range mean {
			mean[j], residual[j] = sum*share, (sum-level)*share-overall[j]
		}
		if blocks >= manyBlocks {
			g.merged[i] = append(append(slices.Grow(g.merged[i], 2*k*(count-n)), mean...), residual...)
		}
	}
	return size
}

// eachPair holds out every pair of point i's groups.
func (g *groups) eachPair(i int, visit func(first, second int)) {
	k, blocks := len(g.Points[i].Macros), len(g.level[i])
	count := min(blocks, maxGroups)
	if count < 2 || k < 2 {
		return
	}
	size, overall := g.merge(i, count), g.overall[i][:k]
	g.pairs, g.own, g.width = float64(count*(count-1)/2), g.own[:k], g.width[:k]
	own, contrast, noise := g.own, g.contrast[i][:k], loud*g.parts[i].noise
	for first := range count {
		for second := range first {
			g.kept, g.excess = float64(blocks)-size[first]-size[second], 0
			if g.kept == 0 {
				clear(own)
				visit(first, second)
				continue
			}
			squares, share := 0.0, 1/g.kept
			all, inFirst, inSecond := share*float64(blocks), share*size[first], share*size[second]
			a, b := g.residual[first][:k], g.residual[second][:k]
			for j := range own {
				x := all*(contrast[j]-overall[j]) - inFirst*a[j] - inSecond*b[j]
				own[j], squares = x, squares+x*x
			}
			if excess := squares/float64(k) - noise*share; excess > 0 {
				g.excess = excess
			}
			visit(first, second)
		}
	}
}

// setWidths sets the widths for the pair that is held out.
func (g *groups) setWidths(i int, quiet, doubt float64) {
	signal := quiet + g.excess
	trust := g.kept * signal / (g.kept*signal + g.parts[i].noise + tiny)
	doubt += signal * (1 - trust)
	guess, own, top := g.width, g.own[:len(g.width)], math.Inf(-1)
	for j, o := range g.overall[i][:len(guess)] {
		x := o + trust*own[j]
		guess[j], top = x, max(top, x)
	}
	floor := float64(len(guess)) * doubt / 4
	for j, x := range guess {
		guess[j] = math.Sqrt((top-x)*(top-x) + floor)
	}
}
