package native

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/forkgap/forkgap/estim/ingest/internal/record"
)

// AgentLabTask is the column by which a table of AgentLab's is known.
const AgentLabTask = "env.task_name"

// FromTable reads a table again if it is AgentLab's result_df, and else returns nil.
func (r *Reader) FromTable(set *record.Set) (*record.Set, error) {
	const tool = "AgentLab"
	header := make([]string, len(set.Header))
	for i, name := range set.Header {
		header[i] = strings.ToLower(record.Trim(name))
	}
	for _, name := range []string{AgentLabTask, "agent.agent_name", "cum_reward"} {
		if !slices.Contains(header, name) {
			return nil, nil
		}
	}
	if err := r.wanted(set.Name, tool); err != nil {
		return nil, err
	}
	var episodes []episode
	var rows [][]string
	err := set.Scan(slices.Repeat([]bool{true}, len(header)), func(at record.Pos, cells []string) error {
		cell := func(name string) string {
			if i := slices.Index(header, name); i >= 0 && !strings.EqualFold(record.Trim(cells[i]), "nan") {
				return record.Trim(cells[i])
			}
			return ""
		}
		e := episode{at: at, success: cell("cum_reward"), failure: cell("err_msg"), steps: cell("n_steps"), timeout: cell("truncated")}
		e.identity = identity{cell("agent.agent_name"), cell("env.benchmark"), cell(AgentLabTask), cell("env.task_seed"), ""}
		if e.success == "" && e.failure == "" {
			e.failure = "it did not finish"
		}
		in, inErr := strconv.ParseFloat(cell("stats.cum_input_tokens"), 64)
		if out, err := strconv.ParseFloat(cell("stats.cum_output_tokens"), 64); err == nil && inErr == nil {
			e.tokens = number(in + out)
		}
		episodes, rows = append(episodes, e), append(rows, slices.Clone(cells))
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := r.checkEnding(set); err != nil {
		return nil, err
	}
	r.nameVariants(set.Name, header, rows, episodes)
	translated, err := r.set(set.Name, tool, episodes)
	if err == nil {
		translated.Separator = set.Separator // It tells what a comma in a number means.
	}
	return translated, err
}

// checkEnding doubts the last cell of a table that may have been cut off.
func (r *Reader) checkEnding(set *record.Set) error {
	ending := set.Ending()
	if ending == nil {
		return nil
	}
	column := strings.ToLower(record.Trim(set.Header[ending.Column]))
	warning, err := ending.Check(set, column == "cum_reward" || strings.HasPrefix(column, "env.") || strings.HasPrefix(column, "agent."))
	if err == nil {
		r.Warn("%s", warning)
	}
	return err
}

// incidental matches the settings that AgentLab does not tell agents apart by.
var incidental = regexp.MustCompile(`model_url|extra|\._`)

// nameVariants adds to an arm's name the settings that vary under it. AgentLab names
// an agent after its model, so the agents of an ablation would pass for one.
func (r *Reader) nameVariants(name string, header []string, rows [][]string, episodes []episode) {
	// A setting may follow the benchmark, as the action set does.
	type group struct{ arm, benchmark string }
	first, varying := map[group][]string{}, map[string][]int{}
	for i, row := range rows {
		arm, g := episodes[i].arm, group{episodes[i].arm, episodes[i].benchmark}
		if first[g] == nil {
			first[g] = row
		}
		for c, column := range header {
			if strings.HasPrefix(column, "agent.") && row[c] != first[g][c] && !incidental.MatchString(column) && !slices.Contains(varying[arm], c) {
				varying[arm] = append(varying[arm], c)
				r.Warn("%s: the agents named %s differ in %s, so each is an arm of its own", name, record.Quote(arm), column)
			}
		}
	}
	for i, row := range rows {
		for _, c := range varying[episodes[i].arm] {
			episodes[i].arm += " " + strings.TrimPrefix(header[c], "agent.") + "=" + record.Trim(row[c])
		}
	}
}
