package envs

import (
	"context"
	"encoding/json"
)

// A Witness is an Env that knows what really happened, and so can label the
// detector's audit. Nothing that it says reaches an agent or a selector.
type Witness interface {
	Truth(ctx context.Context) (Truth, error)
}

// Truth is about the latest action other than a wait.
type Truth struct {
	// Mismatch is set if the screen, by now, is not what that action should have
	// led to, whether the environment or the agent's aim was at fault.
	Mismatch bool `json:"mismatch"`

	// Fault names the latest fault of the episode, if there was one, and Depth
	// counts the actions since, waits aside: 0 if it struck the latest.
	Fault string `json:"fault,omitempty"`
	Depth int    `json:"depth,omitempty"`
}

// An Injector is an Env that can plant the faults that [Info.Faults] lists.
type Injector interface {
	// Inject makes a fault strike the next action that it can apply to.
	Inject(ctx context.Context, fault string) error
}

// A Disturber is an Env that can change every channel of its hidden state. The
// fidelity gate then tests each for leaks, and not only those that an agent or
// random actions happen to touch.
type Disturber interface {
	Disturb(ctx context.Context, seed uint64) error
}

// A StateReader is an Env that shows its state to an outside judge. Nothing that
// it says reaches an agent or a selector.
type StateReader interface {
	// State returns any JSON value, and changes nothing.
	State(ctx context.Context) (json.RawMessage, error)
}

// A Replanner is an Agent that writes its own task-state record. For any other,
// the replan macro writes one by rule.
type Replanner interface {
	// Replan takes stock after the alert in t, without acting, in one model call
	// with a reply of at most maxTokens. It leaves the agent's memory alone: the
	// record takes effect when a later Turn carries it.
	Replan(ctx context.Context, t Turn, maxTokens int) (Record, Cost, error)
}
