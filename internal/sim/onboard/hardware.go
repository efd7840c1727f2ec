// Package onboard holds what the two firmware personalities have in common: the hardware that outlives a
// reboot, and the parts of MAVLink that they serve alike. Whatever differs between them lives with each.
package onboard

import (
	"math/rand/v2"
	"slices"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
)

// MaxModes is how many mode changes Hardware.Modes keeps.
const MaxModes = 256

// Sticks is the state of the pilot's transmitter.
type Sticks int

// The transmitter's states.
const (
	NoSticks Sticks = iota
	ThrottleLow
	Centred
)

// Field ties the craft's metres to the globe. Its origin is on the ground.
type Field struct {
	Origin geo.LatLon
	AMSL   float64
}

// Local is the point at a place and an altitude above sea level.
func (f Field) Local(at geo.LatLon, amsl float64) airframe.Vec {
	east, north := f.Origin.To(at)
	return airframe.Vec{N: float64(north), E: float64(east), U: amsl - f.AMSL}
}

// Global is the inverse of Local.
func (f Field) Global(p airframe.Vec) (at geo.LatLon, amsl float64) {
	return f.Origin.Offset(geo.Meters(p.E), geo.Meters(p.N)), p.U + f.AMSL
}

// Place reads wire coordinates.
func Place(lat, lon int32) geo.LatLon { return geo.LatLon{Lat: geo.FromE7(lat), Lon: geo.FromE7(lon)} }

// Hardware is the aircraft, its storage and its surroundings: all that a reboot leaves as it was.
type Hardware struct {
	Craft  *airframe.Craft
	Field  Field
	Params *Params
	Lists  [3][]mav.MissionItemInt // by MAV_MISSION_TYPE
	Sticks Sticks
	// Indoor is set where no GPS is received.
	Indoor bool
	Rand   *rand.Rand
	Send   func(mav.Message)
	// SendAs sends as another component of the same system.
	SendAs func(component uint8, m mav.Message)

	// Injected faults.
	NoGPS       bool
	PrearmFault string
	Refused     map[uint16]uint8 // the result to give, by command

	// Modes holds the latest modes entered. It is replaced, never changed, so a reader may keep it.
	Modes []string
}

// EnterMode records a mode change.
func (h *Hardware) EnterMode(name string) {
	h.Modes = slices.Clip(slices.Concat(h.Modes[max(len(h.Modes)+1-MaxModes, 0):], []string{name}))
}

// Profile describes a personality.
type Profile struct {
	Field    Field
	Noise    airframe.Noise
	Sticks   Sticks
	Params   Table
	SystemID Param   // the parameter that holds it
	Startup  Startup // as recorded
	Boot     func(*Board) Firmware
}

// Firmware is a running personality.
type Firmware interface {
	Receive(mavlink.Frame)
	Step()
	PilotMode(name string) error
	PilotDisarm()
}
