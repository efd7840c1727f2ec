package missionfile

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"mavgate/internal/fence/fencefile"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/textfile"
)

// Item is one MAVLink mission command.
type Item struct {
	Command uint16
	Frame   uint8
	// Params are NaN where they are unset. The last three are latitude, longitude and height for a
	// command with a position. A DO_JUMP's first is the number of its target in File.Items, from 1.
	Params [7]float64
	// Waits is set where autocontinue is off.
	Waits bool
	// Line is where the file has it, or 0.
	Line int
}

const (
	cmdWaypoint = mav.MAV_CMD_NAV_WAYPOINT
	cmdJump     = mav.MAV_CMD_DO_JUMP
	cmdRally    = mav.MAV_CMD_NAV_RALLY_POINT

	frameSea     = mav.MAV_FRAME_GLOBAL
	frameNone    = mav.MAV_FRAME_MISSION
	frameLaunch  = mav.MAV_FRAME_GLOBAL_RELATIVE_ALT
	frameTerrain = mav.MAV_FRAME_GLOBAL_TERRAIN_ALT
)

var unset = math.NaN()

// set reports whether a parameter asks for anything. Mission Planner writes 0 where QGroundControl writes null.
func set(v float64) bool { return v != 0 && !math.IsNaN(v) }

func placed(command uint16, frame uint8, at geo.LatLon, height float64) Item {
	return Item{Command: command, Frame: frame, Params: [7]float64{0, 0, 0, unset, float64(at.Lat), float64(at.Lon), height}}
}

func unplaced(command uint16, params ...float64) Item {
	it := Item{Command: command, Frame: frameNone}
	copy(it.Params[:], params)
	return it
}

// Name is the command's name without MAV_CMD_, or its number.
func (it Item) Name() string {
	if name := mav.CommandName(it.Command); name != "" {
		return strings.TrimPrefix(name, "MAV_CMD_")
	}
	return "command " + strconv.Itoa(int(it.Command))
}

// At is the fifth and sixth parameters as a place.
func (it Item) At() geo.LatLon {
	return geo.LatLon{Lat: geo.Degrees(it.Params[4]), Lon: geo.Degrees(it.Params[5])}
}

// Altitude is the height as written, in the item's own frame.
func (it Item) Altitude() float64 { return it.Params[6] }

// positioned are the commands of a multicopter's mission whose last parameters are a position.
var positioned = []uint16{
	cmdWaypoint, mav.MAV_CMD_NAV_LOITER_UNLIM, mav.MAV_CMD_NAV_LOITER_TURNS, mav.MAV_CMD_NAV_LOITER_TIME, mav.MAV_CMD_NAV_LAND,
	mav.MAV_CMD_NAV_TAKEOFF, mav.MAV_CMD_NAV_LOITER_TO_ALT, mav.MAV_CMD_NAV_SPLINE_WAYPOINT, mav.MAV_CMD_NAV_VTOL_TAKEOFF,
	mav.MAV_CMD_NAV_VTOL_LAND, mav.MAV_CMD_NAV_PAYLOAD_PLACE, mav.MAV_CMD_DO_SET_ROI_LOCATION, mav.MAV_CMD_DO_SET_ROI, cmdRally,
}

func (it Item) positioned() bool { return slices.Contains(positioned, it.Command) }

// Located reports whether the item names a place on the globe. 0, 0 means "where the vehicle is".
func (it Item) Located() bool {
	return it.positioned() && it.datum() != noDatum && it.At().Valid() && it.At() != geo.LatLon{}
}

// moves reports whether the vehicle goes to the item's position.
func (it Item) moves() bool { return it.Command < mav.MAV_CMD_NAV_LAST && it.positioned() }

func (it Item) checkPosition() error {
	at := it.At()
	if !it.positioned() || it.datum() == noDatum || at.Valid() || !set(it.Params[4]) && !set(it.Params[5]) {
		return nil
	}
	if !geo.Finite(at.Lat + at.Lon) {
		return fmt.Errorf("%s has only one of latitude and longitude; give both", it.Name())
	}
	_, err := fencefile.Position(formatNumber(it.Params[4]), formatNumber(it.Params[5]))
	return err
}

// datum is what a height counts from.
type datum int

const (
	noDatum datum = iota
	sea
	launch
	terrain
)

func (it Item) datum() datum {
	switch it.Frame {
	case frameSea, mav.MAV_FRAME_GLOBAL_INT:
		return sea
	case frameLaunch, mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT:
		return launch
	case frameTerrain, mav.MAV_FRAME_GLOBAL_TERRAIN_ALT_INT:
		return terrain
	}
	return noDatum
}

// label names an item in a message. number is its place in File.Items, from 1.
func (it Item) label(number int) string {
	if it.Line == 0 {
		return fmt.Sprintf("item %d (%s)", number, it.Name())
	}
	return fmt.Sprintf("item %d (%s, line %d)", number, it.Name(), it.Line)
}

// parameter reads a number that may be unset.
func parameter(text string) (float64, error) {
	if text == "" || strings.EqualFold(text, "nan") || strings.EqualFold(text, "-nan") || text == "null" {
		return unset, nil
	}
	v, err := textfile.Number(text)
	if err != nil {
		return 0, fmt.Errorf("%w; give a plain number, with no unit", err)
	}
	return v, nil
}

// whole reads a count or an id.
func whole[T uint8 | uint16](what, text string) (T, error) {
	v, err := textfile.Number(text)
	if err != nil || v != math.Trunc(v) || v < 0 || v > float64(^T(0)) {
		return 0, fmt.Errorf("the %s is %s; give a whole number from 0 to %d", what, textfile.Quote(text), ^T(0))
	}
	return T(v), nil
}

// formatNumber writes the fewest digits that read back exactly, and nothing for an unset value.
func formatNumber(v float64) string {
	if !geo.Finite(v) {
		return ""
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// AtHeight is f with every waypoint at one height above the launch point, for a path drawn without heights.
func (f File) AtHeight(h geo.AboveHome) File {
	f.Items = slices.Clone(f.Items)
	for i := range f.Items {
		if it := &f.Items[i]; it.moves() && it.datum() != noDatum && it.Command != mav.MAV_CMD_NAV_LAND && it.Command != mav.MAV_CMD_NAV_VTOL_LAND {
			it.Frame, it.Params[6] = frameLaunch, float64(h)
		}
	}
	return f
}

// String describes the item to a person.
func (it Item) String() string {
	parts, params := []string{it.Name()}, it.Params[:]
	if it.positioned() && it.datum() != noDatum {
		if params = params[:4]; it.Located() {
			parts = append(parts, "at "+it.At().String())
		}
		if !math.IsNaN(it.Altitude()) {
			parts = append(parts, fmt.Sprintf("%.6g m above %s", it.Altitude(), [...]string{sea: "sea level", launch: "launch", terrain: "terrain"}[it.datum()]))
		}
	}
	for i, v := range params {
		if set(v) {
			parts = append(parts, fmt.Sprintf("p%d=%.9g", i+1, v))
		}
	}
	return strings.Join(parts, "  ")
}
