// Package layout names the folders in a state folder.
package layout

import (
	"path/filepath"
	"slices"
	"strings"
)

// Folder is one of them.
type Folder string

// Files is the one that tools may use.
const Files Folder = "files"

var private []Folder

// The others are declared, so that none can be added without being closed to tools.
var (
	Anchors  = declare("anchors")
	Audit    = declare("audit")
	Bench    = declare("bench")
	Flights  = declare("flights")
	Missions = declare("missions")
	NATS     = declare("nats")
	Nodes    = declare("nodes")
	Plans    = declare("plans")
	Stops    = declare("stops")
	Traces   = declare("traces")
)

func declare(name Folder) Folder {
	private = append(private, name)
	return name
}

// Private reports whether name, in any case, is that of a folder which mavgate keeps for itself.
func Private(name string) bool { return slices.Contains(private, Folder(strings.ToLower(name))) }

// In gives the folder's path in a state folder, or that of something below it.
func (f Folder) In(stateDir string, below ...string) string {
	return filepath.Join(append([]string{stateDir, string(f)}, below...)...)
}
