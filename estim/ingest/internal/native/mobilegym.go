package native

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/forkgap/forkgap/estim/ingest/internal/record"
)

// MobileGymResults is the file of episodes in a run's folder.
const MobileGymResults = "results.jsonl"

// instanceID splits a task's class from the number of its instance.
var instanceID = regexp.MustCompile(`^(?s)(.*?)(?:_i(\d+))?$`)

func (r *Reader) mobileGym(name string, records []gjson.Result) (*record.Set, error) {
	const tool = "MobileGym"
	if err := r.wanted(name, tool); err != nil {
		return nil, err
	}
	arm, sample := r.mobileGymRun(name)
	episodes := make([]episode, len(records))
	for i, row := range records {
		run, judge, passed := row.Get("execution"), row.Get("judge"), row.Get("is_success")
		id := instanceID.FindStringSubmatch(row.Get("id").String())
		e := &episodes[i]
		e.at, e.identity = nth(i), identity{arm, "mobilegym", id[1], sample + cmp.Or(id[2], "0"), row.Get("trial_id").String()}
		if passed.IsBool() {
			// The outcome is then just is_success, which a side effect has already spoilt.
			harmed := !passed.Bool() && judge.Get("clean").Type == gjson.False
			done := harmed && judge.Get("success").Bool() && run.Get("stop_reason").Str == "COMPLETE"
			e.success, e.sideEffect = flag(passed.Bool() || done), flag(harmed)
		}
		e.steps, e.latency, e.timeout = run.Get("steps").String(), millis(run.Get("runtime_s")), flag(run.Get("truncated").Bool())
		if row.Get("is_error").Bool() {
			e.failure = cmp.Or(run.Get("error").Str, judge.Get("judge_error").Str, "no message")
		} else if broken := judge.Get(`warnings.#(field=="_error")`); broken.Exists() { // It marks the episode as not clean.
			e.failure, e.success = cmp.Or(broken.Get("after").Str, "the states could not be compared"), ""
		}
	}
	return r.set(name, tool, episodes)
}

// mobileGymRun names a run's arm, and the sample that its instances came from, by
// the meta.json beside its results. Instances of different samples are not the same.
func (r *Reader) mobileGymRun(name string) (arm, sample string) {
	var meta gjson.Result
	if arm = stem(name); strings.TrimSuffix(filepath.Base(name), ".gz") == MobileGymResults {
		folder, _ := filepath.Abs(filepath.Dir(name))
		data, _ := os.ReadFile(filepath.Join(folder, "meta.json"))
		arm, meta = filepath.Base(folder), gjson.ParseBytes(data)
	}
	if seed := meta.Get("sample_seed"); seed.Type == gjson.Number {
		sample = seed.Raw + "/"
		if !slices.Contains(r.sampleSeeds, seed.Raw) {
			if r.sampleSeeds = append(r.sampleSeeds, seed.Raw); len(r.sampleSeeds) > 1 {
				r.Warn("%s: its sample_seed is %s and an earlier run's is %s, so they met other instances and are not paired; run both with one sample seed",
					name, seed.Raw, r.sampleSeeds[0])
			}
		}
	} else {
		r.Warn("%s: no meta.json beside it gives a sample_seed, so its instances are taken to be those of any other such run", name)
	}
	return cmp.Or(strings.TrimSpace(meta.Get("agent").Str+" "+meta.Get("model_name").Str), arm), sample
}
