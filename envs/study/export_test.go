package study

import (
	"testing"
	"time"
)

// SetStint changes how long a server keeps a batch, for one test.
func SetStint(t *testing.T, d time.Duration) {
	usual := stint
	t.Cleanup(func() { stint = usual })
	stint = d
}
