package guard

import (
	"slices"

	"github.com/forkgap/forkgap/envs"
)

// A step is one action, with the screen that it was taken on.
type step struct {
	Screen picture     `json:"screen"`
	Millis int64       `json:"millis,omitempty"`
	Busy   bool        `json:"busy,omitempty"` // A spinner showed.
	Action envs.Action `json:"action"`

	Key    string   `json:"key,omitempty"`    // Equal for actions that do the same on one screen.
	Name   string   `json:"name,omitempty"`   // Its target's.
	Phrase string   `json:"phrase,omitempty"` // What a lesson calls it.
	Mode   Mode     `json:"mode,omitempty"`   // The failure that it is, if it has no effect.
	Shows  []string `json:"shows,omitempty"`  // What the agent expected to see.

	Judged   bool `json:"judged,omitempty"` // It should change the screen.
	Risky    bool `json:"risky,omitempty"`  // It is not known to be reversible.
	Twin     bool `json:"twin,omitempty"`   // Another control has its target's name.
	InDialog bool `json:"in_dialog,omitempty"`

	Own     bool `json:"own,omitempty"`     // The guard took it, without asking the agent.
	Probe   bool `json:"probe,omitempty"`   // It is a wait to see what changes by itself.
	Loop    bool `json:"loop,omitempty"`    // It is a change of strategy.
	Fresh   bool `json:"fresh,omitempty"`   // The retry budget starts anew after it.
	Blurred bool `json:"blurred,omitempty"` // Someone else acted before the next screen.
}

func (s *step) waits() bool { return s.Action.Kind == envs.Wait }

// A trail is the latest steps of an episode.
type trail []step

// longestTrail bounds a guard's memory.
const longestTrail = 100

func (t trail) last() *step {
	if len(t) == 0 {
		return nil
	}
	return &t[len(t)-1]
}

// A reading judges a trail. It is made anew on each turn, since a clock that is found
// late changes what the earlier steps did.
type reading struct {
	steps  trail
	hashes []uint64 // Of each step's screen, and then of the present one.
}

func (m *memory) read(now picture) reading {
	r := reading{steps: m.Trail}
	for i := range m.Trail {
		r.hashes = append(r.hashes, m.Noise.hash(m.Trail[i].Screen))
	}
	r.hashes = append(r.hashes, m.Noise.hash(now))
	return r
}

func (r reading) now() uint64 { return r.hashes[len(r.steps)] }

// after returns the index of the screen that step i led to, once any waits were over.
func (r reading) after(i int) int {
	j := i + 1
	for j < len(r.steps) && r.steps[j].waits() && !r.steps[j].Blurred {
		j++
	}
	return j
}

// vain reports whether step i is known to have had no effect.
func (r reading) vain(i int) bool {
	return !r.steps[i].Blurred && !slices.ContainsFunc(r.hashes[i:r.after(i)+1], func(h uint64) bool { return h != r.hashes[i] })
}

// undone reports whether step i was followed by going back to its screen.
func (r reading) undone(i int) bool {
	j := r.after(i)
	return j < len(r.steps) && r.steps[j].Action.Kind == envs.Back && r.hashes[r.after(j)] == r.hashes[i]
}

// latest returns the last step that is no wait, if it led to the present screen, or -1.
func (r reading) latest() int {
	for i := len(r.steps) - 1; i >= 0 && !r.steps[i].Blurred; i-- {
		if !r.steps[i].waits() {
			return i
		}
	}
	return -1
}

// strategy returns the first step of the present strategy.
func (r reading) strategy() int {
	for i := len(r.steps) - 1; i >= 0; i-- {
		if r.steps[i].Fresh {
			return i + 1
		} else if r.steps[i].Loop {
			return i
		}
	}
	return 0
}

// unchanged counts this strategy's latest steps that left the hash as it is, whatever
// they were. The guard's own waits are a remedy, and neither count nor interrupt.
func (r reading) unchanged() (count int) {
	for i, first := len(r.steps)-1, r.strategy(); i >= first && r.hashes[i] == r.now(); i-- {
		if !r.steps[i].Own || !r.steps[i].waits() {
			count++
		}
	}
	return count
}

// circling reports whether this strategy has just gone twice round one lap of screens.
func (r reading) circling() bool {
	type move struct {
		from uint64
		key  string
	}
	var moves []move
	for i := r.strategy(); i < len(r.steps); i++ {
		if !r.steps[i].waits() && !r.vain(i) {
			moves = append(moves, move{r.hashes[i], r.steps[i].Key})
		}
	}
	for lap, n := 2, len(moves); 2*lap <= n; lap++ {
		if moves[n-lap].from == r.now() && slices.Equal(moves[n-lap:], moves[n-2*lap:n-lap]) {
			return true
		}
	}
	return false
}

// strategies counts the changes of strategy since progress, which is a screen not seen before.
func (r reading) strategies() (count int) {
	for i := len(r.steps) - 1; i >= 0 && !r.steps[i].Fresh && slices.Contains(r.hashes[:i+1], r.hashes[i+1]); i-- {
		if r.steps[i].Loop {
			count++
		}
	}
	return count
}

// commits reports whether step i may have done what cannot be undone.
func (r reading) commits(i int) bool {
	return r.steps[i].Risky && (!r.steps[i].Judged || !r.vain(i))
}

// A failure is an action that has not worked on a screen since it was first in vain there.
type failure struct {
	step   *step
	screen uint64
	misses int // The times that it had no effect. With none, it led astray.
}

// barred leaves a second try to an action that is safe to repeat, since taps get lost.
func (f failure) barred() bool { return f.misses > 1 || f.misses == 1 && f.step.Risky }

func (r reading) failures() (found []failure) {
	for i := range r.steps {
		s := &r.steps[i]
		if !s.Judged || s.Blurred {
			continue
		}
		f := failure{step: s, screen: r.hashes[i]}
		if at := slices.IndexFunc(found, func(e failure) bool { return e.screen == f.screen && e.step.Key == s.Key }); at >= 0 {
			f.misses = found[at].misses
			found = slices.Delete(found, at, at+1)
		}
		if r.vain(i) {
			found = append(found, failure{s, f.screen, f.misses + 1})
		} else if s.Twin && r.undone(i) {
			found = append(found, failure{s, f.screen, 0})
		}
	}
	return found
}
