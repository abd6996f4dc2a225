package app

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/android"
	"github.com/forkgap/forkgap/envs/study"
)

// androidSettings and androidConnection hold the keys that both kinds have.
type (
	androidSettings struct {
		Base      string              `yaml:"base"`
		Apps      map[string]string   `yaml:"apps"`
		MayChange map[string][]string `yaml:"may_change"`
		Watch     []string            `yaml:"watch"`
		Ignore    []string            `yaml:"ignore"`
	}
	androidConnection struct {
		Emulators []string      `yaml:"emulators"`
		ADB       string        `yaml:"adb"`
		ADBPort   int           `yaml:"adb_port"`
		TokenFile string        `yaml:"token_file"`
		Timeout   time.Duration `yaml:"timeout"`
		Records   string        `yaml:"records"`
		StateLog  string        `yaml:"state_log"`
	}
)

func newAndroid(a *assembly, part study.Part) (envs.Driver, error) {
	var settings struct {
		androidSettings `yaml:",inline"`
		Tasks           []android.Task `yaml:"tasks"`
	}
	var connection androidConnection
	if err := cmp.Or(part.Decode(&settings), part.DecodeConnection(&connection)); err != nil {
		return nil, err
	}
	opt := a.androidOptions(settings.androidSettings, connection)
	opt.Tasks = settings.Tasks
	return androidDriver(part, opt)
}

func newAndroidWorld(a *assembly, part study.Part) (envs.Driver, error) {
	var settings struct {
		androidSettings `yaml:",inline"`
		Family          string   `yaml:"family"`
		Registries      []string `yaml:"registries"`
	}
	var connection struct {
		androidConnection `yaml:",inline"`
		Python            string            `yaml:"python"`
		Dir               string            `yaml:"dir"`
		Env               map[string]string `yaml:"env"`
	}
	if err := cmp.Or(part.Decode(&settings), part.DecodeConnection(&connection)); err != nil {
		return nil, err
	}
	opt := a.androidOptions(settings.androidSettings, connection.androidConnection)
	opt.World = &android.World{Python: a.androidProgram(connection.Python), Dir: a.path(connection.Dir), Family: settings.Family, Registries: settings.Registries}
	for _, name := range slices.Sorted(maps.Keys(connection.Env)) {
		opt.World.Env = append(opt.World.Env, name+"="+connection.Env[name])
	}
	return androidDriver(part, opt)
}

func (a *assembly) androidOptions(s androidSettings, c androidConnection) android.Options {
	for _, path := range []*string{&c.TokenFile, &c.Records, &c.StateLog} {
		if *path != "" {
			*path = a.path(*path)
		}
	}
	return android.Options{
		Base: s.Base, Apps: s.Apps, MayChange: s.MayChange, Watch: s.Watch, Ignore: s.Ignore,
		Emulators: c.Emulators, ADB: a.androidProgram(c.ADB), ADBPort: c.ADBPort, TokenFile: c.TokenFile, Timeout: c.Timeout,
		Records: c.Records, Folder: a.Dir, StateLog: c.StateLog,
	}
}

// androidProgram leaves a bare name to PATH, and makes a path hold in any folder.
func (a *assembly) androidProgram(name string) string {
	if name == "" || name == filepath.Base(name) {
		return name
	}
	path, _ := filepath.Abs(a.path(name)) // Without a working folder, the start fails by itself.
	return cmp.Or(path, name)
}

func androidDriver(part study.Part, opt android.Options) (envs.Driver, error) {
	driver, err := android.New(opt)
	if errors.Is(err, android.ErrInput) {
		text := strings.TrimPrefix(err.Error(), android.ErrInput.Error()+": ")
		key, _, _ := strings.Cut(text, ": ")
		return nil, part.Errorf(key, "%s", text)
	} else if err != nil {
		return nil, err
	}
	return driver, nil
}
