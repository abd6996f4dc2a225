package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/internal/child"
	"github.com/forkgap/forkgap/envs/recovery"
)

// mostRequests ends a macro that asks without end. What it asks for is refused
// once its budget is spent, but the asking itself is free.
const mostRequests = 1000

func (p *Program) macro(record macroRecord) recovery.Macro {
	m := record.Macro
	if record.Masked {
		m.Feasible = func(ctx context.Context, k *recovery.Kit, a *envs.Alert, screen *envs.Observation) (bool, error) {
			args := params{"name": m.Name, "alert": a, "screen": screen}
			return converse[bool](ctx, p, "macro.feasible", args, &session{kit: k, alert: a})
		}
	}
	m.Run = func(ctx context.Context, x *recovery.Attempt) error {
		args := params{"name": m.Name, "alert": x.Alert, "screen": x.Screen(), "left": x.Left()}
		end, err := converse[struct{ Failed string }](ctx, p, "macro.run", args, &session{kit: x.Kit, alert: x.Alert, attempt: x})
		if err == nil && end.Failed != "" {
			err = fmt.Errorf("%w: %s", recovery.ErrFailed, end.Failed)
		}
		return err
	}
	return m
}

// A session answers the requests of one call to a macro.
type session struct {
	kit      *recovery.Kit
	alert    *envs.Alert
	attempt  *recovery.Attempt // Nil while feasibility is decided.
	requests int
}

// converse borrows a process for a whole call. A part that the macro asks for in the
// meantime gets another.
func converse[T any](ctx context.Context, p *Program, method string, args params, s *session) (T, error) {
	return borrow(ctx, p, roleParts, func(c *child.Process) (T, error) {
		var a answer[T]
		err := c.Converse(ctx, method, args, &a, func(method string, args json.RawMessage) (any, error) { return s.handle(ctx, method, args) })
		return a.value, err
	})
}

// A request holds the params of any method of a session.
type request struct {
	Action envs.Action
	Screen *envs.Observation
	Cost   envs.Cost
}

func (s *session) handle(ctx context.Context, method string, args json.RawMessage) (any, error) {
	if s.requests++; s.requests > mostRequests {
		return nil, fmt.Errorf("a macro may make %d requests; let it end once it has failed", mostRequests)
	}
	var read answer[request]
	if args != nil {
		if err := read.UnmarshalJSON(args); err != nil {
			return nil, err
		}
	}
	switch r := read.value; {
	case method == "kit.repeatable":
		if s.kit.RepeatIrreversible {
			return true, nil
		}
		class, err := s.kit.Classify(ctx, s.alert.Action, s.alert.Before)
		return class == recovery.Reversible, err
	case r.Screen == nil && (method == "kit.find_overlay" || method == "kit.classify"):
		return nil, errors.New("give a screen")
	case method == "kit.find_overlay":
		return s.kit.FindOverlay(ctx, r.Screen)
	case method == "kit.classify":
		return s.kit.Classify(ctx, r.Action, r.Screen)
	case s.attempt == nil:
		return nil, errors.New("feasibility may ask only the kit")
	default:
		return s.spend(ctx, method, r)
	}
}

// spend does what draws on the budget, and says what is left of it.
func (s *session) spend(ctx context.Context, method string, r request) (_ any, err error) {
	x, result := s.attempt, params{}
	switch method {
	case "attempt.act":
		if err = checkAction(r.Action); err == nil {
			err = x.Act(ctx, r.Action)
			result["screen"] = x.Screen()
		}
	case "attempt.charge":
		if err = checkCost(r.Cost); err == nil {
			err = x.Charge(r.Cost)
		}
	case "attempt.replan":
		err = x.Replan(ctx)
	case "attempt.ground":
		at, cost, failure := x.Kit.Ground(ctx, &x.Alert.Transition, x.Screen())
		if err = x.Charge(cost); failure != nil {
			err = failure
		} else if err == nil && at != (envs.Point{}) {
			result["at"] = at
		}
	default:
		err = errors.New("there is no such method")
	}
	if errors.Is(err, recovery.ErrFailed) {
		result["failed"], err = err.Error(), nil
	}
	result["left"] = x.Left()
	return result, err
}
