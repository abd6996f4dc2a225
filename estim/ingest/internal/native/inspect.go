package native

import (
	"archive/zip"
	"bytes"
	"cmp"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"

	"github.com/forkgap/forkgap/estim/ingest/internal/record"
)

// FromZip reads a ZIP file if it is one of Inspect's .eval logs, and else returns
// nil. No member may unpack to more than limit bytes.
func (r *Reader) FromZip(name string, data []byte, limit int64) (*record.Set, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, nil // The reader of workbooks explains that.
	}
	archive.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor())
	members := map[string]*zip.File{}
	for _, f := range archive.File { // A sample that was logged again stands twice, and the last holds.
		members[f.Name] = f
	}
	// A run that was cut short has no header yet.
	head := cmp.Or(members["header.json"], members["_journal/start.json"])
	if head == nil {
		return nil, nil
	}
	read := func(f *zip.File, path string) (gjson.Result, error) {
		if f.UncompressedSize64 > uint64(limit) {
			return gjson.Result{}, record.Errorf("%s: its %s is too large to read; export the scores as a table", name, record.Quote(f.Name))
		}
		in, err := f.Open()
		if err != nil {
			return gjson.Result{}, err
		}
		defer in.Close()
		text, err := io.ReadAll(in)
		return gjson.GetBytes(text, path), err
	}

	log, err := read(head, "{status,eval}")
	var samples []gjson.Result
	for _, member := range slices.Sorted(maps.Keys(members)) {
		if err == nil && isSample(member) {
			var sample gjson.Result // Without its transcript, which is nearly all of it.
			sample, err = read(members[member], "{id,epoch,scores,error,invalidation,limit,model_usage,total_time}")
			samples = append(samples, sample)
		}
	}
	if err != nil {
		return nil, err
	}
	return r.inspect(name, log, samples)
}

// samplePart matches a member of a large sample, which is split over a folder.
var samplePart = regexp.MustCompile(`_epoch_\d+/(sample|metadata|skeleton|(?:messages|events|calls|attachments)/\w+)\.json$`)

func isSample(member string) bool {
	part := samplePart.FindStringSubmatch(member)
	return strings.HasPrefix(member, "samples/") && strings.HasSuffix(member, ".json") && (part == nil || part[1] == "sample")
}

// IsInspectIndex reports whether a file is named as those that Inspect keeps beside
// the logs of a set.
func IsInspectIndex(name string) bool {
	return name == "logs.json" || name == "eval-set.json" || name == "listing.json"
}

// grades are the scores that Inspect writes as letters.
var grades = map[string]string{"C": "1", "P": "0.5", "I": "0", "N": "0"}

// inspect takes a sample as a task, an epoch as a replicate, and the first scorer's
// value as the success.
func (r *Reader) inspect(name string, log gjson.Result, samples []gjson.Result) (*record.Set, error) {
	const tool = "Inspect"
	if err := r.wanted(name, tool); err != nil {
		return nil, err
	}
	// A retry copies the samples that were finished, and so is no second run.
	if id := log.Get("eval.task_id").Str; r.logs[id] != "" {
		return nil, record.Errorf("%s and %s are logs of one run, as a retry leaves them; give only the later", r.logs[id], name)
	} else if id != "" {
		if r.logs == nil {
			r.logs = map[string]string{}
		}
		r.logs[id] = name
	}
	if reducer := log.Get("eval.config.epochs_reducer.0").Str; reducer != "" && reducer != "mean" {
		r.Warn("%s: Inspect reduced its epochs by %s, but here they are averaged", name, record.Quote(reducer))
	}
	if status := log.Get("status").Str; status != "success" {
		r.Warn("%s: the run's status is %s, so it may lack samples", name, record.Quote(cmp.Or(status, "started")))
	}
	var scorers []string
	for _, s := range samples {
		s.Get("scores").ForEach(func(key, _ gjson.Result) bool {
			if key.Str != "" && !slices.Contains(scorers, key.Str) {
				scorers = append(scorers, key.Str)
			}
			return true
		})
	}
	if len(scorers) > 1 {
		r.Warn("%s: of the scorers %s, only the first is read", name, record.List(scorers))
	} else if scorers == nil && len(samples) > 0 {
		return nil, record.Errorf("%s: no sample has a score; run inspect score on the log first", name)
	}

	arm, benchmark := log.Get("eval.model").Str, log.Get("eval.task").Str
	episodes := make([]episode, len(samples))
	for i, s := range samples {
		e, value := &episodes[i], s.Get("scores").Map()[scorers[0]].Get("value")
		e.at, e.identity = nth(i), identity{arm, benchmark, s.Get("id").String(), "", s.Get("epoch").String()}
		e.success, e.latency, e.timeout = cmp.Or(grades[value.Str], value.String()), millis(s.Get("total_time")), flag(s.Get("limit").IsObject())
		tokens := 0.0
		for _, usage := range s.Get("model_usage").Map() {
			tokens += usage.Get("total_tokens").Num
			e.tokens = number(tokens)
		}
		switch failure := s.Get("error"); {
		case failure.IsObject():
			e.failure = cmp.Or(failure.Get("message").Str, "no message")
		case s.Get("invalidation").IsObject():
			e.failure = "it was marked invalid"
		case value.Type == gjson.JSON:
			return nil, record.Errorf("%s: scorer %s gives several values; export the one that you want as a table", e.at.In(name), record.Quote(scorers[0]))
		case e.success == "" || strings.EqualFold(e.success, "nan"):
			e.failure = "it was not scored"
		}
	}
	return r.set(name, tool, episodes)
}
