package missionfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mavgate/internal/fault"
	"mavgate/internal/fence"
	"mavgate/internal/fence/fencefile"
	"mavgate/internal/spell"
	"mavgate/internal/textfile"
)

// Extensions lists one file extension for each format that Encode writes.
var Extensions = []string{"plan", "waypoints", "geojson", "kml", "kmz", "csv"}

var writers = map[string]func(*writer){
	"plan": (*writer).plan, "waypoints": (*writer).wpl, "wpl": (*writer).wpl, "txt": (*writer).wpl,
	"geojson": (*writer).geoJSON, "json": (*writer).geoJSON, "kml": (*writer).kml, "kmz": (*writer).kmz, "csv": (*writer).csv,
}

// CheckName refuses a name whose extension is of no format that Encode writes.
func CheckName(name string) error {
	if writers[extension(name)] == nil {
		return fault.New(RuleFormat, "use one of ."+strings.Join(Extensions, ", ."), "the extension of %s names no mission format", textfile.Quote(filepath.Base(name)))
	}
	return nil
}

func extension(name string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(name), "."))
}

// Encode writes f in the format of name's extension. lost says what that format cannot carry, each
// as a noun phrase. What it returns has been read back.
func Encode(name string, f File) (data []byte, lost []string, err error) {
	if err := CheckName(name); err != nil {
		return nil, nil, err
	}
	w := writer{File: f}
	if extension(name) == "csv" && len(f.Items)+len(f.Rally) == 0 {
		return nil, nil, fault.New(RuleFormat, "write it as .geojson, .kml, .plan or .waypoints", "there is no mission item, and CSV cannot carry a fence")
	}
	for _, c := range f.Complex {
		w.note("the outline and settings of the %s, whose items are kept", textfile.Quote(c.Kind))
	}
	writers[extension(name)](&w)
	if w.err == nil {
		_, w.err = Parse(name, w.out.Bytes())
	}
	if w.err != nil {
		return nil, nil, fault.New(RuleFormat, "choose another format, or split the mission", "this could not be written so that it reads back: %v", w.err)
	}
	return w.out.Bytes(), w.notes, nil
}

// writer keeps the first error. Its notes are what is lost.
type writer struct {
	File
	notes
	out bytes.Buffer
	err error
}

func (w *writer) fail(err error) { w.err = cmp.Or(w.err, err) }

func (w *writer) printf(format string, args ...any) { fmt.Fprintf(&w.out, format, args...) }

func (w *writer) json(v any) []byte {
	data, err := json.Marshal(v)
	w.fail(err)
	return data
}

// jsonLines writes a list with a member to a line, so that a line number finds it and a diff shows it.
func (w *writer) jsonLines(list []any) {
	w.printf("[")
	for i, v := range list {
		w.printf("%s\n%s", ","[:min(i, 1)], w.json(v))
	}
	w.printf("\n]")
}

func (w *writer) loseFence() {
	if len(w.Zones) > 0 {
		w.note("the fence (%s)", spell.Count(len(w.Zones), "zone"))
	}
}

func (w *writer) loseRally() {
	if len(w.Rally) > 0 {
		w.note("%s", spell.Count(len(w.Rally), "rally point"))
	}
}

func (w *writer) loseHome() {
	if w.Home != nil {
		w.note("the home position")
	}
}

// numbered is the name that a zone gets when it has none.
var numbered = regexp.MustCompile(`^(zone \d+)?$`)

func (w *writer) loseZoneNames() {
	if slices.ContainsFunc(w.Zones, func(z fence.Zone) bool { return !numbered.MatchString(z.Name) }) {
		w.note("the names of the zones")
	}
}

func (w *writer) zoneName(z fence.Zone) string {
	if fencefile.Misnamed(z) {
		w.note("the name %s, which would mark its zone for the wrong side", textfile.Quote(z.Name))
		return ""
	}
	return z.Name
}
