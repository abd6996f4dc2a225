package android

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/android/internal/console"
	"github.com/forkgap/forkgap/envs/android/internal/state"
)

// ErrInput is wrapped by errors in the options. The text after it starts with the
// key that a study file has for the option.
var ErrInput = errors.New("bad Android settings")

func inputError(key, format string, args ...any) error {
	return fmt.Errorf("%w: %s: %s", ErrInput, key, fmt.Sprintf(format, args...))
}

// Options say what to run, and on which emulators. The manual's page on Android
// has the detail. In every pattern, * stands for any text.
type Options struct {
	// Base names the snapshot that every task starts from. The user saves it on
	// each emulator, and it is never changed.
	Base string

	// Apps maps the names that agents open apps by to their packages.
	Apps map[string]string

	// Set either Tasks or World.
	Tasks []Task
	World *World

	// MayChange maps patterns of tasks to patterns of the changes that they may
	// make. Any other is a side effect. If it is empty, none are looked for.
	MayChange map[string][]string

	// Watch lists packages whose data count, beside those of Apps and of the task.
	Watch []string

	// Ignore holds patterns of state that changes by itself.
	Ignore []string

	// Emulators lists their serials, such as emulator-5554. There is no default.
	Emulators []string

	// ADB is the program, and ADBPort its server's port. Zero means adb's own default.
	ADB     string
	ADBPort int

	// TokenFile holds the console's token. By default it is where the emulator puts it.
	TokenFile string

	// Timeout bounds one command, save or load. Zero means 90 seconds.
	Timeout time.Duration

	// Records is the folder of locks, and of the list of snapshots that were made.
	// By default it is in the user's cache folder.
	Records string

	// Folder is the study's. A snapshot that was encoded is kept until it is released
	// or that study is deleted. Without a folder, none outlives the driver.
	Folder string

	// StateLog, if set, is a folder that gets a listing of each state that is digested.
	StateLog string
}

// A World says where AndroidWorld is, and which of its tasks are wanted.
type World struct {
	// Python is an interpreter that can import forkgap and android_world. It is
	// python3 by default, and runs in Dir with the NAME=value pairs of Env added.
	Python string
	Dir    string
	Env    []string

	// Family is one of AndroidWorld's, and android_world by default.
	Family string

	// Registries adds tasks, each as "module" or "module:name".
	Registries []string
}

const (
	defaultTimeout = 90 * time.Second
	defaultADBPort = 5037
	highestPort    = 65535
)

var packageName = regexp.MustCompile(`^[A-Za-z]\w*(\.[A-Za-z]\w*)+$`)

// consolePort returns the port that a serial names, or zero.
func consolePort(serial string) int {
	port, _ := strconv.Atoi(strings.TrimPrefix(serial, "emulator-"))
	if serial != fmt.Sprint("emulator-", port) || port < 1 || port >= highestPort {
		return 0
	}
	return port
}

// complete checks the options, and fills in the defaults.
func (o *Options) complete() error {
	return cmp.Or(o.checkSettings(), o.checkTasks(), o.checkEmulators(), o.fillIn())
}

func (o *Options) checkSettings() error {
	if !console.ValidName(o.Base) || strings.HasPrefix(o.Base, ownPrefix) {
		return inputError("settings.base", "%q cannot be the base snapshot; save one on each emulator with `adb -s SERIAL emu avd snapshot save NAME`, under a name of letters, digits, - and _ that does not start with %s", o.Base, ownPrefix)
	}
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(o.Apps)) {
		if !packageName.MatchString(o.Apps[name]) {
			return inputError("settings.apps."+name, "%q is no package; give one such as com.android.settings", o.Apps[name])
		} else if seen[strings.ToLower(name)] {
			return inputError("settings.apps."+name, "another app has this name in another case; keep one")
		}
		seen[strings.ToLower(name)] = true
	}
	for i, pkg := range o.Watch {
		if !packageName.MatchString(pkg) {
			return inputError(fmt.Sprint("settings.watch.", i), "%q is no package; give one such as com.android.providers.contacts", pkg)
		}
	}
	for i, pattern := range o.Ignore {
		if !entryPattern.MatchString(pattern) {
			return inputError(fmt.Sprint("settings.ignore.", i), "%q would match nothing; start it with %s", pattern, entryKinds)
		}
	}
	for _, tasks := range slices.Sorted(maps.Keys(o.MayChange)) {
		for _, pattern := range o.MayChange[tasks] {
			if !entryPattern.MatchString(verb.ReplaceAllString(pattern, "")) {
				return inputError("settings.may_change."+tasks, "%q would match nothing; start it with %s, perhaps after added, removed or changed", pattern, entryKinds)
			}
		}
	}
	return nil
}

