package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/llm"
	"github.com/forkgap/forkgap/envs/study"
)

func init() { agentKinds["llm"] = newModelAgent }

func newModelAgent(a *assembly, part study.Part) (agentMaker, error) {
	settings := struct {
		llm.Model   `yaml:",inline"`
		llm.Options `yaml:",inline"`
	}{llm.DefaultModel(), llm.DefaultOptions()}
	conn := llm.DefaultConnection()
	if err := cmp.Or(part.Decode(&settings), part.DecodeConnection(&conn)); err != nil {
		return nil, err
	}
	name := fmt.Sprintf("agent %q", part.Name)
	settings.Screenshots = part.Screenshots
	client, err := llm.NewClient(name, settings.Model, conn, a.ledger())
	if err == nil {
		a.closers = append(a.closers, client)
		_, err = llm.NewAgent(client, settings.Options)
	}
	if bad, ok := errors.AsType[*llm.SettingError](err); ok {
		return nil, part.Errorf(bad.Key, "%s: %v", name, bad)
	}
	a.versions[name] = func(context.Context) (string, error) { return llm.Version, nil }

	var known atomic.Pointer[envs.Info]
	return func(ctx context.Context) (envs.Agent, error) {
		if known.Load() == nil {
			if info, err := a.environment.Describe(ctx); err == nil { // Without one, doctor still tries the agent.
				known.Store(&info)
			}
		}
		opt, info := settings.Options, known.Load()
		opt.Untimed = info != nil && !info.Simulator // A device's clock runs while the model thinks.
		return llm.NewAgent(client, opt)
	}, err
}

// ledger returns the one that all the study's models share.
func (a *assembly) ledger() *llm.Ledger {
	for _, c := range a.closers {
		if l, ok := c.(*llm.Ledger); ok {
			return l
		}
	}
	l := llm.NewLedger(a.Dir, a.Warn)
	a.closers = append(a.closers, l)
	return l
}
