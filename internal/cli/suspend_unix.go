//go:build unix

package cli

import (
	"os/signal"
	"syscall"
)

// ignoreSuspension keeps Ctrl-Z, or a read from the background, from freezing the process that holds an aircraft's link.
func ignoreSuspension() { signal.Ignore(syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU) }
