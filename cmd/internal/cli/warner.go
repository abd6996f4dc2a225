package cli

import (
	"sync"

	"github.com/spf13/cobra"
)

// warner returns what prints a warning at once, from any goroutine.
func warner(cmd *cobra.Command) func(string) {
	var mu sync.Mutex
	return func(text string) {
		mu.Lock()
		defer mu.Unlock()
		warn(cmd, []string{text})
	}
}
