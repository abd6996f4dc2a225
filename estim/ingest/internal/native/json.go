package native

import (
	"math"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/forkgap/forkgap/estim/ingest/internal/record"
)

// FromJSON reads the n values of a JSON or JSON Lines file, if a known tool wrote
// them, and else returns nil.
func (r *Reader) FromJSON(name string, n int, value func(i int) gjson.Result) (*record.Set, error) {
	first := value(0)
	if first.IsArray() {
		first = first.Get("0")
	}
	has := func(keys ...string) bool {
		for _, key := range keys {
			if !first.Get(key).Exists() {
				return false
			}
		}
		return true
	}
	records := func() (all []gjson.Result) {
		for i := range n {
			all = append(all, value(i).Array()...) // Any other value is a list of itself.
		}
		return all
	}
	switch {
	case !first.IsObject():
	case n == 1 && first.Get("format").Str == androidWorldFormat:
		return r.androidWorld(name, first)
	case has("is_success", "trial_id", "id", "execution"):
		return r.mobileGym(name, records())
	case has("traj", "task_id", "reward", "info"):
		return r.tauBench(name, records())
	case n == 1 && has("status", "eval.task", "eval.model"):
		return r.inspect(name, first.Get(logFields), first.Get("samples.#."+sampleFields).Array())
	}
	return nil, nil
}

func nth(i int) record.Pos { return record.Pos{Record: uint32(i + 1)} }

func millis(seconds gjson.Result) string {
	x, err := strconv.ParseFloat(seconds.String(), 64)
	if err != nil || math.IsNaN(x) {
		return ""
	}
	return number(math.Round(1000 * x))
}
