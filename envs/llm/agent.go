package llm

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/recovery"
	"github.com/forkgap/forkgap/internal/rng"
)

// Version changes whenever the same turn could give another prompt, or the same
// reply another action.
const Version = "llm 2"

// The ways in which a model can name a place.
const (
	pixels      = "pixels"
	thousandths = "thousandths"
)

// Options say what an [Agent] or a [Reflector] is shown. Start from [DefaultOptions].
type Options struct {
	// Screenshots and Tree say what it sees of a screen. It never gets more, even
	// where a turn has more.
	Screenshots bool `yaml:"-"`
	Tree        bool `yaml:"tree"`

	// Coordinates is "pixels", of the picture that it sees if any, or "thousandths".
	Coordinates string `yaml:"coordinates"`

	// ImageSide, if not zero, is the longest side of that picture.
	ImageSide int `yaml:"image_side"`

	// MaxTokens caps the reply to a turn. A replan has its macro's cap.
	MaxTokens int `yaml:"max_tokens"`

	// History is the number of earlier steps in its prompt.
	History int `yaml:"history"`

	// Instructions end its system prompt.
	Instructions string `yaml:"instructions"`
}

// DefaultOptions are those of an agent that reads the element tree.
func DefaultOptions() Options {
	return Options{Tree: true, Coordinates: pixels, MaxTokens: 1024, History: 40}
}

func (o Options) check() error {
	switch {
	case !o.Tree && !o.Screenshots:
		return badSetting("settings.tree", "is false, so the agent would see nothing; set it, or give the agent screenshots")
	case o.Coordinates != pixels && o.Coordinates != thousandths:
		return badSetting("settings.coordinates", "is %q; use %s or %s", o.Coordinates, pixels, thousandths)
	case o.ImageSide != 0 && o.ImageSide < 64:
		return badSetting("settings.image_side", "is %d; give at least 64, or 0 to leave screenshots as they are", o.ImageSide)
	case o.History < 0:
		return badSetting("settings.history", "is %d; give a count from 0", o.History)
	}
	return checkMaxTokens(o.MaxTokens)
}

func checkMaxTokens(n int) error {
	if n < 1 || n > mostTokens {
		return badSetting("settings.max_tokens", "is %d; give a count such as 1024", n)
	}
	return nil
}

// An Agent asks a model for each action, together with its expected effect. It is an
// [envs.Agent] and an [envs.Replanner].
type Agent struct {
	client *Client
	opt    Options
	memory memory
	seed   uint64
}

// NewAgent returns an agent at the start of an episode. Its errors are of type [*SettingError].
func NewAgent(client *Client, opt Options) (*Agent, error) {
	if err := opt.check(); err != nil {
		return nil, err
	}
	return &Agent{client: client, opt: opt, memory: memory{Format: memoryFormat}}, nil
}

const memoryFormat = 1

// memory is all that lasts from turn to turn.
type memory struct {
	Format int `json:"format"`

	// Turns counts the agent's own. Seeds follow it and not the episode's steps, so
	// that one replicate has the same draws after every macro.
	Turns int `json:"turns"`

	Steps  []step       `json:"steps,omitempty"`
	Record *envs.Record `json:"record,omitempty"`

	// RecordAt is the number of steps before the record.
	RecordAt int `json:"record_at,omitempty"`
}

// A step is one action of the episode.
type step struct {
	Action envs.Action `json:"action"`
	Note   string      `json:"note,omitempty"`

	ByMacro    bool   `json:"by_macro,omitempty"`
	Unreadable string `json:"unreadable,omitempty"` // Why the reply was no action.
	Alert      string `json:"alert,omitempty"`      // What the agent was told of its result.
}

// with returns the memory once it has taken in a turn, and leaves m as it was.
func (m memory) with(t envs.Turn) memory {
	m.Steps = slices.Clone(m.Steps)
	if last := len(m.Steps) - 1; t.Alert != nil && last >= 0 && !m.Steps[last].ByMacro {
		m.Steps[last].Alert = trouble(t.Alert)
	}
	for _, a := range t.Interventions {
		m.Steps = append(m.Steps, step{Action: a, ByMacro: true})
	}
	if t.Record != nil {
		m.Record, m.RecordAt = t.Record, len(m.Steps)
	}
	return m
}

// The streams below an agent's seed.
const (
	streamAct = iota
	streamReplan
)

