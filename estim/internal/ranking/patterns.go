package ranking

import (
	"encoding/binary"
	"slices"
)

// Patterns lists the distinct sets of feasible macros among n points, in order of
// first use, and gives each point's.
func Patterns(n int, feasible func(point int) []int32) (patterns [][]int32, patternOf []int) {
	index := map[string]int{}
	patternOf = make([]int, n)
	var key []byte
	for i := range n {
		macros := feasible(i)
		if i > 0 && slices.Equal(macros, patterns[patternOf[i-1]]) {
			patternOf[i] = patternOf[i-1]
			continue
		}
		key = key[:0]
		for _, macro := range macros {
			key = binary.AppendUvarint(key, uint64(macro))
		}
		id, ok := index[string(key)]
		if !ok {
			id, patterns = len(patterns), append(patterns, macros)
			index[string(key)] = id
		}
		patternOf[i] = id
	}
	return patterns, patternOf
}
