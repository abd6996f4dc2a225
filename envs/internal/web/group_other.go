//go:build !unix

package web

import "os/exec"

func isolate(*exec.Cmd) {}
