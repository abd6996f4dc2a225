// Package safefile writes files so that a failure leaves the earlier ones whole.
// Nothing is synced, so that is a failure of the process, and not of the power.
//
// Whatever a command gives its user is written through a [Set], which replaces only
// what forkgap wrote. [WriteJSON] is for state that its owner reads before it writes.
package safefile

import (
	"context"
	"encoding/json"
	"io"
)

// Bytes is the content of a file that is at hand.
func Bytes(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}

// JSON is the content of a file that holds a value, indented.
func JSON(value any) func(io.Writer) error {
	return func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
}

// WriteJSON replaces whatever file is at a path. If that fails or is interrupted,
// the earlier file stays whole.
func WriteJSON(ctx context.Context, path string, value any) error {
	return overwrite(ctx, path, JSON(value))
}

func overwrite(ctx context.Context, path string, content func(io.Writer) error) error {
	d, err := newDraft(ctx, path, content)
	if err != nil {
		return err
	}
	defer d.discard()
	return d.commit()
}
