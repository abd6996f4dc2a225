package pool

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/forkgap/forkgap/internal/exact"
)

// PairedTest returns the two-sided p-value for a difference being zero, and the
// name of the test. The clusters are the pairs.
//
// If only a few clusters differ, or all by the same size, the test is exact: it gives
// each cluster's difference either sign with equal chance. For one 0/1 outcome
// a task that is McNemar's test. Otherwise it is Student's.
func (m *Mean) PairedTest() (p float64, name string) {
	if m.Dist == nil {
		return math.NaN(), ""
	}
	parts, even := m.changes()
	gains := floats.Count(func(part float64) bool { return part > 0 }, parts)
	switch {
	case len(parts) == 0:
		return 1, "sign"
	case even:
		return min(2*distuv.Binomial{N: float64(len(parts)), P: 0.5}.CDF(float64(min(gains, len(parts)-gains))), 1), "sign"
	case m.coarse():
		return flipSigns(parts, 0, math.Abs(m.Value)), "sign-flip"
	}
	return m.StudentTest(), "t"
}

// flipSigns returns the chance that sum, plus each part with a random sign, is
// at least as far from zero as observed.
func flipSigns(parts []float64, sum, observed float64) float64 {
	if len(parts) > 0 {
		return (flipSigns(parts[1:], sum+parts[0], observed) + flipSigns(parts[1:], sum-parts[0], observed)) / 2
	}
	if math.Abs(sum) >= observed-rounding {
		return 1
	}
	return 0
}

// StudentTest returns the two-sided p-value of the mean over its standard error.
// It is NaN if there is no error to go by.
func (m *Mean) StudentTest() float64 {
	if m.Dist == nil || m.Dist.StdErr == 0 {
		return math.NaN()
	}
	return 2 * distuv.StudentsT{Sigma: 1, Nu: m.Dist.DF}.CDF(-math.Abs(m.Value/m.Dist.StdErr))
}

// TestLimits returns the limits that go with the test of a difference: Student's,
// unless the difference is too coarse for them.
func (m *Mean) TestLimits(tail, clusters float64) (lower, upper float64) {
	if m.Dist == nil || m.Dist.StdErr == 0 || m.coarse() {
		return m.DifferenceLimits(tail, clusters)
	}
	margin := exact.Student(1-tail, m.Dist.DF) * m.Dist.StdErr
	return max(m.Value-margin, -1), min(m.Value+margin, 1)
}
