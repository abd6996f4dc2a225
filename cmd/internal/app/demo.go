package app

import (
	"fmt"
	"strings"

	"github.com/forkgap/forkgap/envs/study"
)

// DemoMixes lists the mixes of faults that the demo has.
func DemoMixes() []string { return []string{"default", "go", "kill"} }

// DemoPlan returns the demo's plan for a mix.
func DemoPlan(mix string) (*study.Plan, error) {
	text, err := studies.ReadFile("studies/demo-" + mix + ".yaml")
	if err != nil {
		return nil, fmt.Errorf("%w: the mix %q is unknown; use %s", study.ErrInput, mix, strings.Join(DemoMixes(), ", "))
	}
	return study.ParsePlan("the demo", text)
}
