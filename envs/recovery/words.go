package recovery

import (
	"slices"
	"strings"
	"unicode"
)

// syllabic reports whether a letter is Chinese, Japanese or Korean, in which spaces do not
// mark where a word ends.
func syllabic(r rune) bool {
	return r >= 0x2e80 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul))
}

// words splits a text into lower-case words. Each Chinese, Japanese or Korean character is one.
func words(text string) []string {
	var spaced strings.Builder
	for _, r := range strings.ToLower(text) {
		switch {
		case syllabic(r):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.IsLetter(r) || unicode.IsNumber(r):
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}
	return strings.Fields(spaced.String())
}

// legible reports whether a name has letters, and all are of a script that the vocabularies cover.
func legible(name string) bool {
	foreign := func(r rune) bool {
		return unicode.IsLetter(r) && !syllabic(r) && !unicode.In(r, unicode.Latin, unicode.Cyrillic)
	}
	return strings.ContainsFunc(name, unicode.IsLetter) && !strings.ContainsFunc(name, foreign)
}

// A vocabulary is a list of phrases, each as its words.
type vocabulary [][]string

// newVocabulary reads lists of phrases, which commas separate.
func newVocabulary(lists ...string) (v vocabulary) {
	for phrase := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		v = append(v, words(phrase))
	}
	return v
}

// within reports whether a text holds some phrase as whole words.
func (v vocabulary) within(text string) bool {
	for have := words(text); len(have) > 0; have = have[1:] {
		if v.leads(have) {
			return true
		}
	}
	return false
}

// starts reports whether a text begins with some phrase.
func (v vocabulary) starts(text string) bool { return v.leads(words(text)) }

func (v vocabulary) leads(have []string) bool {
	return slices.ContainsFunc(v, func(phrase []string) bool {
		return len(phrase) <= len(have) && slices.Equal(have[:len(phrase)], phrase)
	})
}

// index returns the phrase that is the whole of a text, or -1.
func (v vocabulary) index(text string) int {
	have := words(text)
	return slices.IndexFunc(v, func(phrase []string) bool { return slices.Equal(have, phrase) })
}
