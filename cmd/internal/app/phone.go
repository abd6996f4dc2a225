package app

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/study"
	"github.com/forkgap/forkgap/sim"
)

func newPhone(a *assembly, part study.Part) (envs.Driver, error) {
	settings := struct {
		DefaultFaults bool               `yaml:"default_faults"`
		Faults        map[string]float64 `yaml:"faults"`
		Packs         []string           `yaml:"packs"`
		Leaks         []envs.Channel     `yaml:"leaks"`
	}{DefaultFaults: true}
	if err := part.Decode(&settings); err != nil {
		return nil, err
	}
	opt := sim.Options{Leaks: settings.Leaks}
	if settings.DefaultFaults {
		opt.Faults = sim.DefaultFaults()
	}

	var rates map[string]float64 // The faults by the names that their JSON gives them.
	if err := convert(opt.Faults, &rates); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Faults)) {
		rate := settings.Faults[name]
		if _, known := rates[name]; !known {
			return nil, part.Errorf("settings.faults."+name, "the fault %q is unknown; use %s", name, names(rates))
		} else if !(0 <= rate && rate <= 1) {
			return nil, part.Errorf("settings.faults."+name, "the rate of %s is %g; give a fraction from 0 to 1", name, rate)
		}
		rates[name] = rate
	}
	if err := convert(rates, &opt.Faults); err != nil {
		return nil, err
	}

	for i, path := range settings.Packs {
		path = a.path(path)
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, part.Errorf(fmt.Sprint("settings.packs.", i), "%v; a pack's path starts from the study file's folder", err)
		}
		opt.Packs = append(opt.Packs, sim.Pack{Name: path, Data: data})
	}
	driver, err := sim.New(opt)
	if err != nil {
		return nil, part.Errorf("settings", "%s", reason(err))
	}
	return driver, nil
}

func convert(from, to any) error {
	data, err := json.Marshal(from)
	return cmp.Or(err, json.Unmarshal(data, to))
}

func reason(err error) string { return strings.TrimPrefix(err.Error(), sim.ErrInput.Error()+": ") }

func newScripted(a *assembly, part study.Part) (agentMaker, error) {
	settings := struct {
		Script string  `yaml:"script"`
		Slips  float64 `yaml:"slips"`
	}{Script: part.Name, Slips: 1}
	if err := part.Decode(&settings); err != nil {
		return nil, err
	}
	phone, ok := a.environment.(*sim.Driver)
	if !ok {
		return nil, part.Errorf("kind", "a scripted agent knows only the built-in phone; use the environment sim, or another kind of agent")
	}
	newAgent := func(context.Context) (envs.Agent, error) {
		return phone.NewAgent(settings.Script, sim.AgentOptions{Slips: settings.Slips})
	}
	if _, err := newAgent(context.Background()); err != nil {
		return nil, part.Errorf("settings.script", "agent %q: %s", part.Name, reason(err))
	}
	a.study.Simulated = append(a.study.Simulated, part.Name)
	return newAgent, nil
}
