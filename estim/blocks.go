package estim

import (
	"cmp"
	"math"
	"slices"
)

// A blocker divides a point's replicates into blocks that each hold at least
// one rollout of every feasible candidate. Rows with one replicate label stay
// together, so blocks are independent even under shared seeds, and the
// estimator can treat every point as a complete matrix.
//
// In a complete table each replicate is a block. Errors and unequal counts make
// fewer and larger blocks. Only which rows exist decides them, never outcomes.
type blocker struct {
	macros []int32
	hashes []uint64
	runs   []run
	starts []int // Where each macro's runs begin, and then their end.

	// coins holds, by block, the hashes of a failure and a success.
	coins [][2]uint64
}

// A run is one rollout of the j-th macro.
type run struct{ label, j, row int32 }

// assign fills in f.block for a site and returns the number of blocks. It is
// zero if nothing is feasible, or if a feasible candidate has only errors.
func (b *blocker) assign(f *forks, s *site, stage int) int {
	b.macros, b.runs, b.starts = b.macros[:0], b.runs[:0], b.starts[:0]
	whole := true
	f.eachCell(s, func(action int32, c span) {
		if !f.candidate[action] || f.Rows[c.from].Infeasible {
			return
		}
		start := len(b.runs)
		for row := c.from; row < c.to; row++ {
			if r := &f.Rows[row]; f.inStage(r, stage) {
				label := r.Replicate
				if !f.Paired {
					label = int32(len(b.runs) - start)
				}
				b.runs = append(b.runs, run{label, int32(len(b.macros)), row})
			}
		}
		whole = whole && len(b.runs) > start
		b.macros, b.starts = append(b.macros, action), append(b.starts, start)
	})
	if !whole || len(b.macros) == 0 {
		return 0
	}
	b.starts = append(b.starts, len(b.runs))

	if !b.complete() {
		return b.merge(f.block[stage])
	}
	n := b.starts[1]
	for _, start := range b.starts[:len(b.macros)] {
		for block, r := range b.runs[start:][:n] {
			f.block[stage][r.row] = int32(block)
		}
	}
	return n
}

// assignGrid does the work of assign and hash in one pass, if the point's rows
// are a grid, and reports whether they are.
func (b *blocker) assignGrid(f *forks, p *fork) bool {
	rows := f.Rows[p.from:p.to]
	n := 1
	for n < len(rows) && rows[n].Action == rows[0].Action {
		n++
	}
	if len(rows)%n != 0 {
		return false
	}
	b.macros, b.hashes = b.macros[:0], b.hashes[:0]
	for block := int32(len(b.coins)); int(block) < n; block++ {
		b.coins = append(b.coins, [2]uint64{hashOutcome(0, block), hashOutcome(1, block)})
	}
	last, first, coins := int32(-1), rows[:n], b.coins[:n]
	for from := 0; from < len(rows); from += n {
		cell := rows[from:][:n]
		action, hash := cell[0].Action, uint64(0)
		if action == last || action != cell[n-1].Action || !f.candidate[action] {
			return false
		}
		for block := range cell {
			r := &cell[block]
			if !r.Usable() || r.Replicate != first[block].Replicate {
				return false
			}
			// Which of 0 and 1 it is cannot be predicted, so nothing branches on that.
			bits := math.Float64bits(r.Outcome())
			if won := bits >> 61 & 1; bits == won*math.Float64bits(1) {
				hash += coins[block][won]
			} else {
				hash += hashOutcome(r.Outcome(), int32(block))
			}
		}
		b.macros, b.hashes, last = append(b.macros, action), append(b.hashes, hash), action
	}
	blocks := f.block[firstStage][p.from:p.to]
	for i := range n {
		blocks[i] = int32(i)
	}
	for done := n; done < len(blocks); done *= 2 {
		copy(blocks[done:], blocks[:done])
	}
	p.blocks[firstStage] = n
	return true
}

// complete reports whether every macro has the same labels.
func (b *blocker) complete() bool {
	first := b.runs[:b.starts[1]]
	for j := 1; j < len(b.macros); j++ {
		if !slices.EqualFunc(first, b.runs[b.starts[j]:b.starts[j+1]], func(x, y run) bool { return x.label == y.label }) {
			return false
		}
	}
	return true
}

// merge makes a block of each label that every macro has. It builds further
// blocks by taking the lowest free label of any macro that the block lacks, and
// deals out the labels that are left.
func (b *blocker) merge(block []int32) int {
	byLabel := slices.Clone(b.runs)
	slices.SortFunc(byLabel, func(x, y run) int { return cmp.Compare(x.label, y.label) })
	labelled := func(at int) []run {
		end := at
		for end < len(byLabel) && byLabel[end].label == byLabel[at].label {
			end++
		}
		return byLabel[at:end]
	}
	blocks := int32(0)
	covered := slices.Repeat([]int32{-1}, len(b.macros)) // The latest block that holds each macro.
	put := func(runs []run, into int32) {
		for _, r := range runs {
			block[r.row], covered[r.j] = into, into
		}
	}

	for at := 0; at < len(byLabel); at += len(labelled(at)) {
		if runs := labelled(at); len(runs) == len(b.macros) {
			put(runs, blocks)
			blocks++
		}
	}

	next := slices.Clone(b.starts[:len(b.macros)]) // Each macro's first run that may be free.
building:
	for {
		lowest := int32(-1)
		for j := range next {
			if covered[j] == blocks {
				continue
			}
			for next[j] < b.starts[j+1] && block[b.runs[next[j]].row] >= 0 {
				next[j]++
			}
			if next[j] == b.starts[j+1] {
				break building
			}
			if label := b.runs[next[j]].label; lowest < 0 || label < lowest {
				lowest = label
			}
		}
		if lowest < 0 {
			blocks++
			continue
		}
		at, _ := slices.BinarySearchFunc(byLabel, lowest, func(r run, label int32) int { return cmp.Compare(r.label, label) })
		put(labelled(at), blocks)
	}

	dealt := int32(0)
	for at := 0; at < len(byLabel); at += len(labelled(at)) {
		if in := block[byLabel[at].row]; in < 0 || in == blocks {
			put(labelled(at), dealt%blocks)
			dealt++
		}
	}
	return int(blocks)
}
