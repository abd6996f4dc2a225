package study

import (
	"io"

	"github.com/forkgap/forkgap/internal/bank"
)

// Lock keeps studies out of a folder until it is closed, and fails if one is running
// there. Take it to spend from the folder's ledger outside a study.
func Lock(dir string) (io.Closer, error) { return bank.Lock(dir) }
