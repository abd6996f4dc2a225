// Package format turns the bytes of a file into records. It tells the format
// by content, and finds the table among titles, sheets and nested values.
package format

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"

	"github.com/forkgap/forkgap/estim/ingest/internal/native"
	"github.com/forkgap/forkgap/estim/ingest/internal/record"
	"github.com/forkgap/forkgap/estim/outcome"
)

// Options are those of package ingest that concern a file's format.
type Options struct {
	Sheet, Encoding string
	Scorers         []string
	Limits          record.Limits
	Schema          record.Schema

	// Tools has other tools' result files recognised, and Episodes accepts them.
	Tools, Episodes bool
}

// An Opener opens the files of one table, one after another.
type Opener struct {
	Options
	encoding    encoding.Encoding // Nil if it is to be detected.
	sawWorkbook bool
	tools       *native.Reader // Nil unless they are recognised.
	warnings    []string
}

// NewOpener checks the options.
func NewOpener(opt Options) (*Opener, error) {
	enc, err := encodingNamed(opt.Encoding)
	o := &Opener{Options: opt, encoding: enc}
	if opt.Tools {
		o.tools = &native.Reader{Episodes: opt.Episodes, Scorers: opt.Scorers, Warn: o.warn}
	}
	return o, err
}

// Warnings says what was inferred or skipped in the files that were scanned.
func (o *Opener) Warnings() []string {
	if o.Sheet != "" && !o.sawWorkbook {
		o.warn("--sheet has no effect, because no file is a workbook")
	}
	if len(o.Scorers) > 0 && !o.tools.SawScorers() {
		o.warn("--scorer has no effect, because no file was read as a log of Inspect's")
	}
	return o.warnings
}

func (o *Opener) warn(format string, args ...any) {
	o.warnings = append(o.warnings, fmt.Sprintf(format, args...))
}

// Open returns the records of a file. They are read from r as they are scanned.
func (o *Opener) Open(name string, r io.Reader) (set *record.Set, err error) {
	defer blame(name, &err)
	size := int64(0)
	if f, ok := r.(interface{ Stat() (fs.FileInfo, error) }); ok {
		if info, err := f.Stat(); err == nil {
			size = info.Size()
		}
	}
	if set, err = o.open(name, r, size); err != nil || set.Later != nil {
		return set, err
	}
	if len(set.Header) > o.Limits.Columns {
		return nil, o.tooManyColumns(set.HeaderAt.In(set.Name))
	}
	if o.tools != nil {
		if translated, err := o.tools.FromTable(set); translated != nil || err != nil {
			return translated, err
		}
	}
	scan := set.Scan
	set.Scan = func(wanted []bool, emit record.Emit) (err error) {
		defer blame(name, &err)
		if set.Separator == 0 {
			emit = o.metered(name, emit)
		}
		return scan(wanted, emit)
	}
	return set, nil
}

// metered holds the cells of a file to the size limit of a text table. A format
// that stores a repeated value once can expand far beyond its unpacked size.
func (o *Opener) metered(name string, emit record.Emit) record.Emit {
	room := o.Limits.Streamed
	return func(at record.Pos, cells []string) error {
		for _, cell := range cells {
			room -= int64(len(cell)) + 1
		}
		if room < 0 {
			return tooLarge(name, o.Limits.Streamed)
		}
		return emit(at, cells)
	}
}

// blame, when deferred, turns a library's error or panic into a refusal of the
// file that caused it.
func blame(name string, err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("%v", p)
	}
	if *err != nil && !errors.Is(*err, outcome.ErrInvalid) {
		*err = record.Errorf("%s: the file is damaged or cut short (%w); copy or export it again", name, *err)
	}
}

// open picks the reader. The size is that of the file on disk, or zero.
func (o *Opener) open(name string, r io.Reader, size int64) (*record.Set, error) {
	const mostLayers = 2 // A download sometimes gzips a gzipped file.
	for layer := 0; ; layer++ {
		in := bufio.NewReaderSize(&sticky{r: r}, chunkSize)
		head, err := in.Peek(64)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		switch magic := string(head); {
		case strings.HasPrefix(magic, "\x1f\x8b") && layer < mostLayers:
			if r, err = gzip.NewReader(in); err != nil {
				return nil, err
			}
		case strings.HasPrefix(magic, "PK\x03\x04"):
			return o.load(name, in, size, o.openZip)
		case strings.HasPrefix(magic, "PAR1") && strings.ContainsFunc(magic, isBinary):
			return o.load(name, in, size, o.openParquet)
		default:
			if err := native.FromPickle(name, magic); err != nil {
				return nil, err
			}
			if what := foreign(magic); what != "" {
				return nil, record.Errorf("%s: this is %s", name, what)
			}
			return o.openText(name, in, size)
		}
	}
}

