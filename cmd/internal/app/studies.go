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
