//go:build !unix

package child

import (
	"os"
	"os/exec"
)

func isolate(*exec.Cmd) {}

// kill ends the child alone, if it still runs.
func kill(p *os.Process) { _ = p.Kill() }
