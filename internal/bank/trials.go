package bank

import (
	_ "embed" // For the schema.

	"github.com/forkgap/forkgap/envs"
)

//go:embed deployment.sql
var deploymentSchema string

// Deployed is the layer of trials, whose instances no fork study has met.
const Deployed Layer = "deployed"

// A Trial is one run of a task from its reset, under an arm.
type Trial struct {
	Key
	Arm     string       `json:"arm"`
	Version string       `json:"version"`
	Error   string       `json:"error,omitempty"`
	Result  *TrialResult `json:"result,omitempty"` // Nil after an error.
}

// A TrialResult is how a trial ended.
type TrialResult struct {
	envs.Judgement
	Timeout bool           `json:"timeout,omitempty"`
	Steps   int            `json:"steps"`
	Alerts  int            `json:"alerts"`
	Calls   int            `json:"llm_calls"`
	Tokens  int            `json:"tokens"`
	Millis  int64          `json:"latency_ms"`
	Notes   map[string]int `json:"notes,omitempty"`
}

// AdmitTrials readies a bank for them.
func (b *Bank) AdmitTrials() error { return b.exec(deploymentSchema) }

// PutTrial stores a trial, unless one without an error is there.
func (b *Bank) PutTrial(t *Trial) error {
	return b.exec(`INSERT INTO trials VALUES (?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET error = excluded.error, result = excluded.result WHERE error != ''`,
		t.Arm, t.Version, t.Agent, t.Task, t.Seed, t.Error, text(&t.Result))
}

// ReadTrial fills in the error and the result of a trial, and reports whether it is stored.
func (b *Bank) ReadTrial(t *Trial) (found bool, err error) {
	return b.one("SELECT error, result FROM trials WHERE arm = ? AND version = ? AND agent = ? AND task = ? AND seed = ?",
		[]any{t.Arm, t.Version, t.Agent, t.Task, t.Seed}, &t.Error, text(&t.Result))
}

// TrialExtent returns the highest seed of any trial, and how many other versions of
// an arm have been tried.
func (b *Bank) TrialExtent(arm, version string) (seeds, others int, err error) {
	_, err = b.one("SELECT coalesce(max(seed), 0), count(DISTINCT version) FILTER (WHERE arm = ? AND version != ?) FROM trials",
		[]any{arm, version}, &seeds, &others)
	return seeds, others, err
}
