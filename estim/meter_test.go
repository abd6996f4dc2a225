package estim

import (
	"testing"

	"github.com/forkgap/forkgap/estim/outcome"
)

func TestAReadingHoldsEveryMeasure(t *testing.T) {
	if n := len(outcome.Measures()); n != mostMeasures {
		t.Errorf("there are %d measures, and mostMeasures is %d", n, mostMeasures)
	}
}
