package safefile

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A draft is a file's new content, which lies beside it until it is committed.
type draft struct {
	target, digest string

	// temporary is empty for a device or a pipe, which is written at once.
	temporary string
}

// newDraft writes some content for a path, gzipped if the name says so.
func newDraft(ctx context.Context, path string, content func(io.Writer) error) (_ *draft, err error) {
	defer func() { err = cannotWrite(path, err) }()
	d := &draft{target: resolve(path)}
	var f *os.File
	if info, absent := os.Stat(path); absent == nil && !info.Mode().IsRegular() {
		f, err = os.OpenFile(path, os.O_WRONLY, 0)
	} else if f, err = createBeside(d.target); err == nil {
		d.temporary = f.Name()
	}
	if err != nil {
		return nil, err
	}

	hash := sha256.New()
	w := bufio.NewWriter(interruptible{ctx, io.MultiWriter(f, hash)})
	if strings.HasSuffix(path, ".gz") {
		z := gzip.NewWriter(w)
		err = cmp.Or(content(z), z.Close())
	} else {
		err = content(w)
	}
	if err = cmp.Or(err, w.Flush(), f.Close()); err != nil {
		d.discard()
		return nil, err
	}
	d.digest = fmt.Sprintf("%x", hash.Sum(nil))
	return d, nil
}

func (d *draft) commit() error {
	if d.temporary == "" {
		return nil
	}
	return os.Rename(d.temporary, d.target)
}

// discard does nothing to a draft that was committed.
func (d *draft) discard() { _ = os.Remove(d.temporary) }

// resolve follows a path that is a link, so that the link stays.
func resolve(path string) string {
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			return target
		}
	}
	return path
}

// cannotWrite names the file that was meant, in place of a temporary one.
func cannotWrite(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w; the earlier files are as they were", path, cause.Err)
	}
	return err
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

// Digest returns a file's SHA-256, or nothing for one that cannot be read twice.
func Digest(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
