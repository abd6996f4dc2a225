package app

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/llm"
	"github.com/forkgap/forkgap/envs/study"
	"github.com/forkgap/forkgap/estim/selector"
	"github.com/forkgap/forkgap/internal/strict"
)

// A Model is a language model that advises on recovery, as the prompted selector and
// as the reflector. It is safe for concurrent use, and is to be closed afterwards.
type Model struct {
	path, version string
	selector      *llm.Selector
	reflector     *llm.Reflector
	closers       []io.Closer
	part          study.Part // Its name and connection.
}

// A modelFile has the keys of an agent of the kind llm, but for its name and kind.
type modelFile struct {
	Screenshots bool `yaml:"screenshots"`
	Settings    struct {
		llm.Model   `yaml:",inline"`
		llm.Options `yaml:",inline"`
	} `yaml:"settings"`
	Connection llm.Connection `yaml:"connection"`
}

// OpenModel reads a model's file, and calls nothing. What the model spends is
// recorded in the site's folder, which must exist by the first call.
func OpenModel(path string, site Site) (*Model, error) {
	ledger := llm.NewLedger(site.Dir, site.Warn)
	m, err := openModel(path, ledger)
	if err == nil {
		m.closers = append(m.closers, ledger)
	}
	return m, err
}

// OpenModel is like the function of that name, for the site that the study was
// assembled at. The model shares one ledger with the study's agents, since two on one
// folder would write over each other.
func (s *Study) OpenModel(path string, site Site) (*Model, error) {
	a := assembly{Site: site, closers: s.closers}
	ledger := a.ledger()
	s.closers = a.closers
	m, err := openModel(path, ledger)
	if err == nil {
		s.Models = append(s.Models, m.part)
	}
	return m, err
}

func openModel(path string, ledger *llm.Ledger) (*Model, error) {
	file := modelFile{Connection: llm.DefaultConnection()}
	file.Settings.Model, file.Settings.Options = llm.DefaultModel(), llm.DefaultOptions()
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w: %w; name a YAML file with the model's settings and connection", study.ErrInput, err)
	}
	source, err := strict.Parse(path, data)
	if err == nil {
		err = source.Decode(&file)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", study.ErrInput, err)
	}
	file.Settings.Screenshots = file.Screenshots

	m, opt := &Model{path: path}, file.Settings.Options
	m.part.Name = file.Settings.Name
	if at, ok := source.At("connection"); ok {
		_ = at.Decode(&m.part.Connection) // It has been read once already.
	}
	client, err := llm.NewClient("model/"+file.Settings.Name, file.Settings.Model, file.Connection, ledger)
	if err == nil {
		m.selector, err = llm.NewSelector(client, llm.SelectorOptions{MaxTokens: opt.MaxTokens, Instructions: opt.Instructions})
	}
	if err == nil {
		m.reflector, err = llm.NewReflector(client, opt)
	}
	if bad, ok := errors.AsType[*llm.SettingError](err); ok {
		at, _ := source.At(bad.Key)
		return nil, fmt.Errorf("%w: %s%w", study.ErrInput, at.Place(), bad)
	} else if err != nil {
		return nil, err
	}
	frozen, err := json.Marshal([]any{llm.Version, llm.AdviceVersion, file.Settings.Model, opt})
	if err != nil {
		return nil, err
	}
	m.version, m.closers = fmt.Sprintf("%s %.6x", file.Settings.Name, sha256.Sum256(frozen)), []io.Closer{client}
	return m, nil
}

// Close ends the model's connections.
func (m *Model) Close() error { return closeAll(m.closers) }

// Version returns the model's name, and a digest of its settings and of the prompts.
// The connection has no part in it.
func (m *Model) Version() string { return m.version }

// Reflect is [llm.Reflector.Reflect].
func (m *Model) Reflect(ctx context.Context, a *envs.Alert) (verdict, advice string, cost envs.Cost, err error) {
	r, err := m.reflector.Reflect(ctx, a)
	return r.Verdict, r.Advice, r.Cost, m.located(err)
}

// Ask implements [selector.Prompter].
func (m *Model) Ask(ctx context.Context, p selector.Prompt) (selector.Answer, error) {
	d := llm.Dilemma{Features: written(p.Features, p.Categories), Feasible: p.Feasible, Lambda: p.Lambda, Mu: p.Mu, Cost: string(p.Cost)}
	for _, e := range p.Examples {
		yields := map[string]llm.Yield{}
		for name, y := range e.Macros {
			yields[name] = llm.Yield{Value: y.Value, Risk: y.Risk, Cost: y.Cost}
		}
		d.Examples = append(d.Examples, llm.Example{Features: written(e.Features, e.Categories), Macros: yields, Best: e.Best})
	}
	s, err := m.selector.Select(ctx, d)
	usage := selector.Usage{Calls: s.Cost.Calls, Tokens: s.Cost.Tokens, LatencyMS: int64(s.Cost.Millis)}
	return selector.Answer{Macro: s.Macro, Reason: s.Reason, Usage: usage}, m.located(err)
}

// written returns a point's features as a prompt shows them.
func written(numbers map[string]float64, categories map[string]string) map[string]string {
	features := map[string]string{}
	for name, x := range numbers {
		features[name] = strconv.FormatFloat(x, 'g', 6, 64)
	}
	for name, text := range categories {
		features[name] = strconv.Quote(text)
	}
	return features
}

// located makes an error that tells of a cap name the file that holds it.
func (m *Model) located(err error) error {
	if !errors.Is(err, envs.ErrStop) || !strings.Contains(err.Error(), "connection.") {
		return err
	}
	text := strings.TrimPrefix(err.Error(), envs.ErrStop.Error()+": ")
	return fmt.Errorf("%w: %s", envs.ErrStop, strings.Replace(text, "the study file", m.path, 1))
}
