package native

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/forkgap/forkgap/estim/ingest/internal/record"
)

// AndroidWorldResults is the file that the converter leaves in a run's folder.
const AndroidWorldResults = "androidworld.json"

// What the converter writes, and the latest version of that.
const (
	androidWorldFormat  = "forkgap.androidworld"
	androidWorldVersion = 1
)

var checkpointName = regexp.MustCompile(`^[A-Z]\w*_\d+\.pkl\.gz$`)

// IsCheckpoint reports whether a file is named as one of AndroidWorld's episodes.
func IsCheckpoint(path string) bool { return checkpointName.MatchString(filepath.Base(path)) }

// Unconverted is the error for a path that holds AndroidWorld's pickles, of the run
// in the folder run.
func Unconverted(path, run string) error {
	return record.Errorf("%s holds AndroidWorld's results as pickles; run python -m forkgap.androidworld.convert %s, and then give that folder", path, run)
}

// FromPickle refuses the start of a pickle if it is an episode of AndroidWorld's,
// and else returns nil.
func FromPickle(name, head string) error {
	const opening = "]\x94}\x94(\x8c\x04goal" // A list of a dict whose first key is goal.
	if strings.HasPrefix(head, "\x80") && (IsCheckpoint(name) || strings.Contains(head, opening)) {
		return Unconverted(name, filepath.Dir(name))
	}
	return nil
}

// androidWorld takes the runner's seed as the instance, so that runs pair only where
// they met the same one.
func (r *Reader) androidWorld(name string, run gjson.Result) (*record.Set, error) {
	const tool = "AndroidWorld"
	if err := r.wanted(name, tool); err != nil {
		return nil, err
	}
	if version := run.Get("version"); version.Float() != androidWorldVersion {
		return nil, record.Errorf("%s: its version is %s, and this forkgap reads %d; convert the run with the Python package of this checkout", name, record.Quote(version.String()), androidWorldVersion)
	}
	folder := cmp.Or(run.Get("run").Str, stem(name))
	r.checkConversion(name, run)
	records, unseeded := run.Get("episodes").Array(), false
	episodes := make([]episode, len(records))
	for i, row := range records {
		e := &episodes[i]
		e.at, e.identity = nth(i), identity{cmp.Or(row.Get("agent").Str, folder), "androidworld", row.Get("task").Str, row.Get("seed").String(), ""}
		e.success, e.failure = row.Get("success").String(), row.Get("error").Str
		e.steps, e.latency = row.Get("steps").String(), millis(row.Get("seconds"))
		if e.failure == "" && (e.success == "" || strings.EqualFold(e.success, "nan")) {
			e.failure = "it was not scored"
		}
		if e.seed == "" {
			e.seed, unseeded = folder+"/"+row.Get("instance").String(), unseeded || e.failure == ""
		}
	}
	if unseeded {
		r.Warn("%s: the run had no seed, so its instances are not those of any other run", name)
	}
	return r.set(name, tool, episodes)
}

// checkConversion warns if a run has gone on since the file in its folder was made.
func (r *Reader) checkConversion(name string, run gjson.Result) {
	if filepath.Base(name) != AndroidWorldResults {
		return
	}
	then, now := map[string]int64{}, map[string]int64{}
	for file, size := range run.Get("files").Map() {
		if IsCheckpoint(file) {
			then[file] = size.Int()
		}
	}
	entries, _ := os.ReadDir(filepath.Dir(name)) // What cannot be listed cannot be compared.
	for _, entry := range entries {
		if info, err := os.Stat(filepath.Join(filepath.Dir(name), entry.Name())); err == nil && IsCheckpoint(entry.Name()) {
			now[entry.Name()] = info.Size()
		}
	}
	if len(now) > 0 && !maps.Equal(then, now) {
		r.Warn("%s: the episodes beside it have changed since it was written; run python -m forkgap.androidworld.convert %s again", name, filepath.Dir(name))
	}
}
