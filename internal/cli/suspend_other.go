//go:build !unix

package cli

// ignoreSuspension has nothing to do where a terminal cannot suspend a process.
func ignoreSuspension() {}
