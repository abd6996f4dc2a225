package android

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/android/internal/adb"
	"github.com/forkgap/forkgap/envs/android/internal/state"
)

// channelAnswer is what the agent has answered, and whether it has ended the episode.
const channelAnswer envs.Channel = "answer"

// Fingerprint leaves out each channel that this guest does not let it read. One
// that it fails to read this once is an error.
func (e *env) Fingerprint(ctx context.Context) (envs.Digests, error) {
	return during(ctx, e, func(ctx context.Context) (envs.Digests, error) {
		listings, err := e.listings(ctx)
		digests := envs.Digests{}
		for channel, text := range listings {
			if digests[channel] = state.Digest(text); err == nil {
				err = e.log(fmt.Sprint(channel, "-", digests[channel], ".txt"), text)
			}
		}
		return digests, err
	})
}

func (e *env) listings(ctx context.Context) (map[envs.Channel]string, error) {
	stored, err := e.read(ctx)
	if err != nil {
		return nil, err
	}
	listings := map[envs.Channel]string{
		envs.ChannelOS: stored.Listing("settings/", "packages/", "permissions/"),
		channelAnswer:  fmt.Sprintf("%q %t\n", e.Answer, e.Done),
	}
	if e.on.reader.Root && len(e.catalog.packages(e.Task)) > 0 {
		listings[envs.ChannelAppData] = stored.Listing("data/")
	}
	if e.on.reader.Shared {
		listings[envs.ChannelFiles] = stored.Listing("files/")
	}
	stack, err := e.on.backStack(ctx)
	if err != nil {
		return nil, err
	} else if len(stack.Activities) > 0 {
		listings[envs.ChannelBackStack] = fmt.Sprintf("front %s\nkeyboard %t\n%s\n", stack.Front, stack.Keyboard, strings.Join(stack.Activities, "\n"))
	}
	clip, err := e.on.clipboard(ctx)
	if clip != nil {
		listings[envs.ChannelClipboard] = fmt.Sprintf("%q\n", clip)
	}
	return listings, err
}

func (e *env) log(name, text string) error {
	dir := e.driver.opt.StateLog
	if dir == "" {
		return nil
	}
	err := os.MkdirAll(dir, 0o777)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666)
	}
	if err != nil {
		return stop("%w; name another folder under connection.state_log", err)
	}
	return nil
}

// A backStack is what the Back key goes through, as far as the system knows it.
type backStack struct {
	Front    string `json:"front"`
	Keyboard bool   `json:"keyboard"`

	// Activities has the top one first, each after its place in its task. The numbers
	// of tasks and records differ between equal states, and are left out.
	Activities []string `json:"activities"`
}

var (
	historyLine = regexp.MustCompile(`Hist\s+(#\d+): ActivityRecord\{\S+ u\d+ ([^\s}]+)`)
	resumedLine = regexp.MustCompile(`ResumedActivity[:=]\s*ActivityRecord\{\S+ u\d+ ([^\s}]+)`)
)

func (g *guest) backStack(ctx context.Context) (backStack, error) {
	out, err := g.run(ctx, "dumpsys activity activities && dumpsys input_method")
	return parseBackStack(string(out)), err
}

func parseBackStack(dump string) (s backStack) {
	for _, m := range historyLine.FindAllStringSubmatch(dump, -1) {
		s.Activities = append(s.Activities, m[1]+" "+m[2])
	}
	if m := resumedLine.FindStringSubmatch(dump); m != nil {
		s.Front = m[1]
	}
	s.Keyboard = strings.Contains(dump, "mInputShown=true")
	return s
}

// clipboard returns the texts in the clip, without bringing any app to the front.
// The service answers alike when it has none and when it will not tell, so then the
// result is nil, and the channel is unchecked.
func (g *guest) clipboard(ctx context.Context) ([]string, error) {
	const fourth = 31 // The API level from which getPrimaryClip is the service's fourth method.
	if g.api < fourth {
		return nil, nil
	}
	call := "service call clipboard 4 s16 com.android.shell" // The arguments that are left out read as zero.
	if g.root {
		call = "su shell " + call // It answers only the user that the package belongs to.
	}
	out, err := g.try(ctx, call)
	return parseClip(string(out.Stdout)), err
}

var parcelLine = regexp.MustCompile(`(?m)(?:Parcel\(|^\s*0x[0-9a-f]{8}: )((?:\s*[0-9a-f]{8} )+)`)

// parseClip finds the texts in a printed parcel, each a length, UTF-8 and a zero. The
// rest differs between versions of Android, and holds the time of the copy.
func parseClip(printed string) (texts []string) {
	var data []byte
	for _, m := range parcelLine.FindAllStringSubmatch(printed, -1) {
		for word := range strings.FieldsSeq(m[1]) {
			n, _ := strconv.ParseUint(word, 16, 32)
			data = binary.LittleEndian.AppendUint32(data, uint32(n))
		}
	}
	if !bytes.HasPrefix(data, []byte{0, 0, 0, 0, 1, 0, 0, 0}) { // No exception, and a clip.
		return nil
	}
	for rest := data[8:]; len(rest) > 4; rest = rest[4:] {
		if n := int64(binary.LittleEndian.Uint32(rest)); 0 < n && n < int64(len(rest)-4) && rest[4+n] == 0 {
			text := rest[4 : 4+n]
			if utf8.Valid(text) && !bytes.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }) {
				texts = append(texts, string(text))
			}
		}
	}
	return texts
}

// Disturb implements [envs.Disturber], for every channel but the clipboard.
func (e *env) Disturb(ctx context.Context, seed uint64) error {
	_, err := during(ctx, e, func(ctx context.Context) ([]byte, error) {
		script := []string{fmt.Sprint("settings put global forkgap_disturbed ", seed), fmt.Sprint("input keyevent ", keyHome)}
		write := func(folder string) {
			script = append(script, fmt.Sprintf("{ [ ! -d %s ] || echo %d >%s; }", adb.Quote(folder), seed, adb.Quote(folder+"/forkgap_disturbed")))
		}
		write(state.SharedStorage)
		for _, pkg := range e.catalog.packages(e.Task) {
			if e.on.root {
				write(state.AppData + "/" + pkg)
			}
		}
		e.Answer, e.seen = fmt.Sprint(seed), nil
		return e.on.run(ctx, strings.Join(script, " && "))
	})
	return err
}

// State implements [envs.StateReader]. A judge that needs an app's data reads it
// from the emulator that this names.
func (e *env) State(ctx context.Context) (json.RawMessage, error) {
	return during(ctx, e, func(ctx context.Context) (json.RawMessage, error) {
		system, err := e.on.reader.System(ctx, e.catalog.packages(e.Task))
		if err != nil {
			return nil, err
		}
		stack, err := e.on.backStack(ctx)
		if err != nil {
			return nil, err
		}
		return json.Marshal(map[string]any{
			"serial": e.on.Serial, "adb_port": e.on.Port, "task": e.Task, "answer": e.Answer, "done": e.Done, "back_stack": stack, "system": system,
		})
	})
}
