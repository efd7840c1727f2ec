package lists

import (
	"fmt"
	"math"
	"strconv"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
)

// Dialect is one firmware's way to spell a list.
type Dialect struct {
	px4 bool
	// first is the wire's number for item 1: ArduCopter keeps home in slot 0 of its mission.
	first int
}

// Dialect is that of this list on this autopilot.
func (l List) Dialect() Dialect {
	d := Dialect{px4: l.Port.Snapshot().Identity.Firmware == "px4"}
	if !d.px4 && l.Type == mav.MAV_MISSION_TYPE_MISSION {
		d.first = 1
	}
	return d
}

// Encode makes the list to upload.
func (d Dialect) Encode(items []action.RawItem) (wire []mav.MissionItemInt) {
	if len(items) > 0 && d.first == 1 {
		wire = append(wire, mav.MissionItemInt{Command: mav.MAV_CMD_NAV_WAYPOINT, Autocontinue: 1})
	}
	for _, it := range items {
		p := it.Params
		if it.Command == mav.MAV_CMD_DO_JUMP {
			p[0] += float64(d.first - 1)
		}
		for i := range p {
			// ArduCopter refuses NaN, and integers have none.
			if math.IsNaN(p[i]) && (!d.px4 || i == 4 || i == 5) {
				p[i] = 0
			}
		}
		// PX4 takes an item without a position only in the frame for those.
		m := mav.MissionItemInt{Command: it.Command, Frame: mav.MAV_FRAME_MISSION, Param1: float32(p[0]), Param2: float32(p[1]), Param3: float32(p[2]),
			Param4: float32(p[3]), X: int32(p[4]), Y: int32(p[5]), Z: float32(p[6])}
		if marker := it.Command == mav.MAV_CMD_DO_LAND_START; it.Positioned() && (!d.px4 || !marker) {
			m.Frame, m.X, m.Y = it.Frame, geo.Degrees(p[4]).E7(), geo.Degrees(p[5]).E7()
		} else if marker {
			m.X, m.Y, m.Z = 0, 0, 0
		}
		if !it.Waits {
			m.Autocontinue = 1
		}
		wire = append(wire, m)
	}
	return wire
}

// plainFrames gives the older name of a frame, which files use.
var plainFrames = map[uint8]uint8{
	mav.MAV_FRAME_GLOBAL_INT:              mav.MAV_FRAME_GLOBAL,
	mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT: mav.MAV_FRAME_GLOBAL_RELATIVE_ALT,
	mav.MAV_FRAME_GLOBAL_TERRAIN_ALT_INT:  mav.MAV_FRAME_GLOBAL_TERRAIN_ALT,
}

// decimal gives 0.1 for a float32's 0.1, and not 0.10000000149.
func decimal(v float32) float64 {
	d, _ := strconv.ParseFloat(strconv.FormatFloat(float64(v), 'g', -1, 32), 64)
	return d
}

// Decode reads a downloaded list, without ArduCopter's home.
func (d Dialect) Decode(wire []mav.MissionItemInt) []action.RawItem {
	items := []action.RawItem{}
	for _, m := range wire[min(d.first, len(wire)):] {
		it := action.RawItem{Command: m.Command, Frame: m.Frame, Waits: m.Autocontinue == 0,
			Params: [7]float64{decimal(m.Param1), decimal(m.Param2), decimal(m.Param3), decimal(m.Param4), float64(m.X), float64(m.Y), decimal(m.Z)}}
		if plain, renamed := plainFrames[m.Frame]; renamed {
			it.Frame = plain
		}
		if it.Positioned() {
			it.Params[4], it.Params[5] = float64(geo.FromE7(m.X)), float64(geo.FromE7(m.Y))
		} else {
			it.Frame = mav.MAV_FRAME_MISSION
		}
		if it.Command == mav.MAV_CMD_DO_JUMP {
			it.Params[0] -= float64(d.first - 1)
		}
		items = append(items, it)
	}
	return items
}

// Compare holds a list as read back against the list as sent. A difference is in what decides where the vehicle goes.
// Altered lists the other values that the firmware rounded or dropped, as both do.
func (d Dialect) Compare(sent, stored []mav.MissionItemInt) (difference string, altered []string) {
	want, got := d.Decode(sent), d.Decode(stored)
	if len(want) != len(got) {
		return fmt.Sprintf("%d items, not %d", len(got), len(want)), nil
	}
	for n, w := range want {
		g, name := got[n], fmt.Sprintf("item %d (%s)", n+1, mav.CommandName(w.Command))
		if g.Command != w.Command || w.Positioned() && g.Frame != w.Frame {
			return name + " has another command or frame", nil
		}
		for i, value := range w.Params {
			decides, within := w.Command == mav.MAV_CMD_DO_JUMP && i == 0 || w.Positioned() && i >= 4, 0.02
			if decides && (i == 4 || i == 5) {
				within = 1.5e-7
			}
			switch off := math.Abs(g.Params[i] - value); {
			case off <= within || math.IsNaN(value) || value == 0 && !decides || i == 3 && math.Abs(off-360) <= within:
			case decides:
				return fmt.Sprintf("%s has %.9g for parameter %d, not %.9g", name, g.Params[i], i+1, value), nil
			default:
				altered = append(altered, fmt.Sprintf("%s: parameter %d is stored as %g, not %g", name, i+1, g.Params[i], value))
			}
		}
	}
	return "", altered
}
