package sim

import (
	"slices"
	"sync"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/airframe"
	"mavgate/internal/sim/onboard"
)

// Controls are what the world does to the vehicle from outside MAVLink: the pilot, the ground crew and bad
// luck. Core and Sim both have them. On a Sim they are safe from any goroutine.
type Controls struct {
	core *Core
	mu   sync.Mutex // a Sim holds it for every use of the core
}

func (c *Controls) with(f func(h *onboard.Hardware)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f(c.core.hardware)
}

// Truth is the true state.
func (c *Controls) Truth() Truth {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.core.truth()
}

// Reboot restarts the firmware. Parameters and lists stay; in the air, the vehicle falls.
func (c *Controls) Reboot() { c.with(func(*onboard.Hardware) { c.core.boot() }) }

// PilotMode moves the pilot's mode switch, on a live transmitter with centred sticks. The name is the
// firmware's own, as in Truth.
func (c *Controls) PilotMode(name string) (err error) {
	c.with(func(*onboard.Hardware) { err = c.core.firmware.PilotMode(name) })
	return err
}

// PilotDisarm stops the motors from the transmitter, in the air too.
func (c *Controls) PilotDisarm() { c.with(func(*onboard.Hardware) { c.core.firmware.PilotDisarm() }) }

// SetTransmitter changes the state of the pilot's radio.
func (c *Controls) SetTransmitter(t Transmitter) {
	c.with(func(h *onboard.Hardware) { h.Sticks = t.sticks(c.core.profile) })
}

// SetParam writes a parameter, and tells nobody.
func (c *Controls) SetParam(name string, v float64) (err error) {
	c.with(func(h *onboard.Hardware) { err = h.Params.Set(name, v) })
	return err
}

// Param is the value really stored, and whether there is such a parameter.
func (c *Controls) Param(name string) (v float64, ok bool) {
	c.with(func(h *onboard.Hardware) {
		var p onboard.Param
		if p, ok = h.Params.Find(name); ok {
			v = h.Params.Stored(p)
		}
	})
	return v, ok
}

// SetBattery sets the charge, which is kept between 0 and 100.
func (c *Controls) SetBattery(percent float64) {
	c.with(func(h *onboard.Hardware) { h.Craft.Battery.Charge = airframe.Clamp(percent/100, 0, 1) })
}

// The range of a battery's hover time.
const (
	MinEndurance = time.Minute
	MaxEndurance = 24 * time.Hour
)

// Battery gives the parameter, and its value, that fits a battery which hovers for so long.
func (f Firmware) Battery(endurance time.Duration) (param string, capacity float64) {
	if f == PX4 {
		return "BAT1_CAPACITY", airframe.CapacityFor(endurance)
	}
	return "BATT_CAPACITY", airframe.CapacityFor(endurance)
}

// Endurance is how long the vehicle hovers on a full battery.
func (c *Controls) Endurance() time.Duration {
	for _, f := range []Firmware{ArduPilot, PX4} {
		name, _ := f.Battery(0)
		if capacity, _ := c.Param(name); capacity > 0 {
			return min(max(airframe.Hover(capacity), MinEndurance), MaxEndurance)
		}
	}
	return airframe.Hover(airframe.DefaultCapacity)
}

// SetGPS takes the fix away or gives it back. The position estimate outlasts it by 5 s.
func (c *Controls) SetGPS(ok bool) { c.with(func(h *onboard.Hardware) { h.NoGPS = !ok }) }

// FailPrearm makes a pre-arm check fail with a text, which gets the firmware's prefix. "" clears it.
func (c *Controls) FailPrearm(text string) {
	c.with(func(h *onboard.Hardware) { h.PrearmFault = text })
}

// RefuseCommand makes the vehicle answer a command with a result and not run it. ACCEPTED clears that.
func (c *Controls) RefuseCommand(cmd uint16, result uint8) {
	c.with(func(h *onboard.Hardware) {
		if h.Refused[cmd] = result; result == mav.MAV_RESULT_ACCEPTED {
			delete(h.Refused, cmd)
		}
	})
}

// StickToGround makes the vehicle accept a takeoff, never lift, and disarm by itself.
func (c *Controls) StickToGround(stuck bool) {
	c.with(func(h *onboard.Hardware) { h.Craft.Stuck = stuck })
}

// Carry moves a disarmed vehicle over the ground. Nobody picks up one that is armed or in the air.
func (c *Controls) Carry(east, north geo.Meters) {
	c.with(func(h *onboard.Hardware) {
		if by := (airframe.Vec{N: float64(north), E: float64(east)}); by.Finite() && !c.core.board.Armed && h.Craft.OnGround {
			h.Craft.Pos, h.Craft.Est.Pos = h.Craft.Pos.Add(by), h.Craft.Est.Pos.Add(by)
		}
	})
}

// Mission is the mission as stored. On ArduCopter item 0 is home.
func (c *Controls) Mission() (items []mav.MissionItemInt) {
	c.with(func(h *onboard.Hardware) { items = slices.Clone(h.Lists[mav.MAV_MISSION_TYPE_MISSION]) })
	return items
}