func (o *Opener) openZip(name string, data []byte) (*record.Set, error) {
	if o.tools != nil {
		if set, err := o.tools.FromZip(name, data, o.Limits.Loaded); set != nil || err != nil {
			return set, err
		}
	}
	return o.openWorkbook(name, data)
}

func (o *Opener) openText(name string, raw *bufio.Reader, size int64) (*record.Set, error) {
	text := o.newText(name, raw)
	head, err := io.ReadAll(io.LimitReader(text, sampleSize))
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(head)) == 0 && len(head) < sampleSize {
		return nil, record.Errorf("%s: the file is empty; give a table with a header and at least one row", name)
	}
	if looksLikeJSON(head) {
		return o.load(name, io.MultiReader(bytes.NewReader(head), text), size, o.openJSON)
	}
	return o.openDelimited(name, string(head), text, size)
}

// load reads a whole file for a format that cannot be streamed.
func (o *Opener) load(name string, r io.Reader, size int64, open func(string, []byte) (*record.Set, error)) (*record.Set, error) {
	if size > o.Limits.Loaded {
		return nil, tooLarge(name, o.Limits.Loaded)
	}
	// A file that is not packed fits the first block. The blocks of one that is
	// are joined only once it is known to be within the limit.
	const largestBlock = 16 << 20
	var blocks [][]byte
	for total := int64(0); total <= o.Limits.Loaded; size = min(2*size+chunkSize, largestBlock) {
		block := bytes.NewBuffer(make([]byte, 0, size+1+bytes.MinRead))
		n, err := block.ReadFrom(io.LimitReader(r, size+1))
		if err != nil {
			return nil, err
		}
		switch blocks, total = append(blocks, block.Bytes()), total+n; {
		case n > size || total > o.Limits.Loaded:
		case len(blocks) == 1:
			return open(name, blocks[0])
		default:
			return open(name, bytes.Join(blocks, nil))
		}
	}
	return nil, tooLarge(name, o.Limits.Loaded)
}

// sticky repeats a reader's first error, which a look ahead would use up.
type sticky struct {
	r   io.Reader
	err error
}

func (s *sticky) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.r.Read(p)
	}
	return n, s.err
}

// foreign names a format that is not read, with the remedy.
func foreign(head string) string {
	const unpack, export = "; unpack it first", "; export the table as CSV or Parquet"
	for _, f := range [][2]string{
		{"\xd0\xcf\x11\xe0", "an XLS workbook, or one with a password; save it as XLSX without a password, or as CSV"},
		{"\x1f\x8b", "gzipped over and over" + unpack},
		{"\x28\xb5\x2f\xfd", "a Zstandard archive" + unpack},
		{"\xfd7zXZ", "an XZ archive" + unpack},
		{"BZh91AY&", "a bzip2 archive" + unpack},
		{"7z\xbc\xaf", "a 7-Zip archive" + unpack},
		{"ARROW1\x00", "an Arrow or Feather file" + export},
		{"SQLite format 3", "an SQLite database" + export},
		{"\x80\x04\x95", "a Python pickle" + export},
		{"\x80\x05\x95", "a Python pickle" + export},
		{"X\n\x00\x00", "an R data file" + export},
		{"RDX3\n", "an R data file" + export},
		{"%PDF-", "a PDF document" + export},
		{"<!DOCTYPE", "a web page; download the raw file"},
		{"version https://git-lfs", "a Git LFS pointer; run git lfs pull to fetch the file"},
	} {
		if strings.HasPrefix(head, f[0]) {
			return f[1]
		}
	}
	return ""
}

func isBinary(r rune) bool { return r < '\t' || '\r' < r && r < '\x1a' }

func tooLarge(name string, limit int64) error {
	return record.Errorf("%s: unpacked, the file is over the limit of %s; split it, or leave out bulky columns", name, spellBytes(limit))
}

func (o *Opener) tooLong(where string) error {
	return record.Errorf("%s: the record is over the limit of %s; look for an unclosed quote, or leave out bulky columns",
		where, spellBytes(int64(o.Limits.Line)))
}

func (o *Opener) tooManyRows(name string) error {
	return record.Errorf("%s: the file is over the limit of %d rows; analyse it in parts", name, o.Limits.Rows)
}

func (o *Opener) tooManyColumns(where string) error {
	return record.Errorf("%s: the table is over the limit of %d columns; leave out those that are not read", where, o.Limits.Columns)
}

func spellBytes(n int64) string {
	units := []string{"bytes", "KiB", "MiB", "GiB"}
	for len(units) > 1 && n%1024 == 0 {
		n, units = n/1024, units[1:]
	}
	return fmt.Sprintf("%d %s", n, units[0])
}
