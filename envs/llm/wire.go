package llm

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image/png"
	"net/http"
	"strconv"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/internal/rng"
)

// The two names of a reply's limit. Most servers know the older, and some models
// refuse it. One that does not know the newer may silently set no limit at all.
const (
	oldLimitField = "max_tokens"
	newLimitField = "max_completion_tokens"
)

type object = map[string]any

func encode(m Model, req request, limitField string) ([]byte, error) {
	var content any = req.User // A server without vision may take nothing but a string.
	if req.PNG != nil {
		content = []object{
			{"type": "text", "text": req.User},
			{"type": "image_url", "image_url": object{"url": "data:image/png;base64," + base64.StdEncoding.EncodeToString(req.PNG)}},
		}
	}
	messages := []object{{"role": "system", "content": req.System}, {"role": "user", "content": content}}
	if req.System == "" {
		messages = messages[1:]
	}
	body := object{
		"model": m.Name, "messages": messages, "temperature": m.Temperature, limitField: req.MaxTokens,
		"seed": rng.Mix(req.Seed) >> 33, // Some servers take only a signed number of 32 bits.
	}
	for key, value := range m.Extra {
		if body[key] = value; value == nil {
			delete(body, key)
		}
	}
	return json.Marshal(body)
}

// A response is a chat completion, or an error in its place.
type response struct {
	Model       string `json:"model"`
	Provider    string `json:"provider"`
	Fingerprint string `json:"system_fingerprint"`

	Choices []struct {
		Message      *message `json:"message"`
		FinishReason string   `json:"finish_reason"`
	} `json:"choices"`
	Usage struct {
		Prompt     float64 `json:"prompt_tokens"`
		Completion float64 `json:"completion_tokens"`
		Total      float64 `json:"total_tokens"`
	} `json:"usage"`
	Error any `json:"error"`
}

// decode keeps the fields that fit, since servers bend the format in many small ways.
// Of a body that is not whole JSON, it keeps nothing.
func decode(data []byte) (r response) {
	_ = json.Unmarshal(data, &r)
	return r
}

// served returns what answered, without any trace of a key.
func (r *response) served(key secret) envs.Reply {
	safe := func(text string) string { return clip(key.outOf(text), longestQuote) }
	return envs.Reply{Model: safe(r.Model), Provider: safe(r.Provider), Fingerprint: safe(r.Fingerprint)}
}

type message struct {
	Content          any    `json:"content"`
	Reasoning        string `json:"reasoning"`
	ReasoningContent string `json:"reasoning_content"`
}

func (m *message) reasoning() string { return cmp.Or(m.Reasoning, m.ReasoningContent) }

// text returns the content, which is a string, a list of parts, or null.
func (m *message) text() string {
	text, _ := m.Content.(string)
	parts, _ := m.Content.([]any)
	for _, part := range parts {
		if p, ok := part.(object); ok && p["type"] == "text" {
			more, _ := p["text"].(string)
			text += more
		}
	}
	return text
}

type serverError struct{ Message, Type, Code string }

// fault returns the error that a body tells of, or nil.
func (r *response) fault() *serverError {
	text := func(value any) string { return fmt.Sprint(cmp.Or(value, any(""))) }
	if e, ok := r.Error.(object); ok && len(e) > 0 {
		return &serverError{text(e["message"]), text(e["type"]), text(e["code"])}
	} else if e, ok := r.Error.(string); ok && e != "" {
		return &serverError{Message: e}
	}
	if len(r.Choices) > 0 && (r.Choices[0].FinishReason == "error" || r.Choices[0].FinishReason == "abort") {
		return &serverError{Message: "the reply ended in an " + r.Choices[0].FinishReason}
	}
	return nil
}

// status is the one that the error would have had, if it had come in time.
func (e *serverError) status() int {
	if code, err := strconv.Atoi(e.Code); err == nil && 400 <= code && code < 600 {
		return code
	}
	return http.StatusInternalServerError
}

// mostTokens is more than any one call can use.
const mostTokens = 1e9

// usage returns what the server reported, and a guess for whatever it did not. A
// zero is taken as no report, since proxies fill in zeros.
func (r *response) usage(guess usage) usage {
	count := func(n float64) int64 {
		if n < 0 || n > mostTokens {
			return 0
		}
		return int64(n)
	}
	input, output, total := count(r.Usage.Prompt), count(r.Usage.Completion), count(r.Usage.Total)
	if input > 0 {
		output = max(output, total-input) // Some count reasoning in the total alone.
	}
	if input > 0 && output > 0 {
		return usage{calls: 1, input: input, output: output}
	}
	guess.input, guess.output = cmp.Or(input, guess.input), cmp.Or(output, guess.output)
	return guess
}

// The rates of a guess. They are meant to err high for English and for most models.
const (
	bytesPerToken  = 3
	pixelsPerToken = 750
)

func guessText(text string) int64 { return int64(len(text)/bytesPerToken + 1) }

func guessPrompt(req request) int64 {
	tokens := guessText(req.System) + guessText(req.User)
	if size, err := png.DecodeConfig(bytes.NewReader(req.PNG)); err == nil {
		tokens += int64(size.Width)*int64(size.Height)/pixelsPerToken + 1
	}
	return tokens
}
