// Package safefile writes files so that a failure leaves the earlier ones whole.
// Nothing is synced, so that is a failure of the process, and not of the power.
package safefile

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Write replaces a file with what write produces, gzipped if its name says
// so. If that fails or is interrupted, an earlier file stays whole.
func Write(ctx context.Context, path string, write func(io.Writer) error) (err error) {
	defer func() {
		if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
			err = fmt.Errorf("cannot write %s: %w", path, pathErr.Err)
		}
	}()
	fill := func(f *os.File) error {
		w := bufio.NewWriter(interruptible{ctx, f})
		if !strings.HasSuffix(path, ".gz") {
			return cmp.Or(write(w), w.Flush(), f.Close())
		}
		z := gzip.NewWriter(w)
		return cmp.Or(write(z), z.Close(), w.Flush(), f.Close())
	}

	target := path
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		f, err := os.OpenFile(path, os.O_WRONLY, 0) // A device or a pipe cannot be replaced.
		if err != nil {
			return err
		}
		return fill(f)
	} else if err == nil {
		if target, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	f, err := createBeside(target)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := fill(f); err != nil {
		return err
	}
	return os.Rename(f.Name(), target)
}

type interruptible struct {
	ctx context.Context
	w   io.Writer
}

func (i interruptible) Write(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.w.Write(p)
}

// WriteBytes is [Write] for content that is at hand.
func WriteBytes(ctx context.Context, path string, content []byte) error {
	return Write(ctx, path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// WriteJSON is [Write] for a value, as indented JSON.
func WriteJSON(ctx context.Context, path string, value any) error {
	content, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return WriteBytes(ctx, path, append(content, '\n'))
}
