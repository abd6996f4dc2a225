package app

import (
	"slices"
	"strings"
)

// A block is one key of a YAML map, as text, so that it keeps its comments.
type block struct {
	key   string
	above []string // Comments and empty lines.
	line  string
	body  []string
}

func (b block) lines() []string {
	if b.key == "" {
		return b.above
	}
	return slices.Concat(b.above, []string{b.line}, b.body)
}

// split returns the keys at one indentation. Comments at the end have no key.
func split(lines []string, indent string) (blocks []block) {
	var loose []string
	for _, line := range lines {
		rest := strings.TrimPrefix(line, indent)
		if rest == "" || rest[0] == '#' {
			loose = append(loose, line)
			continue
		}
		if key, _, _ := strings.Cut(rest, ":"); len(blocks) == 0 || rest[0] != ' ' && rest[0] != '-' {
			blocks = append(blocks, block{key: key, above: loose, line: line})
		} else {
			last := &blocks[len(blocks)-1]
			last.body = append(append(last.body, loose...), line)
		}
		loose = nil
	}
	if loose != nil {
		blocks = append(blocks, block{above: loose})
	}
	return blocks
}

// overlay returns a map's lines, with each key of another in place of its own.
func overlay(base, over []string, indent string) (lines []string) {
	blocks, last := split(base, indent), -1
	for _, b := range split(over, indent) {
		i := slices.IndexFunc(blocks, func(old block) bool { return old.key == b.key })
		if i < 0 || b.key == "" {
			last++
			blocks = slices.Insert(blocks, last, b)
			continue
		}
		if b.body != nil && blocks[i].body != nil {
			b.body = overlay(blocks[i].body, b.body, indent+"  ")
		}
		b.above = slices.Concat(blocks[i].above, slices.DeleteFunc(b.above, func(line string) bool { return line == "" }))
		blocks[i], last = b, i
	}
	for _, b := range blocks {
		lines = append(lines, b.lines()...)
	}
	return lines
}
