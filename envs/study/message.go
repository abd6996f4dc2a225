package study

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/recovery"
)

// A halt is an [envs.ErrStop] with only its reason, and none of the words that call it
// some part's failure.
type halt string

func (h halt) Error() string { return envs.ErrStop.Error() + ": " + string(h) }
func (halt) Unwrap() error   { return envs.ErrStop }

func haltOf(err error) halt {
	if _, why, ok := strings.Cut(err.Error(), envs.ErrStop.Error()+": "); ok {
		return halt(why)
	}
	return halt(err.Error())
}

func failure(err error) string {
	if err == nil {
		return ""
	}
	return fmt.Sprintf("%.500s", "failed: "+err.Error())
}

// failureReason is why a macro failed, as it is stored.
func failureReason(err error) string {
	_, why, _ := strings.Cut(err.Error(), recovery.ErrFailed.Error()+": ")
	return fmt.Sprintf("%.120s", scrub(cmp.Or(why, err.Error())))
}

// local matches the folders in a Python traceback, and the host of a URL.
var local = regexp.MustCompile(`(File ")[^"\n]*[/\\]|(https?://)[^/\s"')]+`)

// scrub removes what most often tells of this machine, for a text that is to leave it.
func scrub(text string) string {
	text = local.ReplaceAllString(text, "$1$2…")
	if home, _ := os.UserHomeDir(); len(home) > 1 {
		text = strings.ReplaceAll(text, home+string(os.PathSeparator), "~"+string(os.PathSeparator))
	}
	return text
}

// message is a failure as it is stored. Banks and tables are shared, so it is scrubbed.
func message(err error) string {
	if err == nil {
		return ""
	}
	return failure(errors.New(scrub(err.Error())))
}
