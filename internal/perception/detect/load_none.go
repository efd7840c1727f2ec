//go:build !windows && (static || !(linux || darwin))

package detect

import "errors"

func findSymbol(string, string) (uintptr, error) {
	return 0, errors.New("this build of mavgate loads no libraries, so take one for Linux, macOS or Windows without the tag static")
}

// invoke is never reached, since there is no address to call.
func invoke(uintptr, ...uintptr) uintptr { return 0 }
