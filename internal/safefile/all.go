package safefile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// WriteAll writes files into a folder, by their paths within it. It replaces none
// until all are written, so a failure leaves the earlier set whole. The file
// named first is the first to be replaced.
func WriteAll(ctx context.Context, dir string, files map[string][]byte, first string) error {
	staged := map[string]string{} // By target.
	defer func() {
		for _, temporary := range staged {
			_ = os.Remove(temporary)
		}
	}()
	names := slices.Sorted(maps.Keys(files))
	if i := slices.Index(names, first); i > 0 {
		names[0], names[i] = names[i], names[0]
	}
	for _, name := range names {
		target := filepath.Join(dir, name)
		if err := cmp.Or(ctx.Err(), stage(target, files[name], staged)); err != nil {
			if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
				err = pathErr.Err
			}
			return fmt.Errorf("cannot write %s: %w; the earlier files are as they were", target, err)
		}
	}
	for _, name := range names {
		target := filepath.Join(dir, name)
		if err := os.Rename(staged[target], target); err != nil {
			return err
		}
		delete(staged, target)
	}
	return nil
}

func stage(target string, content []byte, staged map[string]string) error {
	if info, err := os.Lstat(target); err == nil && info.IsDir() {
		return errors.New("a folder has that name")
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	f, err := createBeside(target)
	if err != nil {
		return err
	}
	staged[target] = f.Name()
	_, err = f.Write(content)
	return cmp.Or(err, f.Close())
}

// Write replaces whatever file is at a path.
func Write(ctx context.Context, path string, content func(io.Writer) error) error {
	return overwrite(ctx, path, content)
}
