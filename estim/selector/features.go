package selector

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/estim/selector/internal/model"
)

// bounded keeps a feature's square far from overflow.
func bounded(x float64) float64 { return max(-1e100, min(x, 1e100)) }

// number reads a feature's text. It gives NaN for a missing value, and reports
// false for a category.
func number(text string) (float64, bool) {
	switch strings.ToLower(text) {
	case "", "na", "n/a", "null":
		return math.NaN(), true
	case "true":
		return 1, true
	case "false":
		return 0, true
	}
	x, err := strconv.ParseFloat(text, 64)
	if math.IsInf(x, 0) {
		return math.NaN(), true
	}
	return bounded(x), err == nil
}

// readFeatures gives every point its features. They come from the x_* columns
// and from nothing else. A column is categorical if any value is not a number.
func (tr *trainer) readFeatures(t *outcome.Table) {
	for _, p := range tr.points {
		p.seen.Features = model.Features{Numbers: map[string]float64{}, Texts: map[string]string{}}
	}
	tr.Features, tr.Categorical = []string{}, []string{}
	for _, name := range slices.Sorted(slices.Values(t.Features)) {
		if !strings.HasPrefix(name, "x_") {
			tr.warn("The feature %q is not used: only a name that starts with x_ marks what deployment can see.", name)
			continue
		}
		column := slices.Index(t.Features, name)
		textOf := func(p *point) string {
			if p.Features == nil {
				return ""
			}
			return p.Features[column]
		}
		numbers, texts, example := 0, 0, ""
		for _, p := range tr.points {
			if x, ok := number(textOf(p)); !ok {
				texts, example = texts+1, fmt.Sprintf("%q at %v", textOf(p), p.Point)
			} else if !math.IsNaN(x) {
				numbers++
			}
		}
		if tr.Features = append(tr.Features, name); texts > 0 {
			tr.Categorical = append(tr.Categorical, name)
		}
		if 0 < texts && texts < numbers {
			tr.warn("The feature %q is mostly numbers, but has %s, so its values are taken as categories. Leave a missing value empty.", name, example)
		}
		for _, p := range tr.points {
			if x, _ := number(textOf(p)); texts > 0 && textOf(p) != "" {
				p.seen.Texts[name] = textOf(p)
			} else if texts == 0 && !math.IsNaN(x) {
				p.seen.Numbers[name] = x
			}
		}
	}
}
