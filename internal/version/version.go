// Package version names this build.
package version

import (
	"runtime/debug"
	"sync"
)

const release = "0.1.0"

// String is the release, followed by the commit when the build recorded one: "0.1.0+1a2b3c4".
func String() string { return build() }

var build = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == "vcs.revision" && len(s.Value) >= 7 {
				return release + "+" + s.Value[:7]
			}
		}
	}
	return release
})
