// Package repeats finds how many times over some values may have been written.
package repeats

import "slices"

// Factor sorts some values, and returns the greatest common divisor of how often each
// occurs and of an earlier factor, which is 0 if there is none.
func Factor(values []float64, factor int) int {
	slices.Sort(values)
	for len(values) > 0 {
		count := 1
		for count < len(values) && values[count] == values[0] {
			count++
		}
		values = values[count:]
		for count > 0 {
			factor, count = count, factor%count
		}
	}
	return factor
}
