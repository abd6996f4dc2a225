package recovery

import (
	"slices"
	"strings"
	"unicode"
)

// words splits a text into lower-case words. Each Chinese character is one.
func words(text string) []string {
	var spaced strings.Builder
	for _, r := range strings.ToLower(text) {
		switch {
		case unicode.Is(unicode.Han, r):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.IsLetter(r) || unicode.IsNumber(r):
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}
	return strings.Fields(spaced.String())
}

// A vocabulary is a list of phrases, each as its words.
type vocabulary [][]string

func newVocabulary(phrases ...string) vocabulary {
	v := make(vocabulary, len(phrases))
	for i, phrase := range phrases {
		v[i] = words(phrase)
	}
	return v
}

// find returns the first phrase that a text holds as whole words, or -1.
func (v vocabulary) find(text string) int {
	have := words(text)
	return slices.IndexFunc(v, func(phrase []string) bool {
		for at := 0; at+len(phrase) <= len(have); at++ {
			if slices.Equal(have[at:at+len(phrase)], phrase) {
				return true
			}
		}
		return false
	})
}
