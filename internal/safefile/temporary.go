package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
)

// An unfinished file's name is this and then digits.
const prefix = ".forkgap-"

var created atomic.Uint64

// createBeside opens a new file that is to replace target. It has the permissions
// of that, or if there is none, those that the umask leaves.
func createBeside(target string) (*os.File, error) {
	mode := fs.FileMode(0o666)
	earlier, absent := os.Stat(target)
	if absent == nil {
		mode = earlier.Mode().Perm()
	}
	for {
		name := filepath.Join(filepath.Dir(target), fmt.Sprintf("%s%d%06d", prefix, os.Getpid(), created.Add(1)))
		f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err == nil && absent == nil {
			_ = f.Chmod(mode) // This only undoes the umask, and some file systems cannot.
		}
		return f, err
	}
}

// Sweep removes the unfinished files that a killed process left in a folder. The
// caller must know that no other is writing there.
func Sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if rest, ok := strings.CutPrefix(e.Name(), prefix); ok && strings.Trim(rest, "0123456789") == "" {
			_ = os.Remove(filepath.Join(dir, e.Name()))
		}
	}
}
