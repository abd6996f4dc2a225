package standin

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// A command is one program's run on the guest.
type command struct {
	*Phone
	faults         *Faults
	stdout, stderr io.Writer
	user           string
}

// errUsage is a command line that the guest does not know, which may be a slip.
var errUsage = errors.New("unknown arguments")

func (e *Emulator) shell(script string) (stdout, stderr []byte, status byte) {
	var out, errs bytes.Buffer
	p := e.phone
	run := func(interp.ExecHandlerFunc) interp.ExecHandlerFunc {
		return func(ctx context.Context, args []string) error {
			h := interp.HandlerCtx(ctx)
			c := &command{p, &e.faults, h.Stdout, h.Stderr, map[bool]string{true: "root", false: "shell"}[p.Root]}
			err := c.run(args)
			if err != nil && !errors.As(err, new(interp.ExitStatus)) {
				fmt.Fprintf(h.Stderr, "%s: %v\n", args[0], err)
				err = interp.ExitStatus(1)
			}
			return err
		}
	}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangMirBSDKorn)).Parse(strings.NewReader(script), "sh")
	if err == nil {
		runner, _ := interp.New(interp.StdIO(nil, &out, &errs), interp.Env(expand.ListEnviron()), interp.ExecHandlers(run), interp.OpenHandler(p.open),
			interp.StatHandler(func(_ context.Context, name string, _ bool) (fs.FileInfo, error) {
				return fs.Stat(p.tree(), relative(name))
			}),
			interp.ReadDirHandler2(func(_ context.Context, name string) ([]fs.DirEntry, error) {
				return fs.ReadDir(p.tree(), relative(name))
			}))
		err = runner.Run(context.Background(), file)
	}
	var exit interp.ExitStatus
	if err != nil && !errors.As(err, &exit) {
		fmt.Fprintln(&errs, err)
		exit = 1
	}
	return out.Bytes(), errs.Bytes(), byte(exit)
}

func relative(name string) string { return strings.TrimPrefix(filepath.ToSlash(name), "/") }

func (p *Phone) tree() fstest.MapFS {
	tree := fstest.MapFS{}
	for name := range p.Files {
		tree[relative(name)] = &fstest.MapFile{}
	}
	return tree
}

// A redirect writes to a file of the guest's.
type redirect struct {
	io.Reader
	files map[string]string
	name  string
}

func (r redirect) Write(data []byte) (int, error) {
	if r.name != "/dev/null" {
		r.files[r.name] += string(data)
	}
	return len(data), nil
}

func (redirect) Close() error { return nil }

func (p *Phone) open(_ context.Context, name string, flag int, _ os.FileMode) (io.ReadWriteCloser, error) {
	if flag&os.O_TRUNC != 0 && name != "/dev/null" {
		p.Files[name] = ""
	}
	return redirect{strings.NewReader(p.Files[name]), p.Files, name}, nil
}

func (c *command) run(args []string) error {
	programs := map[string]func([]string) error{
		"cat": c.cat, "rm": c.remove, "find": c.find, "sqlite3": c.sqlite, "su": c.su, "id": c.id, "date": c.date,
		"getprop": c.getprop, "setprop": c.setprop, "settings": c.settings, "pm": c.packages, "cmd": c.query, "am": c.am, "wm": c.wm,
		"dumpsys": c.dumpsys, "service": c.service, "input": c.input, "uiautomator": c.dump, "screencap": c.screencap,
	}
	if program := programs[args[0]]; program != nil {
		return program(args[1:])
	}
	fmt.Fprintf(c.stderr, "/system/bin/sh: %s: inaccessible or not found\n", args[0])
	return interp.ExitStatus(127)
}

// fits reports whether arguments match words, of which _ is any.
func fits(args []string, words string) bool {
	return slices.EqualFunc(args, strings.Fields(words), func(arg, word string) bool { return word == "_" || word == arg })
}

func (c *command) read(name string) (string, error) {
	data, ok := c.Files[name]
	if strings.HasPrefix(name, "/data/data/") && c.user != "root" {
		return "", fmt.Errorf("%s: Permission denied", name)
	} else if !ok {
		return "", fmt.Errorf("%s: No such file or directory", name)
	}
	return data, nil
}

func (c *command) cat(args []string) error {
	if !fits(args, "_") {
		return errUsage
	}
	data, err := c.read(args[0])
	fmt.Fprint(c.stdout, data)
	return err
}

func (c *command) remove(args []string) error {
	if !fits(args, "-f _") {
		return errUsage
	}
	delete(c.Files, args[1])
	return nil
}

// find knows one form: it sums the files of a folder, and passes over some folders.
func (c *command) find(args []string) error {
	end := slices.Index(args, ")")
	if end < 2 || args[1] != "(" || !fits(args[end+1:], "-prune -o -type f -exec sha256sum {} +") {
		return errUsage
	}
	pruned := func(name string) bool {
		for ; strings.HasPrefix(name, args[0]); name = path.Dir(name) {
			for test := range slices.Chunk(args[2:end], 3) {
				if test[0] == "-path" && test[1] == name || test[0] == "-name" && test[1] == path.Base(name) {
					return true
				}
			}
		}
		return false
	}
	for _, name := range slices.Collect(maps.Keys(c.Files)) { // In no order.
		if strings.HasPrefix(name, args[0]+"/") && !pruned(name) {
			data, err := c.read(name)
			if err != nil {
				return err
			}
			fmt.Fprintf(c.stdout, "%x  %s\n", sha256.Sum256([]byte(data)), name)
		}
	}
	return nil
}

func (c *command) su(args []string) error {
	if c.faults.PlayStore || len(args) < 2 {
		return errUsage
	}
	c.user = args[0]
	return c.run(args[1:])
}

func (c *command) id([]string) error {
	fmt.Fprintln(c.stdout, map[string]int{"root": 0, "shell": 2000}[c.user])
	return nil
}

func (c *command) date(args []string) error {
	switch {
	case fits(args, "+%s"):
		fmt.Fprintln(c.stdout, c.Clock)
		return nil
	case fits(args, "-u _") && c.user == "root":
		_, err := fmt.Sscanf(args[1], "@%d", &c.Clock)
		return err
	}
	return errors.New("cannot set date: Operation not permitted")
}
