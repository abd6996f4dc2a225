// Package native recognises the result files of other tools, and turns each into
// the records of an episode table.
package native

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/forkgap/forkgap/estim/ingest/internal/record"
)

// ErrEpisodes is wrapped when such a file is given where forks are wanted.
var ErrEpisodes = errors.New("results without forks")

// A Reader reads the files of one table.
type Reader struct {
	// Episodes says that an episode table is wanted.
	Episodes bool

	// Scorers are the user's choice among those of Inspect's logs.
	Scorers []string

	// Warn is told what was inferred.
	Warn func(format string, args ...any)

	seen map[identity]bool

	logs    []*inspectLog
	related bool // The logs have been set against each other.

	sampleSeeds []string // Of MobileGym's runs.
}

// SawScorers reports whether any file had scorers to choose from.
func (r *Reader) SawScorers() bool { return r != nil && len(r.logs) > 0 }

// An identity is what no two episodes share.
type identity struct{ arm, benchmark, task, seed, replicate string }

// An episode has its figures as text, so that a bad one is refused where any other
// table's would be. An empty one was not recorded.
type episode struct {
	identity
	at record.Pos

	success, sideEffect, failure    string
	steps, tokens, latency, timeout string
}

var columns = []string{"arm", "benchmark", "task", "seed", "replicate", "success", "side_effect", "error", "steps", "tokens", "latency_ms", "timeout"}

func (e *episode) cells() []string {
	if e.failure != "" { // The prefix keeps a message such as "None" from meaning no error.
		return []string{e.arm, e.benchmark, e.task, e.seed, e.replicate, e.success, "", fmt.Sprintf("failed: %.300s", e.failure), "", "", "", ""}
	}
	return []string{e.arm, e.benchmark, e.task, e.seed, e.replicate, e.success, e.sideEffect, "", e.steps, e.tokens, e.latency, e.timeout}
}

// wanted refuses a tool's file unless episodes are what is being read.
func (r *Reader) wanted(name, tool string) error {
	if r.Episodes {
		return nil
	}
	return record.Errorf("%s holds %s's %w, which say nothing of the headroom; use compare, or size a deployment from them", name, tool, ErrEpisodes)
}

// set returns a file's episodes as records, without the columns that all lack.
func (r *Reader) set(name, tool string, episodes []episode) (*record.Set, error) {
	if len(episodes) == 0 {
		return nil, record.Errorf("%s: this file of %s's has no episodes; give one from a run that logged them", name, tool)
	}
	r.separate(name, episodes)
	used := make([]bool, len(columns))
	for i := range episodes {
		for c, cell := range episodes[i].cells() {
			used[c] = used[c] || cell != "" || columns[c] == "success"
		}
	}
	keep := func(cells []string) (kept []string) {
		for c, cell := range cells {
			if used[c] {
				kept = append(kept, strings.ToValidUTF8(cell, "\uFFFD"))
			}
		}
		return kept
	}
	return &record.Set{Name: name, Header: keep(columns), Expected: len(episodes), Scan: func(_ []bool, emit record.Emit) error {
		for i := range episodes {
			if err := emit(episodes[i].at, keep(episodes[i].cells())); err != nil {
				return err
			}
		}
		return nil
	}}, nil
}

// separate renames an arm that an earlier file ran on the same episodes. The two
// runs may differ in ways that their names do not show.
func (r *Reader) separate(name string, episodes []episode) {
	var clashing []string
	for _, e := range episodes {
		if r.seen[e.identity] && !slices.Contains(clashing, e.arm) {
			clashing = append(clashing, e.arm)
			r.Warn("%s: an earlier file has %s on the same episodes, so this one is an arm of its own", name, record.Quote(e.arm))
		}
	}
	if r.seen == nil {
		r.seen = map[identity]bool{}
	}
	for i := range episodes {
		e := &episodes[i]
		if r.seen[e.identity] = true; slices.Contains(clashing, e.arm) {
			e.arm += " (" + name + ")"
		}
	}
}

// stem is a file's name without its folder and extensions.
func stem(name string) string {
	base := strings.TrimSuffix(filepath.Base(name), ".gz")
	return strings.TrimSuffix(base, filepath.Ext(base))
}

func flag(set bool) string {
	if set {
		return "1"
	}
	return "0"
}

func number(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
