package study

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/forkgap/forkgap/internal/spend"
)

// liftable lists what [Plan.LiftLimits] may name.
var liftable = []string{"steps", "calls", "tokens", "money", "caps"}

// keepingLimits returns the study with every limit of the last run that its plan neither
// gives nor lifts. A file that lacks them, as study.lock.yaml does, then cannot spend without end.
func (s *Study) keepingLimits(dir, payer string) *Study {
	record, err := spend.Read(cmp.Or(payer, dir))
	if err != nil || s.Plan == nil { // The run refuses either before it spends, and names the cause.
		return s
	}
	p, last := s.Plan.withOwnParts(), record.Budget
	kept := slices.Concat(
		keepLimit(p, "steps", &p.Budget.Steps, last.Steps), keepLimit(p, "calls", &p.Budget.Calls, last.Calls),
		keepLimit(p, "tokens", &p.Budget.Tokens, last.Tokens), keepLimit(p, "money", &p.Budget.Money, last.Money))
	connections, parts := lastConnections(dir), p.parts()
	for _, key := range slices.Sorted(maps.Keys(connections.Parts)) {
		if part := parts[key]; part != nil {
			kept = append(kept, p.keepCap(key, part, connections.Parts[key])...)
		}
	}
	if kept != nil && s.Warn != nil {
		s.Warn(fmt.Sprintf("The study file leaves out limits of the last run, which still hold: %s. To change one, give it in the file. To remove one, list it there, as in lift_limits: [calls, caps].", list(kept)))
	}
	limited := *s
	limited.Plan = p
	return &limited
}

// keepLimit fills in one key of the budget, and describes it if so.
func keepLimit[T int64 | float64](p *Plan, key string, limit **T, last *T) []string {
	if *limit != nil || last == nil || slices.Contains(p.LiftLimits, key) {
		return nil
	}
	*limit = last
	return []string{fmt.Sprintf("budget.%s of %v", key, *last)}
}

// keepCap fills in a part's cap from its last connection, and the prices that a limit on
// money needs. It describes the limits that it added.
func (p *Plan) keepCap(key string, part *Part, last map[string]any) (kept []string) {
	old, _ := last["cap"].(map[string]any)
	given, isMap := part.Connection["cap"].(map[string]any)
	if !isMap && part.Connection["cap"] != nil {
		return nil // The plan's check refuses it.
	}
	limits, added := map[string]any{}, map[string]any{}
	maps.Copy(limits, given)
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if _, has := limits[name]; !has && !slices.Contains(p.LiftLimits, "caps") {
			limits[name], added["cap"] = old[name], limits
			kept = append(kept, fmt.Sprintf("%s.connection.cap.%s of %v", key, name, old[name]))
		}
	}
	if (p.Budget.Money != nil || limits["money"] != nil) && part.Connection["prices"] == nil && last["prices"] != nil {
		added["prices"] = last["prices"]
	}
	if len(added) > 0 {
		connection := map[string]any{}
		maps.Copy(connection, part.Connection)
		maps.Copy(connection, added)
		part.Connection = connection
	}
	return kept
}
