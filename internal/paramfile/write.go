package paramfile

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Format is a ground station's form of the file.
type Format string

// The formats.
const (
	MissionPlanner Format = "mission_planner"
	MAVProxy       Format = "mavproxy"
	QGroundControl Format = "qgroundcontrol"
)

// FormatOf tells the format from a file's name.
func FormatOf(name string) (Format, bool) {
	f, ok := map[string]Format{".param": MissionPlanner, ".parm": MAVProxy, ".params": QGroundControl}[strings.ToLower(filepath.Ext(name))]
	return f, ok
}

// Render writes entries by name, with every digit that their values have. Their names must be valid, and their values finite.
func Render(f Format, system uint8, comments []string, entries []Entry) []byte {
	var b bytes.Buffer
	if f == QGroundControl {
		fmt.Fprintf(&b, "# Onboard parameters for Vehicle %d\n", system)
	}
	for _, c := range comments {
		fmt.Fprintf(&b, "# %s\n", strings.Join(strings.Fields(c), " "))
	}
	if f == QGroundControl {
		b.WriteString("# Vehicle-Id Component-Id Name Value Type\n")
	}
	for _, e := range slices.SortedFunc(slices.Values(entries), func(a, b Entry) int { return strings.Compare(a.Name, b.Name) }) {
		switch f {
		case QGroundControl:
			fmt.Fprintf(&b, "%d\t%d\t%s\t%s\t%d\n", system, Autopilot, e.Name, plain(e.Value), slices.Index(types, e.Type))
		case MAVProxy:
			fmt.Fprintf(&b, "%-16s %s\n", e.Name, plain(e.Value))
		default:
			fmt.Fprintf(&b, "%s,%s\n", e.Name, plain(e.Value))
		}
	}
	return b.Bytes()
}
