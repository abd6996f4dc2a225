package format

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/forkgap/forkgap/estim/ingest/internal/record"
)

// A leaf is one of the columns in which a Parquet file stores its values.
type leaf struct {
	index int    // Among the file's.
	name  string // Its path within a nested column.
	text  func(parquet.Value) string
}

// A column is a single leaf, or the leaves of a list, a map or a struct.
type column struct {
	leaves []leaf
	nested bool
}

func (o *Opener) openParquet(name string, data []byte) (*record.Set, error) {
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	room := int64(o.Limits.Rows)
	for _, group := range file.Metadata().RowGroups {
		if room -= group.NumRows; room < 0 || group.NumRows < 0 {
			return nil, o.tooManyRows(name)
		}
	}
	set := &record.Set{Name: name, Folders: foldersOf(name), Expected: o.Limits.Rows - int(room)}
	var columns []column
	set.Header, columns = o.columnsOf(file)
	set.Bulky = bulky(file.Metadata(), columns)
	set.Scan = func(wanted []bool, emit record.Emit) error {
		if err := o.checkPages(name, data, file.Metadata(), columns, wanted); err != nil {
			return err
		}
		at := record.Pos{}
		for _, group := range file.RowGroups() {
			err := o.scanGroup(name, group, columns, wanted, func(cells []string) error {
				at.Record++
				return emit(at, cells)
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
	return set, nil
}

// columnsOf lists a file's columns. A struct gives a column for each of its
// fields, unless its own name is read, as that of a struct of errors is.
func (o *Opener) columnsOf(file *parquet.File) (header []string, columns []column) {
	var types []meta.LogicalTypeValue // Of each leaf. The library's own lose FLOAT16.
	for _, element := range file.Metadata().Schema {
		if element.Type.Valid {
			types = append(types, element.LogicalType.Value)
		}
	}
	inMilliseconds := durations(file)
	var leavesOf func(c *parquet.Column, depth int) []leaf
	leavesOf = func(c *parquet.Column, depth int) (leaves []leaf) {
		if c.Leaf() {
			text, ok := inMilliseconds[dotted(c.Path())]
			if !ok {
				text = valueText(cmp.Or(logicalType(c), types[c.Index()]))
			}
			return []leaf{{c.Index(), dotted(c.Path()[depth:]), text}}
		}
		for _, child := range c.Columns() {
			leaves = append(leaves, leavesOf(child, depth)...)
		}
		return leaves
	}
	var walk func(parent *parquet.Column, covered bool)
	walk = func(parent *parquet.Column, covered bool) {
		for _, c := range parent.Columns() {
			path := dotted(c.Path())
			_, isList := logicalType(c).(*meta.ListType)
			isList = isList || c.Repeated()
			isStruct, isRead := !isList && !c.Leaf(), o.Schema.Reads(path)
			if isRead || !isStruct && !covered {
				leaves := leavesOf(c, len(c.Path()))
				if isList && len(leaves) == 1 {
					leaves[0].name = ""
				}
				header, columns = append(header, path), append(columns, column{leaves, isList || isStruct})
			}
			if isStruct {
				walk(c, covered || isRead)
			}
		}
	}
	walk(file.Root(), false)
	return header, columns
}

// bulky lists the columns that are nested, or take more room than short names would.
func bulky(file *meta.FileMetaData, columns []column) (found []int) {
	const bytesPerRow, overhead = 64, 1024
	for i, c := range columns {
		if c.nested || slices.ContainsFunc(file.RowGroups, func(group meta.RowGroup) bool {
			return group.NumRows > 0 && group.Columns[c.leaves[0].index].MetaData.TotalUncompressedSize > bytesPerRow*group.NumRows+overhead
		}) {
			found = append(found, i)
		}
	}
	return found
}

func dotted(path []string) string { return strings.ToValidUTF8(strings.Join(path, "."), "\ufffd") }

// checkPages adds up the sizes that the wanted pages claim, since the library
// allocates whatever a page's header asks for.
func (o *Opener) checkPages(name string, data []byte, file *meta.FileMetaData, columns []column, wanted []bool) error {
	var leaves []leaf
	for c := range columns {
		if wanted[c] {
			leaves = append(leaves, columns[c].leaves...)
		}
	}
	room := o.Limits.Loaded
	for _, group := range file.RowGroups {
		for _, l := range leaves {
			if group.NumRows == 0 {
				continue
			}
			chunk := &group.Columns[l.index].MetaData
			start := chunk.DataPageOffset
			if chunk.DictionaryPageOffset != 0 {
				start = chunk.DictionaryPageOffset
			}
			if start < 0 || chunk.TotalCompressedSize < 0 || chunk.TotalCompressedSize > int64(len(data))-start {
				return errors.New("a column lies outside the file")
			}
			for pages := data[start : start+chunk.TotalCompressedSize]; len(pages) > 0; {
				var page meta.PageHeader
				r := new(thrift.CompactProtocol).NewReaderFromBytes(pages)
				if err := thrift.NewDecoder(r).Decode(&page); err != nil {
					return err
				}
				values := max(page.DataPageHeader.V.NumValues, page.DataPageHeaderV2.V.NumValues, page.DictionaryPageHeader.V.NumValues)
				if pages = pages[r.BytesRead():]; page.UncompressedPageSize < 0 || page.CompressedPageSize < 0 ||
					int(page.CompressedPageSize) > len(pages) || int(values) > o.Limits.Rows {
					return errors.New("a page has an impossible size")
				}
				if room -= int64(max(page.UncompressedPageSize, values)); room < 0 {
					return tooLarge(name, o.Limits.Loaded)
				}
				pages = pages[page.CompressedPageSize:]
			}
		}
	}
	return nil
}

// scanGroup reads the wanted columns side by side, a block of rows at a time.
func (o *Opener) scanGroup(name string, group parquet.RowGroup, columns []column, wanted []bool, emit func([]string) error) error {
	const blockRows = 64
	width, chunks := len(columns), group.ColumnChunks()
	cursors := make([][]cursor, width)
	for c := range columns {
		if !wanted[c] {
			continue
		}
		for _, l := range columns[c].leaves {
			r := parquet.NewColumnChunkValueReader(chunks[l.index])
			defer r.Close()
			cursors[c] = append(cursors[c], cursor{leaf: l, reader: r})
		}
	}
	block, values := make([]string, min(blockRows, int(group.NumRows()))*width), make([]parquet.Value, blockRows)
	for left := int(group.NumRows()); left > 0; left -= blockRows {
		rows := min(left, blockRows)
		for c, leaves := range cursors {
			for row := 0; row < rows && len(leaves) > 0; {
				if columns[c].nested {
					cell, err := o.nestedCell(name, leaves)
					if err != nil {
						return err
					}
					block[row*width+c] = cell
					row++
					continue
				}
				n, err := leaves[0].reader.ReadValues(values[:rows-row])
				if n == 0 {
					return fmt.Errorf("a column ends early: %w", cmp.Or(err, io.ErrNoProgress))
				}
				for _, v := range values[:n] {
					if block[row*width+c] = ""; !v.IsNull() {
						block[row*width+c] = leaves[0].text(v)
					}
					row++
				}
			}
		}
		for row := range rows {
			if err := emit(block[row*width : (row+1)*width]); err != nil {
				return err
			}
		}
	}
	return nil
}

func logicalType(c *parquet.Column) meta.LogicalTypeValue {
	if t := c.Type().LogicalType(); t != nil {
		return t.Value
	}
	return nil
}

// valueText returns the function that spells a column's values, in the fewest
// digits that keep them exact.
func valueText(logical meta.LogicalTypeValue) func(parquet.Value) string {
	switch t := logical.(type) {
	case *meta.DecimalType:
		return func(v parquet.Value) string { return decimalText(v, int(t.Scale)) }
	case *meta.Float16Type:
		return func(v parquet.Value) string { return floatText(halfFloat(v.ByteArray()), 32) }
	case *meta.IntType:
		if !t.IsSigned && t.BitWidth == 64 {
			return func(v parquet.Value) string { return strconv.FormatUint(v.Uint64(), 10) }
		} else if !t.IsSigned {
			return func(v parquet.Value) string { return strconv.FormatUint(uint64(v.Uint32()), 10) }
		}
	}
	return plainText
}

func plainText(v parquet.Value) string {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.FormatBool(v.Boolean())
	case parquet.Int32:
		return strconv.Itoa(int(v.Int32()))
	case parquet.Int64:
		return strconv.FormatInt(v.Int64(), 10)
	case parquet.Float:
		return floatText(float64(v.Float()), 32)
	case parquet.Double:
		return floatText(v.Double(), 64)
	default:
		if b := v.ByteArray(); !utf8.Valid(b) {
			return hex.EncodeToString(b)
		}
		return string(v.ByteArray())
	}
}

func floatText(v float64, bits int) string {
	if math.IsNaN(v) {
		return ""
	}
	return strconv.FormatFloat(v, 'f', -1, bits)
}

// halfFloat decodes a little-endian IEEE 754 number of 16 bits.
func halfFloat(b []byte) float64 {
	sign, exponent, fraction := 1-2*float64(b[1]>>7), int(b[1]>>2&31), float64(b[1]&3)*256+float64(b[0])
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

// decimalText spells an integer that is scaled by a power of ten.
func decimalText(v parquet.Value, scale int) string {
	n := new(big.Int)
	switch v.Kind() {
	case parquet.Int32:
		n.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		n.SetInt64(v.Int64())
	default: // Big-endian two's complement.
		b := v.ByteArray()
		if n.SetBytes(b); len(b) > 0 && b[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
	}
	const mostDigits = 76 // Of the widest decimal type.
	switch {
	case scale == 0:
		return n.String()
	case scale < 0 || scale > mostDigits:
		return fmt.Sprintf("%ve%d", n, -scale)
	}
	text := new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}
