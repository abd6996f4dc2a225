package estim

import (
	"cmp"
	"encoding/json"
	"math"

	"github.com/forkgap/forkgap/estim/internal/pool"
)

// resultFormat is the version of the results' JSON form.
const resultFormat = 1

// A Number is a figure that may be unavailable. It is then NaN, and null in JSON.
type Number float64

var unknown = Number(math.NaN())

// Known reports whether the figure is available.
func (n Number) Known() bool { return !math.IsNaN(float64(n)) }

// MarshalJSON writes an unavailable figure as null.
func (n Number) MarshalJSON() ([]byte, error) {
	if !n.Known() {
		return []byte("null"), nil
	}
	return json.Marshal(cmp.Or(float64(n), 0)) // Never -0.
}

// UnmarshalJSON reads null as an unavailable figure.
func (n *Number) UnmarshalJSON(data []byte) error {
	*n = unknown
	return json.Unmarshal(data, (*float64)(n))
}

// An Interval is an estimate with its confidence limits.
type Interval struct {
	Estimate Number `json:"estimate"`
	Lower    Number `json:"lower"`
	Upper    Number `json:"upper"`
}

var noInterval = Interval{unknown, unknown, unknown}

// newInterval widens the limits, if need be, to hold the estimate.
func newInterval(estimate, lower, upper float64) Interval {
	return Interval{Number(estimate), Number(min(lower, estimate)), Number(max(upper, estimate))}
}

func meanInterval(m *pool.Mean, tail float64) Interval {
	return newInterval(m.Value, m.Limit(tail), m.Limit(1-tail))
}

// rateInterval is for a mean that lies between 0 and 1.
func rateInterval(m *pool.Mean, tail, clusters float64) Interval {
	return newInterval(m.Rate(tail, clusters))
}
