package android

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/android/internal/adb"
	"github.com/forkgap/forkgap/envs/android/internal/state"
	"github.com/forkgap/forkgap/envs/android/internal/world"
	"github.com/forkgap/forkgap/internal/rng"
)

// A Task is one that the user declares.
type Task struct {
	ID       string `yaml:"id"`
	Goal     string `yaml:"goal"`
	Family   string `yaml:"family"`
	MaxSteps int    `yaml:"max_steps"`

	// App is one of the options' Apps. It is opened after the set-up, unless
	// FromHome is set.
	App      string `yaml:"app"`
	FromHome bool   `yaml:"from_home"`

	// Params holds lists of values, of which the seed picks one each. A command has
	// them as shell variables, and ${name} stands for one in Goal, Equals and Matches.
	Params map[string][]string `yaml:"params"`

	// Setup holds commands for the device's shell.
	Setup []string `yaml:"setup"`

	// Checks must all hold for the task to succeed.
	Checks []Check `yaml:"checks"`
}

// A Check reads either the output of a command on the device or the agent's answer,
// without the space around it. A command with nothing to compare with holds if its
// status is 0, and fails if that is 1.
type Check struct {
	Shell  string `yaml:"shell"`
	Answer bool   `yaml:"answer"`

	// Equals is the whole text, and for an answer in any case. Matches is a regular
	// expression for a part of it.
	Equals  *string `yaml:"equals"`
	Matches string  `yaml:"matches"`
}

var (
	paramName   = regexp.MustCompile(`^[a-z][a-z0-9_]*$`) // The shell's own are in capitals.
	placeholder = regexp.MustCompile(`\$\{[^}]*\}`)
)

func (o *Options) checkTasks() error {
	if (o.World == nil) == (len(o.Tasks) == 0) {
		return inputError("settings.tasks", "there must be one source of tasks; declare some, or else use AndroidWorld's")
	}
	for i, t := range o.Tasks {
		key := fmt.Sprint("settings.tasks.", i)
		switch _, known := o.Apps[t.App]; {
		case t.ID == "" || slices.ContainsFunc(o.Tasks[:i], func(u Task) bool { return u.ID == t.ID }):
			return inputError(key+".id", "%q is empty or repeated; give each task its own", t.ID)
		case strings.TrimSpace(t.Goal) == "":
			return inputError(key+".goal", "task %q has none; say what the agent is to do", t.ID)
		case t.MaxSteps < 1:
			return inputError(key+".max_steps", "task %q has no budget; give at least 1 step", t.ID)
		case !known:
			return inputError(key+".app", "the app %q is unknown; list it with its package under settings.apps", t.App)
		case len(t.Checks) == 0:
			return inputError(key+".checks", "task %q could never fail; give it a check", t.ID)
		}
		if err := t.check(key); err != nil {
			return err
		}
	}
	return nil
}

func (t *Task) check(key string) error {
	for _, name := range slices.Sorted(maps.Keys(t.Params)) {
		if !paramName.MatchString(name) || len(t.Params[name]) == 0 {
			return inputError(key+".params."+name, "this cannot be a parameter; give a name of small letters, digits and _, and at least one value")
		}
	}
	known := func(key, text string) error {
		for _, p := range placeholder.FindAllString(text, -1) {
			if t.Params[p[2:len(p)-1]] == nil {
				return inputError(key, "%s is unknown; list it under params", p)
			}
		}
		return nil
	}
	err := known(key+".goal", t.Goal)
	for i := 0; i < len(t.Checks) && err == nil; i++ {
		c, key := t.Checks[i], fmt.Sprint(key, ".checks.", i)
		switch _, malformed := regexp.Compile(t.instance(0).fill(c.Matches, regexp.QuoteMeta)); {
		case c.Answer == (strings.TrimSpace(c.Shell) != ""):
			return inputError(key, "a check reads one thing; give either shell or answer")
		case c.Equals != nil && c.Matches != "", c.Answer && c.Equals == nil && c.Matches == "":
			return inputError(key, "a check compares in one way; give either equals or matches")
		case malformed != nil:
			return inputError(key+".matches", "%v; give a regular expression, or use equals", malformed)
		}
		err = known(key, *cmp.Or(c.Equals, &c.Matches))
	}
	return err
}

func declaredCatalog(tasks []Task) (c world.Catalog) {
	for _, t := range tasks {
		text, _ := json.Marshal(t) // It holds only texts and numbers.
		c.Tasks = append(c.Tasks, envs.Task{ID: t.ID, App: t.App, Family: t.Family, MaxSteps: t.MaxSteps, Version: state.Digest(string(text))})
	}
	return c
}

