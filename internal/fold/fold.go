// Package fold deals tasks into the folds that selectors are fitted and scored on.
package fold

import (
	"github.com/cespare/xxhash/v2"

	"github.com/forkgap/forkgap/internal/rng"
)

// Stream is the one below a study's seed that folds are drawn from.
const Stream = 4

// Of returns a task's fold, from 1. It is the same for all seeds and agents of a
// task, and stays so when tasks are added.
func Of(seed uint64, task string, folds int) int {
	return 1 + int(rng.Derive(seed, Stream, xxhash.Sum64String(task))%uint64(folds))
}