// ask puts a turn to the model, and returns the view that its reply refers to.
func (a *Agent) ask(ctx context.Context, t envs.Turn, m memory, task string, maxTokens int, stream uint64) (modelReply, *view, error) {
	v, err := newView(t.Screen, a.opt)
	if err != nil {
		return modelReply{}, nil, err
	}
	reply, err := a.client.complete(ctx, request{
		System: v.system(task), User: v.user(t, m), PNG: v.png,
		MaxTokens: maxTokens, Seed: rng.Derive(a.seed, stream, uint64(m.Turns)),
	})
	return reply, v, err
}

// Act implements [envs.Agent]. A reply that is no action becomes a wait of no
// length, which uses up a step. The model is told why on its next turn, and is not
// asked again before that, which would be a recovery that no branch declares.
func (a *Agent) Act(ctx context.Context, t envs.Turn) (envs.Decision, error) {
	m := a.memory.with(t)
	reply, v, err := a.ask(ctx, t, m, actTask, a.opt.MaxTokens, streamAct)
	if err != nil {
		return envs.Decision{Cost: reply.Cost}, err
	}
	d, note, unreadable := v.decision(reply)
	s := step{Action: d.Action, Note: note}
	if unreadable != nil {
		d = envs.Decision{Action: envs.Action{Kind: envs.Wait, Target: "an unreadable reply"}, Expect: &envs.Effect{MayStay: true}}
		s = step{Action: d.Action, Unreadable: unreadable.Error()}
	}
	err = a.client.report(ctx, reply, unreadable, "gave a reply that is no action, as %v: %q. That costs it a step. If it is common, check settings.max_tokens and instructions.")
	m.Steps, m.Turns = append(m.Steps, s), m.Turns+1
	a.memory, d.Cost = m, reply.Cost
	return d, err
}

// Replan implements [envs.Replanner]. A reply that is no record wraps [recovery.ErrFailed].
func (a *Agent) Replan(ctx context.Context, t envs.Turn, maxTokens int) (envs.Record, envs.Cost, error) {
	reply, _, err := a.ask(ctx, t, a.memory.with(t), fmt.Sprintf(replanTask, maxTokens), maxTokens, streamReplan)
	if err != nil {
		return envs.Record{}, reply.Cost, err
	}
	if reply.Tokens > maxTokens {
		a.client.ledger.warnOnce(a.client, "wrote %d tokens for a replan that allows %d, which fails the macro. If its server ignores the limit, raise recovery.budgets.replan.tokens.", reply.Tokens, maxTokens)
	}
	record, unreadable := readRecord(reply)
	err = a.client.report(ctx, reply, unreadable, "gave a replan that is no record, as %v: %q. That fails the macro. If it is common, raise recovery.budgets.replan.tokens.")
	if err == nil && unreadable != nil {
		err = fmt.Errorf("%w: %w", recovery.ErrFailed, unreadable)
	}
	return record, reply.Cost, err
}

// report tells the study of a reply. One that could not be read, for the reason why, is
// counted too, and the first of its kind is shown with a warning.
func (c *Client) report(ctx context.Context, reply modelReply, why error, warning string) error {
	r := reply.Served
	r.Caller, r.Requested = c.name, c.model.Name
	switch {
	case why == nil:
	case reply.Cut:
		r.Flaw = envs.FlawCut
	case strings.TrimSpace(reply.Text) == "":
		r.Flaw = envs.FlawEmpty
	default:
		r.Flaw = envs.FlawUnreadable
	}
	envs.ReportReply(ctx, r)
	if why == nil {
		return nil
	}
	c.ledger.warnOnce(c, warning, why, clip(reply.Text, 120))
	return c.countUnreadable(reply)
}

// Save implements [envs.Agent].
func (a *Agent) Save(context.Context) ([]byte, error) { return json.Marshal(a.memory) }

// Load implements [envs.Agent].
func (a *Agent) Load(_ context.Context, saved []byte, seed uint64) error {
	m := memory{Format: memoryFormat}
	if len(saved) > 0 {
		m = memory{}
		if err := json.Unmarshal(saved, &m); err != nil || m.Format != memoryFormat {
			return fmt.Errorf("the memory is not that of a model's agent in format %d; use the forkgap and the agent that saved it", memoryFormat)
		}
	}
	a.memory, a.seed = m, seed
	return nil
}
