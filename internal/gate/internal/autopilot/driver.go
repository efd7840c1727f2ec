// Package autopilot holds every difference between the firmwares, behind one Driver.
package autopilot

import (
	"context"
	"fmt"

	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// Port is an exchange's port that also hears which mode changes are ours. Any other means that someone took the aircraft.
type Port interface {
	exchange.Port
	// Expect announces modes, in the order in which they will come. It returns a way to take that back.
	Expect(modes ...uint32) (withdraw func())
}

// Reader interprets what a vehicle reports. Every vehicle has one.
type Reader interface {
	Mode(custom uint32) state.Mode
	// Successor is the mode that the firmware goes into by itself when this one has finished.
	Successor(custom uint32) (uint32, bool)
	Encoding() exchange.Encoding
	// Watched lists the parameters that Settings reads. Each entry holds one setting's names across releases.
	Watched() [][]string
	Settings(parameters map[string]float64) state.Settings
	// Streams lists the firmware's own messages that are needed beside the common ones.
	Streams() []uint32
	// Landed guesses the landed state from a heartbeat, for firmware that is not sending it.
	Landed(mav.Heartbeat) (state.Landed, bool)
}

// Driver commands a multicopter. Each method returns once the vehicle has begun, not once it has finished.
type Driver interface {
	Reader
	// Arm arms in a mode that neither refuses arming nor launches.
	Arm(context.Context, Port) error
	// Park selects that mode.
	Park(context.Context, Port) error
	Takeoff(context.Context, Port, Leg) error
	// Goto may fail after the vehicle has set off, in which case started is true.
	Goto(context.Context, Port, Leg) (started bool, err error)
	// GotoCarriesSpeed is false when the first goto after any other motion sets off at the cruise speed, until its own arrives.
	GotoCarriesSpeed() bool
	SetSpeed(context.Context, Port, geo.Speed) error
	Hold(context.Context, Port) error
	Land(context.Context, Port) error
	Return(context.Context, Port) error
	// Compile turns as much of a course as fits into this firmware's items, of which FirstItem is the first that is flown.
	Compile(Course) Plan
	FirstItem() int
	// StartMission flies the stored mission from its first item.
	StartMission(context.Context, Port, Plan) error
}

// Leg is a target with both of its heights, since ArduCopter wants one and PX4 the other.
type Leg struct {
	state.Point
	AMSL    geo.AMSL
	Heading geo.Degrees
	Speed   geo.Speed
}

// Place is the leg's end above sea level.
func (l Leg) Place() state.Place { return state.Place{At: l.LatLon, AMSL: l.AMSL} }

// IsVehicle reports whether a heartbeat is an autopilot's. Gimbals, cameras, companion computers and
// ground stations send them too, often under the vehicle's system id and sometimes with a wrong autopilot field.
func IsVehicle(hb mav.Heartbeat) bool {
	_, airframe := airframes[hb.Type]
	flightStack := hb.Autopilot == mav.MAV_AUTOPILOT_ARDUPILOTMEGA || hb.Autopilot == mav.MAV_AUTOPILOT_PX4
	return hb.Autopilot != mav.MAV_AUTOPILOT_INVALID && (airframe || hb.Type == mav.MAV_TYPE_GENERIC && flightStack)
}

// Choose picks the reader for a heartbeat. It is a Driver only when the identity says Supported.
func Choose(hb mav.Heartbeat) (Reader, state.Identity) {
	frame, ok := airframes[hb.Type]
	if !ok {
		frame = airframe{name: "vehicle of unstated type"}
	}
	id := state.Identity{Airframe: frame.name}
	switch hb.Autopilot {
	case mav.MAV_AUTOPILOT_ARDUPILOTMEGA:
		id.Firmware, id.Supported = "ardupilot", frame.multicopter
		if frame.multicopter {
			return arduCopter{}, id
		}
		return onlooker{modes: arduPilotModes(hb.Type), streams: arduCopter{}.Streams()}, id
	case mav.MAV_AUTOPILOT_PX4:
		id.Firmware, id.Supported = "px4", frame.multicopter
		if frame.multicopter {
			return px4{}, id
		}
		return onlooker{modes: px4Modes, encoding: exchange.Bytewise, streams: px4{}.Streams()}, id
	}
	id.Firmware = fmt.Sprintf("autopilot type %d", hb.Autopilot)
	return onlooker{}, id
}

// Version words AUTOPILOT_VERSION's flight_sw_version.
func Version(v uint32) string {
	suffix := [...]string{"-dev", "-alpha", "-beta", "-rc"}[uint8(v)>>6]
	if uint8(v) == mav.FIRMWARE_VERSION_TYPE_OFFICIAL {
		suffix = ""
	}
	return fmt.Sprintf("%d.%d.%d%s", v>>24, uint8(v>>16), uint8(v>>8), suffix)
}
