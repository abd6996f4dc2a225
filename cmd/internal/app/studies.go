package app

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/forkgap/forkgap/envs/study"
)

//go:embed studies
var studies embed.FS

// Snippets lists the kinds of "environment" or of "agent" that init can write.
func Snippets(part string) (kinds []string) {
	entries, _ := studies.ReadDir("studies") // It is embedded.
	for _, e := range entries {
		if kind, ok := strings.CutPrefix(e.Name(), part+"-"); ok {
			kinds = append(kinds, strings.TrimSuffix(kind, ".yaml"))
		}
	}
	slices.Sort(kinds)
	return kinds
}

func snippet(part, kind string) ([]string, error) {
	if kinds := Snippets(part); !slices.Contains(kinds, kind) {
		return nil, fmt.Errorf("%w: the %s %q has no template; use %s", study.ErrInput, part, kind, strings.Join(kinds, ", "))
	}
	return linesOf(part + "-" + kind), nil
}

func linesOf(name string) []string {
	text, _ := studies.ReadFile("studies/" + name + ".yaml") // It is embedded.
	return strings.Split(strings.TrimRight(string(text), "\n"), "\n")
}

// Template returns the study file that init writes. Without a kind of agent, the
// built-in phone gets its scripted ones, and any other environment a model.
func Template(environment, agent string) (string, error) {
	own, err := snippet("environment", environment)
	if err != nil {
		return "", err
	}
	switch phone := environment == "sim"; {
	case agent == "" && phone:
		agent = "scripted"
	case agent == "":
		agent = "llm"
	case agent == "scripted" && !phone:
		return "", fmt.Errorf("%w: a scripted agent knows only the built-in phone; use the environment sim, or another kind of agent", study.ErrInput)
	}
	items, err := snippet("agent", agent)
	if err != nil {
		return "", err
	}

	var lines []string
	for _, b := range split(overlay(linesOf("template"), own, ""), "") {
		if b.key == "agents" {
			b.body = indented(items)
		}
		lines = append(lines, b.lines()...)
	}
	apart := "the environment"
	for _, b := range split(own, "") {
		if b.key != "environment" && b.key != "" {
			apart += ", " + b.key
		}
	}
	return strings.Replace(strings.Join(lines, "\n")+"\n", "Apart from the environment", "Apart from "+apart, 1), nil
}

// indented moves the items of a list off the margin, if they are on it.
func indented(lines []string) []string {
	if slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "-") }) {
		for i, line := range lines {
			lines[i] = strings.TrimRight("  "+line, " ")
		}
	}
	return lines
}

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

// DemoMixes lists the mixes of faults that the demo has.
func DemoMixes() []string { return []string{"default", "go", "kill"} }

// DemoPlan returns the demo's plan for a mix.
func DemoPlan(mix string) (*study.Plan, error) {
	text, err := studies.ReadFile("studies/demo-" + mix + ".yaml")
	if err != nil {
		return nil, fmt.Errorf("%w: the mix %q is unknown; use %s", study.ErrInput, mix, strings.Join(DemoMixes(), ", "))
	}
	return study.ParsePlan("the demo", text)
}
