// Package bank is the SQLite store of one study.
//
// One process writes, and any number read. Writes join an open transaction until
// [Bank.Commit], so a killed process loses only what it had not committed, and
// never half of a record. Every write is idempotent, and every listing has an
// order that does not depend on when its rows arrived.
package bank

import (
	"context"
	"database/sql"
	_ "embed" // For the schema.
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// File is the bank's name in a study's folder.
const File = "bank.sqlite"

const (
	// Format is the version of the schema and of the blobs in it.
	Format = 2

	// applicationID spells "fgap" in the file's header.
	applicationID = 0x66676170
)

//go:embed schema.sql
var schema string

// ErrUnusable is wrapped when a folder's bank is absent, in use, or not one that
// this version can read.
var ErrUnusable = errors.New("cannot open the bank")

// A Bank is an open store. It is not safe for concurrent use.
type Bank struct {
	path       string
	db         *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	lock       io.Closer // Nil for a reader.

	writing bool  // A transaction is open.
	broken  error // The write that failed. Nothing is committed after it.
}

// A Mode says how to open a bank.
type Mode int

// A reader sees the bank as it was when it opened it.
const (
	Read   Mode = iota
	Write       // The bank must exist.
	Create      // Write, but the folder and the bank are made if need be.
)

// Open opens the bank in a study's folder.
func Open(dir string, mode Mode) (_ *Bank, err error) {
	b := &Bank{path: filepath.Join(dir, File), statements: map[string]*sql.Stmt{}}
	defer func() {
		if err != nil {
			b.release()
		}
	}()
	if mode == Create {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return nil, fmt.Errorf("%w: %w; name another folder", ErrUnusable, err)
		}
	} else if _, err := os.Stat(b.path); err != nil {
		return nil, fmt.Errorf("%w: %s has no %s; name the folder that run or demo wrote", ErrUnusable, dir, File)
	}
	if mode != Read {
		if b.lock, err = Lock(dir); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrUnusable, err)
		}
	}
	if err := b.connect(mode); err != nil {
		return nil, err
	}
	if err := b.prepare(mode); err != nil {
		return nil, err
	}
	return b, nil
}

// Lock keeps every other writer out of a folder, until it is closed.
func Lock(dir string) (io.Closer, error) {
	lock := flock.New(filepath.Join(dir, ".bank.lock"))
	if ok, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("%w; check that the folder can be written to", err)
	} else if !ok {
		return nil, fmt.Errorf("another forkgap is writing to %s; wait for it to end, or stop it", dir)
	}
	return lock, nil
}

func (b *Bank) connect(mode Mode) error {
	path, err := filepath.Abs(b.path)
	if err != nil {
		return err
	}
	query := url.Values{"_pragma": {"busy_timeout(5000)"}}
	if mode == Read {
		query.Set("mode", "ro")
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query.Encode()}
	if b.db, err = sql.Open("sqlite", address.String()); err == nil {
		b.conn, err = b.db.Conn(context.Background())
	}
	return b.explain(err)
}

// prepare checks what the file is, and lays out a new one.
func (b *Bank) prepare(mode Mode) error {
	var id, format, tables int
	if _, err := b.one("SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version", nil, &id, &format, &tables); err != nil {
		return err
	}
	switch {
	case tables == 0 && mode != Create:
		return fmt.Errorf("%w: %s is empty; run the study first", ErrUnusable, b.path)
	case tables > 0 && id != applicationID:
		return fmt.Errorf("%w: %s is not a forkgap bank; name another folder", ErrUnusable, b.path)
	case format > Format:
		return fmt.Errorf("%w: %s has format %d, and this forkgap reads up to %d; upgrade it", ErrUnusable, b.path, format, Format)
	case mode == Read && format == 1:
		return b.script(viewFormat1 + "BEGIN; SELECT count(*) FROM versions")
	case mode == Read:
		return b.script("BEGIN; SELECT count(*) FROM versions")
	}
	if err := b.script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL"); err != nil || format == Format {
		return err
	} else if tables > 0 {
		return b.script("BEGIN;" + migrateFormat1 + "COMMIT")
	}
	return b.script(fmt.Sprintf("BEGIN; %s; PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT", schema, applicationID, Format))
}

// Commit makes the writes so far durable.
func (b *Bank) Commit() error {
	if b.writing && b.broken == nil {
		b.writing, b.broken = false, b.script("COMMIT")
	}
	return b.broken
}

// Close commits, and leaves the bank as one file unless a reader has it open.
func (b *Bank) Close() error {
	defer b.release()
	if b.lock == nil {
		return nil
	}
	if err := b.Commit(); err != nil {
		return err
	}
	_ = b.script("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")
	return nil
}

func (b *Bank) release() {
	for _, s := range b.statements {
		_ = s.Close()
	}
	if b.conn != nil {
		_ = b.conn.Close()
	}
	if b.db != nil {
		_ = b.db.Close()
	}
	if b.lock != nil {
		_ = b.lock.Close()
	}
}

// explain adds the place and the remedy to an error of SQLite's.
func (b *Bank) explain(err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*sqlite.Error](err); ok {
		switch cause.Code() & 0xff {
		case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
			return fmt.Errorf("cannot write %s: the disk is full or failing (%w); all that was saved is whole, so free some space and run the same command", b.path, err)
		case sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT:
			return fmt.Errorf("%w: %s is damaged, or is not a database; restore it from a copy, or name another folder", ErrUnusable, b.path)
		case sqlite3.SQLITE_BUSY:
			return fmt.Errorf("%w: another program has %s locked; close it there, and run the same command", ErrUnusable, b.path)
		case sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN:
			return fmt.Errorf("%w: %s: %w; check the file's and the folder's permissions", ErrUnusable, b.path, fs.ErrPermission)
		}
	}
	return fmt.Errorf("%s: %w", b.path, err)
}
