package phrase

import "fmt"

// Sentences gathers those that apply, such as warnings.
type Sentences []string

// When adds a sentence if it applies.
func (s *Sentences) When(applies bool, format string, args ...any) {
	if applies {
		*s = append(*s, fmt.Sprintf(format, args...))
	}
}
