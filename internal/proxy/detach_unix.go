//go:build unix

package proxy

import "syscall"

// detached puts the daemon in its own session, where signals to the host's process group miss it.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
