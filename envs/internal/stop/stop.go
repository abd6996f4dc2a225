// Package stop makes the errors that end a run until a person has acted.
package stop

import (
	"fmt"

	"github.com/forkgap/forkgap/envs"
)

// Errorf is like [fmt.Errorf], and also wraps [envs.ErrStop].
func Errorf(format string, args ...any) error {
	return fmt.Errorf("%w: %w", envs.ErrStop, fmt.Errorf(format, args...))
}