// An instance is a task with a value for each parameter.
type instance struct {
	Task   string            `json:"task"`
	Values map[string]string `json:"values"`
}

func (t *Task) instance(seed uint64) instance {
	in := instance{t.ID, map[string]string{}}
	for name, values := range t.Params {
		in.Values[name] = values[rng.New(seed, xxhash.Sum64String(name)).IntN(len(values))]
	}
	return in
}

func (in instance) fill(text string, escape func(string) string) string {
	return placeholder.ReplaceAllStringFunc(text, func(p string) string { return escape(in.Values[p[2:len(p)-1]]) })
}

func asIs(text string) string { return text }

// script returns a command, after its variables.
func (in instance) script(command string) (script string) {
	for _, name := range slices.Sorted(maps.Keys(in.Values)) {
		script += name + "=" + adb.Quote(in.Values[name]) + "; "
	}
	return script + command
}

// An examiner sets up and judges tasks on one device. What it keeps on the host is
// in no snapshot, so a checkpoint holds that too.
type examiner interface {
	Start(ctx context.Context, task string, seed uint64) (goal string, err error)
	Save(ctx context.Context) ([]byte, error)
	Load(ctx context.Context, saved []byte) error
	Judge(ctx context.Context, answer string, done bool) (float64, error)
	Close() error
}

// declared is the examiner of the user's own tasks.
type declared struct {
	opt   *Options
	guest *guest
	instance
}

func (d *declared) task(id string) *Task {
	if i := slices.IndexFunc(d.opt.Tasks, func(t Task) bool { return t.ID == id }); i >= 0 {
		return &d.opt.Tasks[i]
	}
	return nil
}

func (d *declared) Start(ctx context.Context, task string, seed uint64) (string, error) {
	t := d.task(task)
	d.instance = t.instance(seed)
	for _, command := range t.Setup {
		out, err := d.guest.try(ctx, d.script(command))
		if err != nil {
			return "", err
		} else if out.Status != 0 {
			return "", stop("the set-up of task %q failed at %q, with status %d and %q; correct the command", task, command, out.Status, out)
		}
	}
	goal := d.fill(t.Goal, asIs)
	if t.FromHome {
		return goal, d.guest.press(ctx, keyHome)
	}
	opened, err := d.guest.launch(ctx, d.opt.Apps[t.App])
	if err == nil && !opened {
		err = stop("%s has no screen to open for task %q; name another app, or set from_home", d.opt.Apps[t.App], task)
	}
	return goal, err
}

func (d *declared) Save(context.Context) ([]byte, error) { return json.Marshal(d.instance) }

func (d *declared) Load(_ context.Context, saved []byte) error {
	d.instance = instance{}
	if json.Unmarshal(saved, &d.instance) != nil || d.task(d.Task) == nil {
		return fmt.Errorf("%w: it is of no declared task", envs.ErrGone)
	}
	return nil
}

func (d *declared) Judge(ctx context.Context, answer string, _ bool) (float64, error) {
	score := 1.0
	for _, c := range d.task(d.Task).Checks { // All are run, so that a broken one shows at once.
		if holds, err := d.holds(ctx, c, answer); err != nil {
			return 0, err
		} else if !holds {
			score = 0
		}
	}
	return score, nil
}

// holds runs a check. A command that complains stops the run: to count it as a
// failure would score a slip in the check, and to skip it would lose only failures.
func (d *declared) holds(ctx context.Context, c Check, text string) (bool, error) {
	if !c.Answer {
		out, err := d.guest.try(ctx, d.script(c.Shell))
		bare := c.Equals == nil && c.Matches == ""
		switch {
		case err != nil:
			return false, err
		case len(out.Stderr) > 0 || out.Status > 1 || out.Status == 1 && !bare:
			return false, stop("the check %q of task %q gave status %d and %q; correct it, or end it with `2>/dev/null || true` and compare its output, if that is how the task fails",
				c.Shell, d.Task, out.Status, out)
		case bare:
			return out.Status == 0, nil
		}
		text = string(out.Stdout)
	}
	if text = strings.TrimSpace(text); c.Equals != nil {
		want := strings.TrimSpace(d.fill(*c.Equals, asIs))
		return text == want || c.Answer && strings.EqualFold(text, want), nil
	}
	return regexp.MatchString(d.fill(c.Matches, regexp.QuoteMeta), text)
}

func (d *declared) Close() error { return nil }
