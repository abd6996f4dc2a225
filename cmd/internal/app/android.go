package app

import (
	"errors"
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
	if err := decodeBoth(part, &settings, &connection); err != nil {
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
	if err := decodeBoth(part, &settings, &connection); err != nil {
		return nil, err
	}
	opt := a.androidOptions(settings.androidSettings, connection.androidConnection)
	opt.World = &android.World{
		Python: a.program(connection.Python), Dir: a.path(connection.Dir), Env: variables(connection.Env),
		Family: settings.Family, Registries: settings.Registries,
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
		Emulators: c.Emulators, ADB: a.program(c.ADB), ADBPort: c.ADBPort, TokenFile: c.TokenFile, Timeout: c.Timeout,
		Records: c.Records, Folder: a.Dir, StateLog: c.StateLog,
	}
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