const entryKinds = "data/, files/, settings/, permissions/, packages/ or *"

var (
	entryPattern = regexp.MustCompile(`^(\*|(data|files|settings|permissions|packages)/.)`)
	verb         = regexp.MustCompile(`^(added|removed|changed) `)
)

// checkExpectations refuses a pattern that no task has, which must be a slip.
func (o *Options) checkExpectations(tasks []envs.Task) error {
	for _, pattern := range slices.Sorted(maps.Keys(o.MayChange)) {
		p := state.Compile(pattern)
		if !slices.ContainsFunc(tasks, func(t envs.Task) bool { return p.Match(t.ID) }) {
			return inputError("settings.may_change."+pattern, "no task is called %q; correct it or take it out", pattern)
		}
	}
	for _, t := range o.Tasks {
		if _, declared := o.expected(t.ID); !declared && len(o.MayChange) > 0 {
			return inputError("settings.may_change", "%s", undeclared(t.ID))
		}
	}
	return nil
}

// expected returns what a task may change, and whether that is declared.
func (o *Options) expected(task string) (_ state.Patterns, declared bool) {
	var patterns []string
	for tasks, changes := range o.MayChange {
		if state.Compile(tasks).Match(task) {
			patterns, declared = append(patterns, changes...), true
		}
	}
	return state.Compile(patterns...), declared
}

func undeclared(task string) string {
	return fmt.Sprintf("nothing says what task %q may change, so its side effects cannot be told; list it under may_change, with [] if it may change nothing", task)
}

func (o *Options) checkEmulators() error {
	if len(o.Emulators) == 0 {
		return inputError("connection.emulators", "no emulator is listed; list those that may be overwritten, as `adb devices` names them, such as [emulator-5554]")
	}
	for i, serial := range o.Emulators {
		if key := fmt.Sprint("connection.emulators.", i); consolePort(serial) == 0 {
			return inputError(key, "%q has no console to take snapshots; give a serial such as emulator-5554", serial)
		} else if slices.Contains(o.Emulators[:i], serial) {
			return inputError(key, "%s is listed twice; list it once", serial)
		}
	}
	if o.Timeout < 0 {
		return inputError("connection.timeout", "it is %v; give a time such as 90s", o.Timeout)
	}
	return nil
}

func (o *Options) fillIn() (err error) {
	o.ADB, o.Timeout = cmp.Or(o.ADB, "adb"), cmp.Or(o.Timeout, defaultTimeout)
	if o.ADBPort == 0 {
		o.ADBPort, _ = strconv.Atoi(cmp.Or(os.Getenv("ANDROID_ADB_SERVER_PORT"), strconv.Itoa(defaultADBPort)))
	}
	if o.ADBPort < 1 || o.ADBPort > highestPort {
		return inputError("connection.adb_port", "it or ANDROID_ADB_SERVER_PORT is no port; give one from 1 to %d", highestPort)
	}
	if o.TokenFile == "" {
		home, _ := os.UserHomeDir() // A console that wants the token will say so.
		o.TokenFile = filepath.Join(home, ".emulator_console_auth_token")
	}
	if o.Records == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return inputError("connection.records", "there is no cache folder (%v); name a folder", err)
		}
		o.Records = filepath.Join(cache, "forkgap", "android")
	}
	if o.Folder != "" {
		o.Folder, err = filepath.Abs(o.Folder)
	}
	return err
}
