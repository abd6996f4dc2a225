// Package llm makes an agent of a model behind an OpenAI-compatible chat endpoint.
//
// A [Client] makes calls: it retries, waits when it is told to, and enters every
// attempt in a [Ledger], which stops it at a cap. It knows nothing of screens. An
// [Agent] writes the prompts, and reads actions from the replies.
//
// A study must tell three kinds of trouble apart, and so does this package:
//
//   - A reply that is no action is the agent's failure. It costs a step, and is no error.
//   - A server that gives no reply is an error, and so missing data.
//   - What only a person can mend, such as a cap or a refused key, is [envs.ErrStop].
//
// No error holds the key. One that a study would store holds no address either.
package llm

import (
	"fmt"

	"github.com/forkgap/forkgap/envs"
)

// A SettingError is a value that cannot be used, by its key in a study file.
type SettingError struct{ Key, Problem string }

func (e *SettingError) Error() string { return e.Key + " " + e.Problem }

func badSetting(key, format string, args ...any) error {
	return &SettingError{key, fmt.Sprintf(format, args...)}
}

func stop(format string, args ...any) error {
	return fmt.Errorf("%w: %s", envs.ErrStop, fmt.Sprintf(format, args...))
}
