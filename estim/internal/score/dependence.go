package score

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A balance tests whether blocks are independent, as the moment bound needs.
//
// Two independent blocks agree on a point's differences, on average, by the square of the
// true ones. If macros shared their seeds but rows were dealt into blocks regardless, luck
// that one block gave to a macro is in another block for the rest. The agreement is then
// negative, and would pull the bound below the headroom.
type balance struct {
	sum float64

	// Two estimates of the sum's variance. The first is too low where large agreements are
	// rare, and the second, from permuting the macros, where some are noisier than others.
	squares, permuted float64
}

// add takes in the residuals of two blocks, and returns their weighted agreement.
func (b *balance) add(weight float64, first, second []float64) float64 {
	agreement := weight * floats.Dot(first, second)
	b.sum, b.squares = b.sum+agreement, b.squares+agreement*agreement
	b.permuted += weight * weight * floats.Dot(first, first) * floats.Dot(second, second) / float64(len(first)-1)
	return agreement
}

// dependent reports an agreement that is over three standard errors below zero.
func (b *balance) dependent() bool { return b.sum < -3*math.Sqrt(max(b.squares, b.permuted))-tiny }
