// Package llm makes an agent of a model behind an OpenAI-compatible chat endpoint.
//
// A [Client] makes calls: it retries, waits when it is told to, and enters every
// attempt in a [Ledger], which stops it at a cap. It knows nothing of screens. An
// [Agent] writes the prompts, and reads actions from the replies. A [Reflector] and a
// [Selector] ask about an alert instead.
//
// A study must tell three kinds of trouble apart, and so does this package:
//
//   - A reply that is no action is the agent's failure. It costs a step, and is no error.
//   - A server that gives no reply is an error, and so missing data.
//   - What only a person can mend, such as a cap or a refused key, is [envs.ErrStop].
//
// No error holds the key. One that a study would store holds no address either.
package llm
