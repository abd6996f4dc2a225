// Package envs is the contract between a study and what it runs: environments,
// agents and selectors. It holds no implementation.
//
// The contract fits a phone in memory, a browser that forks only by replay, and
// an emulator whose snapshots can vanish. Three rules make that possible:
//
//   - A state is defined by its task, its seed and the calls made since Reset. A
//     [Checkpoint] is only a cache of that, and replay rebuilds one that is gone.
//   - An error means that the infrastructure failed, and gives missing data. An
//     action that misses, or makes no sense, is no error: it does nothing.
//   - Time is the environment's own, so a deterministic one gives the same bytes
//     on every run.
//
// An exported interface can never gain a method, so further abilities are
// optional interfaces. Package envtest checks an implementation.
package envs

import (
	"context"
	"errors"
	"fmt"
)

// Both mean that a branch is missing data, and never that its macro failed.
var (
	// ErrGone is wrapped when a checkpoint no longer exists, or cannot be used
	// on this machine or by this version.
	ErrGone = errors.New("the checkpoint is gone")

	// ErrDiverged is wrapped when a restore gave another state than was saved.
	ErrDiverged = errors.New("the restore diverged")
)

// ErrStop is wrapped when no more work should be tried until a person has acted, as
// at a spending cap. The run ends, nothing becomes missing data, and it can be resumed.
var ErrStop = errors.New("the run was stopped")

// A Driver opens environments of one kind. It is safe for concurrent use. If it is
// an [io.Closer], whoever made it closes it.
type Driver interface {
	// Describe says what the environment can do, and lists its tasks.
	Describe(ctx context.Context) (Info, error)

	// Open returns an environment that shares no state with any other.
	Open(ctx context.Context) (Env, error)

	// Decode undoes [Checkpoint.Encode], perhaps in another process. It returns
	// [ErrGone] for a snapshot that it cannot use.
	Decode(s Snapshot) (Checkpoint, error)
}

// Info describes a kind of environment.
type Info struct {
	// Name is the benchmark's, as tables show it.
	Name string `json:"name"`

	// Version changes whenever the same actions could have other results. A study
	// refuses to go on under another.
	Version string `json:"version"`

	// Simulator is set unless this is a device or an emulator of one.
	Simulator bool `json:"simulator"`

	// SideEffects is set if Judge can detect them.
	SideEffects bool `json:"side_effects"`

	// ExactScreens is set if equal states have equal pixels.
	ExactScreens bool `json:"exact_screens"`

	// Faults lists what the environment can plant as an [Injector].
	Faults []string `json:"faults,omitempty"`

	// MaxOpen is the most environments that can be open at once, or 0 for any number.
	MaxOpen int `json:"max_open,omitempty"`

	Tasks []Task `json:"tasks"`
}

// Check reports the first task that lacks an ID of its own or a budget of steps.
func (i Info) Check() error {
	seen := map[string]bool{}
	for _, t := range i.Tasks {
		if t.ID == "" || seen[t.ID] || t.MaxSteps < 1 {
			return fmt.Errorf("the environment's task %q is nameless, repeated or without a budget of steps; give each an ID of its own and MaxSteps", t.ID)
		}
		seen[t.ID] = true
	}
	return nil
}

// A Task is a template, of which a seed makes an instance.
type Task struct {
	ID     string `json:"id"`
	App    string `json:"app,omitempty"`
	Family string `json:"family,omitempty"`

	// MaxSteps is an episode's budget of actions by the agent and by macros.
	MaxSteps int `json:"max_steps"`

	// Version is like [Info.Version], for this task alone.
	Version string `json:"version,omitempty"`

	// NoRollback says why the task cannot be rolled back whole, if it cannot.
	// Such a task is left out, and counts against the fidelity gate.
	NoRollback string `json:"no_rollback,omitempty"`
}

// An Env is one running environment. Only one goroutine uses it at a time,
// except that Close may be called while another call hangs.
type Env interface {
	// Reset starts an instance of a task, and returns its instruction. The seed
	// settles the instance, and all randomness until Reseed.
	Reset(ctx context.Context, task string, seed uint64) (goal string, err error)

	// Observe returns what an agent can see, and changes nothing. The result is
	// never changed afterwards, by either side, so it may be shared.
	Observe(ctx context.Context, want Want) (*Observation, error)

	// Step performs an action, and returns without waiting for the screen to settle.
	Step(ctx context.Context, a Action) error

	// Judge verifies the task from the state. It may disturb the state, so only
	// Reset, Restore or Close follows it.
	Judge(ctx context.Context) (Judgement, error)

	// Fingerprint digests every channel of hidden state that can be read, and
	// changes nothing. The caller digests the tree, the screenshot and the
	// judgement itself, unless the result has its own digest of them. It does not
	// change the result.
	Fingerprint(ctx context.Context) (Digests, error)

	// Save captures the state, and changes nothing.
	Save(ctx context.Context) (Checkpoint, error)

	// Restore returns to a checkpoint from any state, also before any Reset. It
	// may be done any number of times, and by any Env of the same driver that can
	// reach the checkpoint; for another it returns [ErrGone].
	Restore(ctx context.Context, c Checkpoint) error

	// Reseed replaces all randomness that is yet to be drawn, and nothing that
	// can be observed now. It does nothing where randomness cannot be controlled.
	Reseed(ctx context.Context, seed uint64) error

	Close() error
}

// A Judgement is a state verifier's answer.
type Judgement struct {
	// Success is 0, 1, or partial credit.
	Success float64 `json:"success"`

	// SideEffects names the changes outside what the task expects, in a fixed order.
	SideEffects []string `json:"side_effects,omitempty"`
}

// A Channel is one part of an environment's state.
type Channel string

// The usual channels. An environment may add its own. One that it cannot read is
// reported as unchecked, and never as equal.
const (
	ChannelScreenshot Channel = "screenshot"
	ChannelTree       Channel = "tree"
	ChannelBackStack  Channel = "back_stack"
	ChannelClipboard  Channel = "clipboard"
	ChannelAppData    Channel = "app_data"
	ChannelFiles      Channel = "files"
	ChannelOS         Channel = "os_state"
	ChannelVerifier   Channel = "verifier"
)

// Digests holds a short text for each channel, which is equal where the channel
// is, also in another process.
type Digests map[Channel]string

// A Checkpoint is a saved state.
type Checkpoint interface {
	Encode() (Snapshot, error)

	// Release frees what the checkpoint holds outside this process, after which
	// restoring it may give [ErrGone]. It may be called more than once.
	Release(ctx context.Context) error
}

// A Snapshot is a checkpoint in a form that can be stored.
type Snapshot struct {
	Format  string `json:"format"`
	Version int    `json:"version"`

	// Host names the machine or device that holds the state. It is empty if Data
	// is all there is, and the snapshot then needs no release.
	Host string `json:"host,omitempty"`

	Data []byte `json:"data"`
}
