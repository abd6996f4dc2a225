package estim

import (
	"github.com/forkgap/forkgap/bootstrap"
	"github.com/forkgap/forkgap/estim/internal/pool"
)

// A batch collects means of one group, to resample them together and then hand
// each to what waits for it.
type batch struct {
	*pool.Group
	means []*pool.Mean
	then  []func(*pool.Mean)
}

func newBatch(members []pool.Member, keep func(pool.Member) bool, opt bootstrap.Options) *batch {
	return &batch{Group: pool.New(members, func(i int) bool { return keep == nil || keep(members[i]) }, opt)}
}

func (b *batch) add(m *pool.Mean, then func(*pool.Mean)) {
	b.means, b.then = append(b.means, m), append(b.then, then)
}

// addRate averages values from 0 to 1, and will store their interval in dst.
func (b *batch) addRate(x []float64, tail float64, dst *Interval) {
	b.add(b.Mean(x), func(m *pool.Mean) { *dst = rateInterval(m, tail, 1/m.Heaviest) })
}

func (b *batch) finish() error {
	if err := b.Resample(b.means...); err != nil {
		return inputError("%w", err)
	}
	for i, then := range b.then {
		then(b.means[i])
	}
	return nil
}
