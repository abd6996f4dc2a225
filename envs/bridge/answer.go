package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/forkgap/forkgap/envs/internal/child"
)

// params are those of a request.
type params map[string]any

// An answer reads a result strictly, since a misspelt or missing key would otherwise
// pass for a zero: a failed task, or no alert.
type answer[T any] struct {
	value    T
	required []string
	check    func(T) error // It may be nil.
}

func (a *answer[T]) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&a.value); err != nil {
		if key, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
			return fmt.Errorf("the key %s is unknown", key)
		}
		return err
	}
	if len(a.required) > 0 {
		var keys map[string]json.RawMessage
		if err := json.Unmarshal(data, &keys); err != nil {
			return err
		}
		for _, key := range a.required {
			if keys[key] == nil || string(keys[key]) == "null" {
				return fmt.Errorf("give the key %q", key)
			}
		}
	}
	if a.check == nil {
		return nil
	}
	return a.check(a.value)
}

func call[T any](ctx context.Context, c *child.Process, method string, p params, check func(T) error, required ...string) (T, error) {
	if p == nil {
		p = params{}
	}
	a := answer[T]{required: required, check: check}
	if err := c.Call(ctx, method, p, &a); err != nil {
		return *new(T), err
	}
	return a.value, nil
}
