package app_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/forkgap/forkgap/cmd/internal/app"
	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/study"
	"github.com/forkgap/forkgap/estim/selector"
)

func modelFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAModelsVersionFollowsItsSettingsAlone(t *testing.T) {
	version := func(settings, connection string) string {
		m, err := app.OpenModel(modelFile(t, fmt.Sprintf("settings: {model: m, %s}\nconnection: {url: \"http://127.0.0.1:1\", %s}", settings, connection)), app.Site{})
		if err != nil {
			t.Fatal(err)
		}
		defer m.Close()
		return m.Version()
	}
	plain := version("", "")
	if plain != version("temperature: 1", "retries: 9") || plain == version("temperature: 0", "") || plain == version("instructions: Be brief.", "") {
		t.Error("the version depends on the connection, or misses a setting")
	}
}

func TestAModelsFileIsChecked(t *testing.T) {
	for text, want := range map[string]string{
		"settings: {modle: m}":                            "model.yaml:1:",
		"connection: {url: \"http://127.0.0.1:1\"}":       "settings.model is empty",
		"settings: {model: m}\nconnection: {url: sk-abc}": "model.yaml:2: connection.url is no web address",
	} {
		if _, err := app.OpenModel(modelFile(t, text), app.Site{}); !errors.Is(err, study.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v; want %q", text, err, want)
		}
	}
}

func TestAModelSharesItsStudysLedger(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		content := `{"action": "done", "verdict": "retry", "macro": "wait", "reason": "Slow."}`
		_ = json.NewEncoder(w).Encode(map[string]any{"choices": []any{map[string]any{"message": map[string]any{"content": content}}}})
	}))
	defer server.Close()
	parts := fmt.Sprintf("settings: {model: fake}, connection: {url: %q, cap: {calls: 2}}", server.URL)
	plan, err := study.ParsePlan("s.yaml", []byte("environment: {kind: sim}\nagents: [{name: m, kind: llm, "+parts+"}]"))
	if err != nil {
		t.Fatal(err)
	}
	ctx, site, path := t.Context(), app.Site{Dir: t.TempDir()}, modelFile(t, "{"+parts+"}")
	s, err := app.Assemble(ctx, plan, site)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	agent, _ := s.NewAgent(ctx, "m")
	m, err := s.OpenModel(path, site)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()

	screen := &envs.Observation{Width: 10, Height: 10}
	alert := &envs.Alert{Transition: envs.Transition{Before: screen, After: screen}}
	verdict, _, _, reflectErr := m.Reflect(ctx, alert)
	_, actErr := agent.Act(ctx, envs.Turn{Screen: screen})
	answer, askErr := m.Ask(ctx, selector.Prompt{Feasible: []string{"back", "wait"}})
	if err := errors.Join(reflectErr, actErr, askErr); err != nil || verdict != "retry" || answer.Macro != "wait" || answer.Reason != "Slow." || answer.Usage.Calls != 1 {
		t.Fatalf("got %q, %+v and %v", verdict, answer, err)
	}
	if calls := readLedger(t, site.Dir).Calls; calls != 1 {
		t.Errorf("the ledger has %d calls of the agent; want 1", calls)
	}

	later, err := app.OpenModel(path, site)
	if err != nil {
		t.Fatal(err)
	}
	defer later.Close()
	if _, _, _, err := later.Reflect(ctx, alert); !errors.Is(err, envs.ErrStop) || !strings.Contains(err.Error(), "cap.calls in "+path) {
		t.Errorf("a third call, in a later run, gave %v", err)
	}
}
