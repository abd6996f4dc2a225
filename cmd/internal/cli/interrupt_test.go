package cli

import (
	"io"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyAStudyGetsLongToCleanUp(t *testing.T) {
	for name, c := range map[string]struct {
		studying    bool
		again, want time.Duration
	}{
		"another command":    {false, 0, grace},
		"a study":            {true, 0, grace + studyGrace},
		"a second interrupt": {true, 5 * time.Second, 5 * time.Second},
		"an echo":            {true, time.Millisecond, grace + studyGrace},
	} {
		synctest.Test(t, func(t *testing.T) {
			signals, start := make(chan os.Signal, 1), time.Now()
			if c.again > 0 {
				time.AfterFunc(c.again, func() { signals <- os.Interrupt })
			}
			if awaitCleanup(signals, io.Discard, func() bool { return c.studying }); time.Since(start) != c.want {
				t.Errorf("%s ended after %v; want %v", name, time.Since(start), c.want)
			}
		})
	}
}
