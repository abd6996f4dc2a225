package web

import (
	"os/exec"
	"syscall"
)

// isolate gives Chromium a process group of its own, and has it die with this process.
// It would end itself at a terminal's interrupt or hang-up, even under nohup.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
