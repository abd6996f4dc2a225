//go:build unix && !linux

package web

import (
	"os/exec"
	"syscall"
)

// isolate keeps a terminal's signals from Chromium.
func isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
