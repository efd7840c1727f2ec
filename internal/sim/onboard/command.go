package onboard

import (
	"math"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

// ForceMagic in the second parameter of COMPONENT_ARM_DISARM forces it.
const ForceMagic = 21196

// Result is a MAV_RESULT.
type Result = uint8

// Command is a COMMAND_LONG or a COMMAND_INT.
type Command struct {
	ID             uint16
	From, To       mavlink.Address
	Int            bool  // it came as COMMAND_INT
	Frame          uint8 // only of a COMMAND_INT
	P1, P2, P3, P4 float64
	At             geo.LatLon // parameters 5 and 6; NaN for INT32_MAX
	Z              float64
}

// DecodeCommand reads a frame that holds either kind of command.
func DecodeCommand(f mavlink.Frame) Command {
	if f.MsgID == mav.MsgCommandLong {
		m := mavlink.Decode[mav.CommandLong](f)
		return Command{
			ID: m.Command, From: f.Source, To: mavlink.Address{System: m.TargetSystem, Component: m.TargetComponent},
			P1: float64(m.Param1), P2: float64(m.Param2), P3: float64(m.Param3), P4: float64(m.Param4),
			At: geo.LatLon{Lat: geo.Degrees(m.Param5), Lon: geo.Degrees(m.Param6)}, Z: float64(m.Param7),
		}
	}
	m := mavlink.Decode[mav.CommandInt](f)
	c := Command{
		ID: m.Command, From: f.Source, To: mavlink.Address{System: m.TargetSystem, Component: m.TargetComponent},
		Int: true, Frame: m.Frame,
		P1: float64(m.Param1), P2: float64(m.Param2), P3: float64(m.Param3), P4: float64(m.Param4),
		At: Place(m.X, m.Y), Z: float64(m.Z),
	}
	if m.X == math.MaxInt32 && m.Y == math.MaxInt32 {
		c.At = geo.LatLon{Lat: geo.Degrees(math.NaN()), Lon: geo.Degrees(math.NaN())}
	}
	return c
}

// Ack is the answer to c.
func (c Command) Ack(r Result) *mav.CommandAck {
	return &mav.CommandAck{Command: c.ID, Result: r, TargetSystem: c.From.System, TargetComponent: c.From.Component}
}

// Whole reads a parameter that should hold a small whole number. Anything out of range becomes -1, so
// that no result depends on how the processor converts NaN.
func Whole(p float64) int {
	if !(p >= 0 && p < 1<<24) {
		return -1
	}
	return int(p)
}

// ForSystem reports whether a target system is this one, or everyone.
func (b *Board) ForSystem(system uint8) bool { return system == 0 || system == b.Address.System }
