//go:build unix

package child

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives the child a process group of its own. A terminal's interrupt then
// reaches only its parent, which can stop in good order.
func isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// kill ends the child's group, if anything is left of it.
func kill(p *os.Process) {
	_ = syscall.Kill(-p.Pid, syscall.SIGKILL)
	_ = p.Kill() // It may have left the group.
}
