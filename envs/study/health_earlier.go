package study

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/forkgap/forkgap/internal/bank"
	"github.com/forkgap/forkgap/internal/spend"
)

// An earlier forkgap kept no record of health for each rollout. This file recovers what can
// still be known: from the outcomes, and from each agent's totals in spending.json.

// addSpending takes each agent's replies and models from its account. The models count only
// if nothing was deployed, since a deployment may rightly have had a later one.
func (f *folder) addSpending(h *Health) error {
	record, err := spend.Read(f.dir)
	if err != nil {
		return asInput(err)
	}
	_, deployed, err := f.bank.DeployedSeeds()
	for i := range h.Agents {
		a := &h.Agents[i]
		account := record.Accounts["agent/"+a.Agent]
		cut := min(account.Cut, account.Unreadable)
		a.Replies = Replies{Total: int(account.Replies), Cut: int(cut), Unreadable: int(account.Unreadable - cut)}
		if deployed > 0 {
			continue
		}
		for _, model := range account.Models {
			h.Served = append(h.Served, Served{Caller: agentTitle(a.Agent), Model: model})
			if name := f.modelName(model); !slices.Contains(a.models, name) {
				a.models = append(a.models, name)
			}
		}
	}
	return err
}

// addHealth completes the gates that an earlier forkgap wrote, from the bank beside them.
func (g *Gates) addHealth(dir string) {
	if _, err := os.Stat(filepath.Join(dir, bank.File)); err != nil {
		g.Warnings = append(g.Warnings, "These tables are from an earlier forkgap, which did not check a study's health. Export them again from the study's folder.")
		return
	}
	now, err := inFolder(dir, bank.Read, (*folder).gates)
	if err != nil {
		g.Warnings = append(g.Warnings, "The study's health could not be checked: "+err.Error()+".")
		return
	}
	g.Health, g.Rule.Evidence.Faults, g.Rule.Evidence.Blind = now.Health, now.Rule.Evidence.Faults, now.Rule.Evidence.Blind
	g.Passed = g.Passed && g.Rule.Evidence.Faults == ""
	g.Warnings = append(g.Warnings, now.Health.warnings()...)
}
