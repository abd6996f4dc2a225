package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/llm"
	"github.com/forkgap/forkgap/envs/study"
)

func newModelAgent(a *assembly, part study.Part) (agentMaker, error) {
	settings := struct {
		llm.Model   `yaml:",inline"`
		llm.Options `yaml:",inline"`
	}{llm.DefaultModel(), llm.DefaultOptions()}
	conn := llm.DefaultConnection()
	if err := decodeBoth(part, &settings, &conn); err != nil {
		return nil, err
	}
	name := fmt.Sprintf("agent %q", part.Name)
	settings.Screenshots = part.Screenshots
	client, err := llm.NewClient("agent/"+part.Name, settings.Model, conn, a.ledger())
	if err == nil {
		a.closers = append(a.closers, client)
		_, err = llm.NewAgent(client, settings.Options)
	}
	if bad, ok := errors.AsType[*llm.SettingError](err); ok {
		return nil, part.Errorf(bad.Key, "%s: %v", name, bad)
	}
	a.versions[name] = func(context.Context) (string, error) { return llm.Version, nil }
	return func(context.Context) (envs.Agent, error) { return llm.NewAgent(client, settings.Options) }, err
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
