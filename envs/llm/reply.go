package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/forkgap/forkgap/envs"
)

// The errors of this file are written for the model, which is shown them. Any
// change to what it accepts needs a new [Version].

// mostBraces bounds the search for an object in a reply that rambles.
const mostBraces = 200

// answer returns the last JSON object of a reply that has some key. Reasoning may
// hold drafts, so it is passed over, and a reply that was cut must start with its answer.
func answer(reply modelReply, key string) ([]byte, error) {
	text := reply.Text
	if _, after, thought := strings.Cut(text, "</think>"); thought {
		text = after
	} else if strings.HasPrefix(strings.TrimSpace(text), "<think>") {
		text = ""
	}
	var found []byte
	for range mostBraces {
		i := strings.IndexByte(text, '{')
		if i < 0 || reply.Cut && !slices.Contains([]string{"", "```", "```json"}, strings.TrimSpace(text[:i])) {
			break
		}
		text = text[i:]
		var fields map[string]json.RawMessage
		decoder, end := json.NewDecoder(strings.NewReader(text)), 1
		if decoder.Decode(&fields) == nil {
			if end = int(decoder.InputOffset()); fields[key] != nil {
				found = []byte(text[:end])
			}
		}
		if text = text[end:]; reply.Cut {
			break
		}
	}
	switch {
	case found != nil:
		return found, nil
	case reply.Cut:
		return nil, errors.New("it ran into the limit of tokens")
	}
	return nil, fmt.Errorf("it has no JSON object with %q", key)
}

func unmarshal(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("its %q has the wrong type", wrong.Field)
	} else if err != nil {
		return errors.New("one of its values has the wrong form")
	}
	return nil
}

// texts is a list, which a model may write as its only item.
type texts []string

func (t *texts) UnmarshalJSON(data []byte) error {
	list := []string{""}
	if json.Unmarshal(data, &list[0]) != nil {
		if err := json.Unmarshal(data, &list); err != nil {
			return err
		}
	}
	*t = nil
	for _, text := range list {
		if strings.TrimSpace(text) != "" {
			*t = append(*t, text)
		}
	}
	return nil
}

func readRecord(reply modelReply) (envs.Record, error) {
	var r struct {
		Done, Remaining texts
		Problem         string
	}
	data, err := answer(reply, "remaining")
	if err == nil {
		err = unmarshal(data, &r)
	}
	if err != nil {
		return envs.Record{}, err
	}
	return envs.Record{Done: append([]string{}, r.Done...), Problem: r.Problem, Remaining: append([]string{}, r.Remaining...)}, nil
}

// A choice is an action as a model writes it.
type choice struct {
	Note    string          `json:"note"`
	Action  string          `json:"action"`
	Target  string          `json:"target"`
	Element json.RawMessage `json:"element"`
	At      []float64       `json:"at"`
	To      []float64       `json:"to"`
	Text    json.RawMessage `json:"text"`
	Clear   bool            `json:"clear"`
	Seconds *float64        `json:"seconds"`
	Expect  json.RawMessage `json:"expect"`
}

// scalar reads a string or a number, since models quote numbers or not as they please.
func scalar(data json.RawMessage) (text string, given bool) {
	var number json.Number
	if json.Unmarshal(data, &text) == nil {
		return text, string(data) != "null"
	}
	err := json.Unmarshal(data, &number)
	return number.String(), err == nil
}

// decision reads a reply. Its error says why that is no action.
func (v *view) decision(reply modelReply) (d envs.Decision, note string, err error) {
	var c choice
	data, err := answer(reply, "action")
	if err == nil {
		err = unmarshal(data, &c)
	}
	if err == nil {
		d.Action, err = v.actionOf(&c)
	}
	d.Expect = effectOf(c.Expect, d.Action.Kind)
	return d, clip(c.Note, longestNote), err
}

// longestWait is the most seconds that one action may wait.
const longestWait = 30

func (v *view) actionOf(c *choice) (a envs.Action, err error) {
	a.Kind = envs.Kind(strings.ToLower(strings.TrimSpace(c.Action)))
	needs := func(what string) error { return fmt.Errorf("%q needs %s", a.Kind, what) }
	text, hasText := scalar(c.Text)
	switch a.Kind {
	case envs.Tap, envs.LongPress, envs.Swipe:
		if err = v.aim(&a, c); err == nil && !a.Aimed() {
			err = needs(`"at"`)
		} else if err == nil && a.Kind == envs.Swipe {
			if len(c.To) != 2 {
				return a, needs(`"to" as [x, y]`)
			}
			a.To = v.point(c.To[0], c.To[1])
		}
	case envs.Type:
		if a.Text, a.Clear = text, c.Clear; !hasText {
			return a, needs(`"text"`)
		}
		err = v.aim(&a, c)
	case envs.OpenApp, envs.Answer:
		if a.Text = text; text == "" {
			err = needs(`"text"`)
		}
	case envs.Wait:
		a.Millis = int(1000 * min(max(*cmp.Or(c.Seconds, new(1.0)), 0), longestWait))
	case envs.Back, envs.Home, envs.Enter, envs.Done:
	case "give_up":
		a = envs.Action{Kind: envs.Done, GaveUp: true}
	default:
		err = fmt.Errorf("there is no action %q", clip(c.Action, 40))
	}
	return a, err
}

// aim sets where an action lands, if the reply says.
func (v *view) aim(a *envs.Action, c *choice) error {
	a.Target = clip(c.Target, longestNote)
	number, _ := scalar(c.Element)
	n, _ := strconv.Atoi(strings.TrimPrefix(number, "#"))
	switch {
	case 1 <= n && n <= len(v.listed):
		e := v.listed[n-1]
		a.Element, a.Target = e.ID, cmp.Or(a.Target, clip(e.Name(), longestNote))
	case len(c.At) == 2:
		a.At = v.point(c.At[0], c.At[1])
	case number != "":
		return fmt.Errorf("no element has the number %q", clip(number, 40))
	case len(c.At) > 0:
		return errors.New(`"at" is not [x, y]`)
	}
	return nil
}

// effectOf returns nil for an effect that is absent, empty or malformed. The action
// stands, and an effect is derived for it.
func effectOf(data json.RawMessage, kind envs.Kind) *envs.Effect {
	var e struct {
		MayStay      bool `json:"may_stay"`
		App, Value   string
		Shows, Hides texts
	}
	if json.Unmarshal(data, &e) != nil || !e.MayStay && e.App == "" && e.Value == "" && e.Shows == nil && e.Hides == nil {
		return nil
	}
	idle := kind == envs.Wait || kind == envs.Answer // Neither is meant to change the screen.
	return &envs.Effect{MayStay: e.MayStay || idle, App: e.App, Shows: e.Shows, Hides: e.Hides, Value: e.Value}
}
