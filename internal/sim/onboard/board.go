package onboard

import (
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
)

const (
	deadReckoning = 5 * time.Second // how long the estimate outlasts the GPS
	reacquiring   = 2 * time.Second // how long it needs the GPS back
	slowPeriod    = 100 * time.Millisecond
)

// Startup is when, after power-on, each stage is reached.
type Startup struct {
	Link     time.Duration // the first heartbeat
	Ready    time.Duration // the sensors are calibrated
	Fix      time.Duration // the GPS has a fix
	Home     time.Duration // the estimator has an origin, and home is set
	Position time.Duration // the position is good enough to fly by
}

// Board is the running state that both firmwares keep. A reboot starts a new one.
type Board struct {
	*Hardware
	Bay
	Address mavlink.Address
	Startup Startup
	Now     time.Duration // since power-on
	Ctl     *airframe.Controller
	Streams Streams

	// Field is where the firmware takes the ground's origin to be. Indoors that is whatever it was told.
	Field    Field
	Room     Room
	Joystick Joystick

	Armed    bool
	ArmedAt  time.Duration
	Landed   bool // as the land detector sees it
	LandedAt time.Duration

	HasHome     bool
	Home        airframe.Vec
	LocalOrigin airframe.Vec // of the local NED frame; it does not move with home
	HasPosition bool
	LastKnown   airframe.Vec // the estimate when HasPosition was last true

	RebootWanted bool

	pressedFor time.Duration
	fixAt      time.Duration // the latest time with a fix
	noFixAt    time.Duration // the latest time without one
}

// NewBoard powers the hardware on.
func NewBoard(h *Hardware, system uint8, s Startup) *Board {
	h.Craft.Bias = airframe.Vec{}
	return &Board{
		Hardware: h, Field: h.Field, Startup: s, Landed: true, Ctl: airframe.NewController(h.Craft),
		Address: mavlink.Address{System: system, Component: mav.MAV_COMP_ID_AUTOPILOT1},
	}
}

// Param is the value that the firmware works with.
func (b *Board) Param(p Param) float64 { return b.Params.working[p] }

// Option reports whether a bit of an integer parameter is set.
func (b *Board) Option(p Param, bit int) bool { return int64(b.Param(p))&(1<<bit) != 0 }

// Seconds converts a time from a parameter or a message, which may hold anything.
func Seconds(s float64) time.Duration {
	const longest = 1e8
	return time.Duration(airframe.Clamp(s, 0, longest) * float64(time.Second))
}

// Since is the time that has passed since t.
func (b *Board) Since(t time.Duration) time.Duration { return b.Now - t }

// Pos is the estimated position.
func (b *Board) Pos() airframe.Vec { return b.Craft.Est.Pos }

// Height is the estimated height above home.
func (b *Board) Height() float64 { return b.Craft.Est.Pos.U - b.Home.U }

// HasFix reports whether the GPS has a 3D fix.
func (b *Board) HasFix() bool { return !b.NoGPS && !b.Indoor && b.Now >= b.Startup.Fix }

// HadFix reports whether the GPS has had a fix since power-on, or an origin stands in for one.
func (b *Board) HadFix() bool { return b.fixAt > 0 || b.Indoor && b.HasHome }

// Tick begins a step. It reports whether the checks that run at 10 Hz are due.
func (b *Board) Tick() (slow bool) {
	b.Now += airframe.Step
	switch {
	case b.Indoor:
		b.HasPosition = b.Room.hasOrigin && b.hasLocal()
	case b.HasFix():
		b.fixAt = b.Now
		b.HasPosition = b.HasPosition || b.Now >= b.Startup.Position && b.Since(b.noFixAt) >= reacquiring
	default:
		b.noFixAt = b.Now
		b.HasPosition = b.HasPosition && b.Since(b.fixAt) < deadReckoning
	}
	if b.HasPosition || b.HasFix() {
		b.LastKnown = b.Pos()
	}
	return b.Now%slowPeriod == 0
}

// FindOrigin sets the local origin and the first home once the estimator is ready, and reports that it did.
func (b *Board) FindOrigin() bool {
	if b.Indoor && !b.HasHome && b.HasPosition {
		b.HasHome, b.Home = true, b.Pos()
		return true
	}
	if b.HasHome || !b.HasFix() || b.Now < b.Startup.Home {
		return false
	}
	b.HasHome, b.Home, b.LocalOrigin = true, b.Pos(), b.Pos()
	return true
}

// Lift ends the landed state if the craft can rise, and reports whether it is now flying.
func (b *Board) Lift() bool {
	if b.Landed && b.Armed && b.Craft.CanLift() {
		b.Landed, b.pressedFor = false, 0
	}
	return !b.Landed
}

// Fly ends a step: the craft moves, and the land detector runs. It reports a touchdown once the craft has
// been pressed to the ground for the given time.
func (b *Board) Fly(settle time.Duration) (touchdown bool) {
	if b.Landed || !b.Ctl.Pressing() {
		b.pressedFor = 0
	} else if b.pressedFor += airframe.Step; b.pressedFor >= settle {
		b.Landed, b.LandedAt, touchdown = true, b.Now, true
	}
	b.Craft.Advance(b.Ctl.Demand(b.Armed))
	return touchdown
}

// Condition debounces a check.
type Condition struct {
	since time.Duration
	holds bool
}

// Held records whether the condition holds now, and reports whether it has for at least d.
func (c *Condition) Held(holds bool, now, d time.Duration) bool {
	if holds && !c.holds {
		c.since = now
	}
	c.holds = holds
	return holds && now-c.since >= d
}
