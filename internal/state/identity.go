package state

import (
	"time"

	"mavgate/internal/geo"
)

// Link is the state of the way to the vehicle.
type Link struct {
	Endpoint  string
	Simulated bool
	// Replay is set for a recording, which cannot be commanded.
	Replay bool
	// Opened is when the daemon began to listen; Found is when the autopilot was last found, or found again.
	Opened, Found time.Time
	LastHeard     time.Time
	LossPercent   float64
	FramesIn      uint64
	// Problem and Remedy say why no vehicle is heard. They are empty while one is.
	Problem, Remedy string
	// Others are the system ids of further autopilots on this link, when the operator chose none.
	Others []int
}

// Identity is what the autopilot's heartbeat and version say it is.
type Identity struct {
	System, Component uint8
	// Firmware is "ardupilot", "px4", or a description of another.
	Firmware string
	Version  string
	Airframe string
	// Supported is false for a vehicle that mavgate reads and does not command.
	Supported bool
}

// Known reports whether an autopilot has been heard at all.
func (i Identity) Known() bool { return i.Firmware != "" }

// Setting is a value taken from the autopilot's parameters.
type Setting[T any] struct {
	Value T
	// Parameter is the name that it was read from; empty while it is unread.
	Parameter string
}

// Known reports whether the setting has been read.
func (s Setting[T]) Known() bool { return s.Parameter != "" }

// Settings are the autopilot's own settings that bear on a safe flight, in the same units for every firmware.
type Settings struct {
	ReturnHeight Setting[geo.AboveHome]
	// ReturnHovers is set when a return ends in the air above home.
	ReturnHovers Setting[bool]
	// Rally is set when ArduCopter holds rally points, to which it may return in place of home.
	Rally Setting[bool]
	// ReturnStrays is set when PX4 may return by way of its stored mission, which the gate may never have seen.
	ReturnStrays Setting[bool]
	Cruise       Setting[geo.Speed]
	// IdleDisarm is how long the motors idle on the ground before the autopilot stops them; 0 is for ever.
	IdleDisarm Setting[time.Duration]
	// TakeoffStartsMission is set when the autopilot flies its stored mission after every take-off, or may, since it has not said.
	TakeoffStartsMission Setting[bool]
	LinkFailsafe         Setting[bool]
	// LinkFailsafeSystem is the one system id whose heartbeat feeds that failsafe. PX4 takes any.
	LinkFailsafeSystem Setting[int]
	BatteryFailsafe    Setting[bool]
}

// Parameter is one of the autopilot's parameters.
type Parameter struct {
	Name  string
	Value float64
	// Type is "int8", "int16", "int32", "float" and so on.
	Type string
}
