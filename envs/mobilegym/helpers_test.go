package mobilegym_test

import (
	"path/filepath"
	"testing"

	"github.com/forkgap/forkgap/envs"
)

func pythonEnv(t testing.TB) []string {
	t.Helper()
	library, err := filepath.Abs("../bridge/python")
	if err != nil {
		t.Fatal(err)
	}
	return []string{"PYTHONPATH=" + library, "PYTHONDONTWRITEBYTECODE=1"}
}

func open(t testing.TB, d envs.Driver) envs.Env {
	t.Helper()
	env, err := d.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = env.Close() })
	return env
}

func play(t testing.TB, env envs.Env, actions ...envs.Action) {
	t.Helper()
	for _, a := range actions {
		if err := env.Step(t.Context(), a); err != nil {
			t.Fatalf("%v: %v", a, err)
		}
	}
}
