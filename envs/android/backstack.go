package android

import (
	"context"
	"regexp"
	"strings"
)

// A backStack is what the Back key goes through, as far as the system knows it.
type backStack struct {
	Front    string `json:"front"`
	Keyboard bool   `json:"keyboard"`

	// Activities has the top one first, each after its place in its task. The numbers
	// of tasks and records differ between equal states, and are left out.
	Activities []string `json:"activities"`
}

var (
	historyLine = regexp.MustCompile(`Hist\s+(#\d+): ActivityRecord\{\S+ u\d+ ([^\s}]+)`)
	resumedLine = regexp.MustCompile(`ResumedActivity[:=]\s*ActivityRecord\{\S+ u\d+ ([^\s}]+)`)
)

func (g *guest) backStack(ctx context.Context) (backStack, error) {
	out, err := g.run(ctx, "dumpsys activity activities && dumpsys input_method")
	return parseBackStack(string(out)), err
}

func parseBackStack(dump string) (s backStack) {
	for _, m := range historyLine.FindAllStringSubmatch(dump, -1) {
		s.Activities = append(s.Activities, m[1]+" "+m[2])
	}
	if m := resumedLine.FindStringSubmatch(dump); m != nil {
		s.Front = m[1]
	}
	s.Keyboard = strings.Contains(dump, "mInputShown=true")
	return s
}
