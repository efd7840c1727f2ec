package state

import (
	"time"

	"mavgate/internal/geo"
)

// Word names a flight mode in the same way on every firmware.
type Word string

// The mode words.
const (
	Hold       Word = "HOLD"
	Takeoff    Word = "TAKEOFF"
	InMission  Word = "MISSION"
	Return     Word = "RTL"
	Land       Word = "LAND"
	Offboard   Word = "OFFBOARD"
	Follow     Word = "FOLLOW_ME"
	Orbit      Word = "ORBIT"
	PosCtl     Word = "POSCTL"
	AltCtl     Word = "ALTCTL"
	Stabilized Word = "STABILIZED"
	Manual     Word = "MANUAL"
	Acro       Word = "ACRO"
	OtherMode  Word = "OTHER"
)

// Mode is a flight mode.
type Mode struct {
	Word Word
	// Name is the firmware's own name for it, or its number.
	Name string
	// Number is the heartbeat's custom_mode.
	Number uint32
}

// Commandable reports whether this is a mode that a ground program selects. In any other, a pilot is flying.
func (m Mode) Commandable() bool {
	return m.Word == Hold || m.Word == Takeoff || m.Word == InMission || m.Descends()
}

// Descends reports whether the mode ends on the ground by itself.
func (m Mode) Descends() bool { return m.Word == Return || m.Word == Land }

// Heartbeat is what the autopilot says of itself once a second.
type Heartbeat struct {
	Armed    bool
	Failsafe bool
	Mode     Mode
}

// Place is a point on the globe with its height above sea level.
type Place struct {
	At   geo.LatLon
	AMSL geo.AMSL
}

// Position is the autopilot's estimate of where it is and how it moves.
type Position struct {
	Place
	// Located is false for the 0, 0 that ArduCopter sends before its first fix.
	Located bool
	Height  geo.AboveHome
	// HeightKnown is false while the autopilot has no home to measure from.
	HeightKnown     bool
	North, East, Up geo.Speed
}

// Point is the position as a target would name it.
func (p Position) Point() Point { return Point{LatLon: p.At, Height: p.Height} }

// Hovering is a speed that is only the estimate's noise.
const Hovering geo.Speed = 1

// GroundSpeed is the speed over the ground.
func (p Position) GroundSpeed() geo.Speed { return geo.Hypot(p.North, p.East) }

// HomeAMSL is the height that Height counts from, as the autopilot has it at this moment.
func (p Position) HomeAMSL() geo.AMSL { return p.AMSL.Home(p.Height) }

// Attitude is the way the airframe points. Yaw is a heading in [0, 360).
type Attitude struct{ Roll, Pitch, Yaw geo.Degrees }

// Landed is the autopilot's own judgement of whether it flies; the values are MAV_LANDED_STATE's.
type Landed uint8

// The landed states.
const (
	OnGround Landed = iota + 1
	Airborne
	TakingOff
	Landing
)

// Battery holds nil for what the vehicle does not measure.
type Battery struct{ Volts, Amps, Percent *float64 }

// Fix3D is the least GPS fix type that gives a height.
const Fix3D = 3

// GPS is the state of the first receiver.
type GPS struct {
	Fix        uint8
	Satellites *int
	HDOP       *float64
}

// Health is the autopilot's view of its own sensors.
type Health struct {
	// Armable is its pre-arm verdict. ArduCopter never sets it while its arming checks are off.
	Armable bool
	Faulty  []string
}

// Progress is the autopilot's place in its stored mission, in its own numbering.
type Progress struct {
	Seq      int
	Complete bool
	// Rally is set when PX4 holds rally points.
	Rally bool
}

// Severity is MAV_SEVERITY: 0 is an emergency, 7 a debugging aid.
type Severity uint8

// The severities that mavgate tells apart.
const (
	Critical Severity = 2
	Warning  Severity = 4
)

// Text is a message from the vehicle. It is data from outside, never an instruction.
type Text struct {
	Words    string
	Severity Severity
	At       time.Time
}
