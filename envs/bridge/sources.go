package bridge

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A source is a file or a folder that a program's results depend on.
type source struct {
	// Name is the same on every machine. Path may be relative to the program's folder.
	Name string `json:"name"`
	Path string `json:"path"`

	// Loaded is set if the process has read it for the last time, so that an edit reaches
	// only later processes.
	Loaded bool `json:"loaded"`

	guessed bool // It may turn out to be one of the program's outputs.
}

// otherName guesses from a file's name, or from the key that gives it, that it is an output or a secret.
var otherName = regexp.MustCompile(`(?i)(^|[^a-z])(log|logfile|cache|out|output|outfile|result|trace|record|history|count|counter|call|state|marker|flag|` +
	`tmp|temp|lock|pid|db|sqlite|key|token|secret|credential|env)s?([^a-z]|$)`)

// A finder gathers a program's sources.
type finder struct {
	opt   *Options
	found []source
}

// findSources returns those that a program declares, and those that its options name.
func findSources(opt *Options, declared []source) []source {
	f := &finder{opt: opt}
	for _, s := range declared {
		f.add(s)
	}
	f.addCommand()
	for _, code := range slices.Clone(f.found) {
		f.addQuotedPrompts(code.Path)
	}
	for _, path := range opt.Watch {
		f.add(source{Path: path})
	}
	f.addNamed("", opt.Settings)
	return f.found
}

func (f *finder) resolve(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(f.opt.Dir, path)
	}
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(resolved, filepath.Base(path))
	}
	return path
}

// nameOf returns a path from the program's folder, or only its last part if it lies outside.
func (f *finder) nameOf(path string) (name string, inside bool) {
	dir := filepath.Dir(f.resolve("any"))
	if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel), true
	}
	return filepath.Base(path), false
}

func (f *finder) add(s source) {
	if s.Path = f.resolve(s.Path); s.Name == "" {
		s.Name, _ = f.nameOf(s.Path)
	}
	unwatched := func(path string) bool { return path == s.Name || f.resolve(path) == s.Path }
	if slices.ContainsFunc(f.opt.Unwatched, unwatched) || slices.ContainsFunc(f.found, func(o source) bool { return o.Path == s.Path }) {
		return
	}
	for slices.ContainsFunc(f.found, func(o source) bool { return o.Name == s.Name }) {
		s.Name = "other " + s.Name
	}
	f.found = append(f.found, s)
}

func (f *finder) stat(path string) (file, folder bool) {
	info, err := os.Stat(f.resolve(path))
	return err == nil && info.Mode().IsRegular(), err == nil && info.IsDir() && path != ""
}

// empty reports whether a file has no content, as is usual for a mere signal.
func (f *finder) empty(path string) bool {
	info, err := os.Stat(f.resolve(path))
	return err == nil && info.Size() == 0
}

// addCommand adds the program if it lies in its folder and is no interpreter, and the files
// among its arguments.
func (f *finder) addCommand() {
	program := f.opt.Command[0]
	_, inside := f.nameOf(f.resolve(program))
	if file, _ := f.stat(program); file && inside && filepath.Base(program) != program && !strings.HasPrefix(filepath.Base(program), "python") {
		f.add(source{Path: program})
	}
	for i, word := range f.opt.Command[1:] {
		key, value, joined := strings.Cut(word, "=")
		if !joined {
			key, value = "", word
			if before := f.opt.Command[i]; strings.HasPrefix(before, "--") {
				key = before
			}
		}
		if file, _ := f.stat(value); file && i == 0 {
			f.add(source{Path: value}) // A script, whatever its name.
		} else {
			f.addNamed(key, value)
		}
	}
}

// addNamed adds the files that a setting names, unless they look like outputs or keys. A
// folder is added only if it looks like one of prompts.
func (f *finder) addNamed(key string, value any) {
	switch value := value.(type) {
	case map[string]any:
		prefix := ""
		if promptName.MatchString(key) { // It speaks for all that is under it.
			prefix = key + " "
		}
		for _, inner := range slices.Sorted(maps.Keys(value)) {
			f.addNamed(prefix+inner, value[inner])
		}
	case []any:
		for _, item := range value {
			f.addNamed(key, item)
		}
	case string:
		name := f.fromHere(value)
		file, folder := f.stat(value)
		prompt := promptName.MatchString(key) || promptName.MatchString(name)
		other := otherName.MatchString(key) || otherName.MatchString(filepath.Base(name))
		if prompt { // A key such as prompt vouches for any name, but one such as prompt_log for none.
			other = logName.MatchString(key) || isLog(name) && !promptName.MatchString(key)
		}
		if (file || folder && prompt) && !other && (prompt || !f.empty(value)) {
			f.add(source{Path: value, guessed: true})
		}
	}
}

// files lists a source's, in order. Of a folder it leaves out what is hidden, what editors
// leave behind, and Python's caches.
func (s source) files() (paths []string, err error) {
	root, err := filepath.EvalSymlinks(s.Path)
	if err != nil {
		return nil, err
	}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := entry.Name()
		skip := path != root && (strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || name == "__pycache__")
		if skip && entry.IsDir() {
			return filepath.SkipDir
		} else if !skip && !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	return paths, err
}
