// Package nap sleeps in a way that can be interrupted.
package nap

import (
	"context"
	"time"
)

// For waits for d, or until ctx ends. It returns the context's error.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
