// Package missionfile reads and writes missions as QGroundControl plans, QGC WPL 110, GeoJSON, KML
// and CSV, and turns them into routes. A File keeps every command as written; only Route and Check
// judge them. docs/mission-files.md has the conventions.
package missionfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mavgate/internal/fault"
	"mavgate/internal/fence"
	"mavgate/internal/fence/fencefile"
	"mavgate/internal/geo"
	"mavgate/internal/state"
	"mavgate/internal/textfile"
)

const (
	// MaxSize is the largest file in bytes, and the largest KML inside a KMZ.
	MaxSize = 32 << 20
	// MaxFileItems is the most items, and the most rally points, in a file. MAVLink can number no more.
	MaxFileItems = 65535
)

// The rule ids of this package's faults.
const (
	RuleUnreadable = "file.invalid"
	RuleFormat     = "file.format"
	RuleUnflyable  = "mission.unsupported"
	RuleTerrain    = "mission.terrain"
)

// File is what a mission or fence file holds.
type File struct {
	// Home is where the mission was planned from, or nil. Its height is NaN where the file gives none.
	Home *state.Place
	// Items has complex items expanded, and no home row.
	Items       []Item
	Zones       []fence.Zone
	ReturnPoint *geo.LatLon
	// Rally holds one MAV_CMD_NAV_RALLY_POINT for each point.
	Rally []Item
	// Complex lists the surveys and scans that were expanded.
	Complex []Complex
	// Firmware and Vehicle are a plan's MAV_AUTOPILOT and MAV_TYPE, or 0.
	Firmware, Vehicle uint8
	// Notes says what the reader assumed or left out. Each is one printable line.
	Notes []string
}

// Complex is a plan's survey or scan.
type Complex struct {
	Kind string
	// Rebuilt is set when the plan stored no items for it, so that they were computed.
	Rebuilt bool
}

// Parse tells the format of data by its content; the name may mark a list of points as a fence.
// With an error, which is a *fault.Fault, it still returns what it has read.
func Parse(name string, data []byte) (File, error) {
	r := reader{name: filepath.Base(name)}
	err := r.parse(data)
	if err == nil && len(r.Items)+len(r.Zones)+len(r.Rally) == 0 {
		err = errors.New("it holds no mission item, fence or rally point; give a QGroundControl plan, QGC WPL 110, GeoJSON, KML or CSV with waypoints")
	}
	if r.Notes = r.notes; err != nil {
		// Every reader's error ends with its remedy.
		cause, remedy := err.Error(), "mend the file or export it again"
		if i := strings.LastIndex(cause, "; "); i >= 0 && !strings.Contains(cause[i:], "…") && strings.Count(cause[i:], `"`)%2 == 0 {
			cause, remedy = cause[:i], cause[i+2:]
		}
		return r.File, fault.New(RuleUnreadable, remedy, "%s: %s", textfile.Quote(r.name), cause)
	}
	return r.File, nil
}

// reader collects what the parser of each format finds.
type reader struct {
	File
	notes
	name string
}

func (r *reader) parse(data []byte) error {
	doc, err := textfile.Open(data, MaxSize)
	if err != nil {
		return err
	}
	switch doc.Format {
	case textfile.Plan:
		return r.plan(doc)
	case textfile.WPL:
		return r.wpl(doc)
	case textfile.GeoJSON:
		return r.geoJSON(doc)
	case textfile.KML:
		return r.kml(doc)
	case textfile.Table:
		return r.table(doc)
	default:
		return errors.New("it is empty; export it again")
	}
}

// add checks an item's position, and files it as a rally point or as part of the mission.
func (r *reader) add(it Item) error {
	if err := it.checkPosition(); err != nil {
		return err
	}
	list := &r.Items
	if it.Command == cmdRally {
		if list = &r.Rally; !it.Located() {
			return errors.New("a rally point has no position; give it one, or remove it")
		}
	}
	if len(*list) == MaxFileItems {
		return fmt.Errorf("%w: a file has at most %d items; split the mission", textfile.ErrTooLarge, MaxFileItems)
	}
	*list = append(*list, it)
	return nil
}

// setHome takes a home from an item. Ground stations write 0, 0 when they have none.
func (r *reader) setHome(it Item) error {
	it.Command = cmdWaypoint
	switch err := it.checkPosition(); {
	case err != nil || !it.Located():
		return err
	case r.Home != nil:
		return errors.New("this is a second home; keep one")
	}
	r.Home = &state.Place{At: it.At(), AMSL: geo.AMSL(unset)}
	if it.datum() == sea {
		r.Home.AMSL = geo.AMSL(it.Altitude())
	}
	return nil
}

// fences reads the zones of a document, which need not have any.
func (r *reader) fences(doc textfile.Document) error {
	file, err := fencefile.FromDocument(r.name, doc)
	if errors.Is(err, fencefile.ErrNoFence) {
		return nil
	}
	if r.Zones = file.Zones; file.ReturnPoint != nil {
		r.ReturnPoint = file.ReturnPoint
	}
	for _, text := range file.Notes {
		// Beside a mission, they would call its points and heights no part of the fence.
		if len(r.Items)+len(r.Rally) == 0 {
			r.note("%s", text)
		}
	}
	return err
}

// checkJumps finds a jump that leads nowhere. number turns the file's way of naming an item into its number from 1.
func (r *reader) checkJumps(number func(target float64) (int, error)) error {
	for i := range r.Items {
		it := &r.Items[i]
		if it.Command != cmdJump {
			continue
		}
		n, err := number(it.Params[0])
		if err == nil && (n < 1 || n > len(r.Items)) {
			err = fmt.Errorf("the jump's target, %g, is not an item of this mission; correct its first parameter", it.Params[0])
		}
		if err != nil {
			return textfile.AtLine(it.Line, err)
		}
		it.Params[0] = float64(n)
	}
	return nil
}

const maxNotes = 30

// notes is a bounded list without repeats. Text from a file must be quoted.
type notes []string

func (n *notes) note(format string, args ...any) {
	if len(*n) > maxNotes {
		return
	}
	switch text := fmt.Sprintf(format, args...); {
	case slices.Contains(*n, text):
	case len(*n) < maxNotes:
		*n = append(*n, text)
	default:
		*n = append(*n, "more is not listed")
	}
}
