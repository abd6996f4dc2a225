// Package sheet holds what the writers and readers of tables must agree on: the
// format's version, how text is kept from running as a spreadsheet formula, and
// how spreadsheets and data frames spell true, false and missing.
package sheet

import (
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Every table that the toolkit writes has a column VersionColumn with the value
// Version in each row. Text in those rows has been through [Escape].
const (
	VersionColumn = "forkgap_format"
	Version       = 1
)

// MaxMeasure is the largest cost or count that a table may hold. Whole numbers
// up to it are exact, and sums of their squares are far from overflow.
const MaxMeasure = 1e15

// Escape puts an apostrophe before text that a spreadsheet would run as a
// formula, before text that already starts with an apostrophe, and before text
// that a reader would trim or normalise. A negative number is left alone, so that
// numeric columns stay numeric.
func Escape(s string) string {
	if s == "" || Trim(s) == s && norm.NFC.IsNormalString(s) && (!strings.ContainsAny(s[:1], "=+-@'") || isNegativeNumber(s)) {
		return s
	}
	return Quote(s)
}

// Trim removes the spaces around a cell, zero-width ones included.
func Trim(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
}

// Quote is [Escape] without the test, for text that would otherwise be read as
// a flag or as a missing value.
func Quote(s string) string { return "'" + s }

// Unescape undoes [Escape] and [Quote].
func Unescape(s string) string { return strings.TrimPrefix(s, "'") }

func isNegativeNumber(s string) bool {
	if s[0] != '-' || strings.Trim(s, "0123456789.eE+-") != "" {
		return false
	}
	_, err := strconv.ParseFloat(s, 64)
	return err == nil
}
