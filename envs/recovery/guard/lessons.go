package guard

import (
	"regexp"
	"slices"
	"strings"
)

// A Lesson is what a guard learnt on a kind of task.
type Lesson struct {
	Kind string `json:"kind"`
	Mode Mode   `json:"mode"`
	Text string `json:"text"`
}

// A Mode is a way in which a step fails.
type Mode string

// The failure modes.
const (
	TooEarly    Mode = "too_early"    // The screen was not ready.
	ElementGone Mode = "element_gone" // The target was not there.
	Circles     Mode = "circles"      // The agent got no further.
	Overlay     Mode = "overlay"      // Something lay over the target.
	LookAlike   Mode = "look_alike"   // Another control with its name was the right one.
	DeadLink    Mode = "dead_link"    // The control does nothing.
)

// ways holds the way out of each failure mode.
var ways = map[Mode]string{
	TooEarly:    "Wait until it is enabled, or do first what enables it.",
	ElementGone: "Look at the screen again, and find it by its name or by scrolling.",
	Circles:     "Change strategy: go back, scroll, or use another element.",
	Overlay:     "Close what lies over it first.",
	LookAlike:   "Tell the look-alikes apart by what is beside them, and take another.",
	DeadLink:    "Take another entrance.",
}

// What the guard says. Any change needs a new [Version].
const (
	stuckStill    = "You are stuck: your last steps left the screen as it was."
	stuckCircling = "You are stuck: you have gone twice round the same screens."
	refusedGone   = "Your %s was not carried out, since that element is gone. Look at the screen again, and find it another way."
	refusedBarred = "Your %s was not carried out, since it has been tried here."
	retrying      = "An attempt at this task got stuck, and it starts again."
	handedBack    = "A person took over, and may have changed the screen."

	earlyLesson   = "The screen can be slow. Wait until it is ready."
	goneLesson    = "Elements can vanish. Look at the screen again before acting."
	circlesLesson = "It is easy to get stuck. Do not repeat what changed nothing."
	overlayLesson = "An overlay can be in the way. Close it first."
)

// The most lessons that are told at once of each sort, and the most characters of a name and of a lesson.
const mostTold, longestName, longestLesson = 8, 60, 500

// plain cuts a text short, and blanks what could drive a terminal or fake a line.
func plain(text string, longest int) string {
	runes := []rune(text)
	for i, r := range runes {
		if r < ' ' || 0x7f <= r && r <= 0x9f || 0x2028 <= r && r <= 0x202e || 0x2066 <= r && r <= 0x2069 {
			runes[i] = ' '
		}
	}
	if len(runes) > longest {
		runes = append(runes[:longest], '…')
	}
	return strings.Trim(string(runes), " ")
}

// quote keeps a text from the screen within its quotation marks.
func quote(name string) string {
	return `"` + strings.ReplaceAll(plain(name, longestName), `"`, "'") + `"`
}

var particulars = regexp.MustCompile(`"[^"]*"|“[^”]*”|[0-9]+`)

func kindOf(goal string) string {
	if kind := plain(strings.ToLower(particulars.ReplaceAllString(goal, "*")), longestLesson); kind != "" {
		return kind
	}
	return "*"
}

func (f failure) lesson(kind string) Lesson {
	if f.misses == 0 {
		return Lesson{kind, LookAlike, "The " + f.step.Phrase + " led to a screen that was left again. " + ways[LookAlike]}
	}
	return Lesson{kind, f.step.Mode, "The " + f.step.Phrase + " had no effect. " + ways[f.step.Mode]}
}

// add puts a lesson last, and nowhere else.
func add(lessons []Lesson, l Lesson) []Lesson {
	return append(slices.DeleteFunc(lessons, func(old Lesson) bool { return old == l }), l)
}

func (g *Agent) learn(mode Mode, text string) {
	g.m.Learnt = add(g.m.Learnt, Lesson{g.m.Kind, mode, text})
}

// Lessons returns those that the guard was given, and then those of this episode. Give
// them to the next guard, or to [WriteLessons].
func (g *Agent) Lessons() []Lesson {
	last := len(g.m.Trail) - 1
	if last < 0 {
		return slices.Clone(g.opt.Lessons)
	}
	seen := g.m // What came of the last step is not known yet.
	seen.Trail = seen.Trail[:last]
	return g.lessons(seen.read(g.m.Trail[last].Screen))
}

func (g *Agent) lessons(r reading) []Lesson {
	all := slices.Clone(g.opt.Lessons)
	for _, l := range g.m.Learnt {
		all = add(all, l)
	}
	for _, f := range r.failures() {
		all = add(all, f.lesson(g.m.Kind))
	}
	return all
}

func newest(texts []string) []string { return texts[max(len(texts)-mostTold, 0):] }

// lessonsHere says what has failed on the present screen.
func (r reading) lessonsHere() (texts []string) {
	for _, f := range r.failures() {
		if f.screen == r.now() {
			texts = append(texts, f.lesson("").Text)
		}
	}
	return newest(texts)
}

// tell returns what the agent is to know on this turn. An agent keeps only its latest
// record, so whatever is said is followed by the advice and the lessons that still stand.
func (g *Agent) tell(r reading, stuck string) []string {
	told := slices.Clone(g.m.News)
	if stuck != "" {
		told = append(told, stuck, ways[Circles])
	}
	if told = append(told, r.lessonsHere()...); len(told) == 0 && g.m.Briefed {
		return nil
	}
	if g.m.Advice != "" {
		told = append(told, "A person advises: "+g.m.Advice)
	}
	earlier := g.opt.Lessons
	if g.m.Retries > 0 {
		earlier = g.lessons(r)
	}
	var recalled []string
	for _, l := range earlier {
		if text := plain(l.Text, longestLesson); l.Kind == g.m.Kind && !slices.Contains(told, text) {
			recalled = append(recalled, text)
		}
	}
	if len(recalled) > 0 {
		told = append(append(told, "From earlier attempts at such a task:"), newest(recalled)...)
	}
	return told
}
