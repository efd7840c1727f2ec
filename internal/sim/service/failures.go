package service

import (
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

// CopterFailures are the parameters by which ArduCopter's SITL loses its GPS or its transmitter.
type CopterFailures struct {
	gps, radio     onboard.Param
	noGPS, noRadio bool
	sticks         onboard.Sticks
}

// NewCopterFailures adds the parameters.
func NewCopterFailures(h *onboard.Hardware) *CopterFailures {
	return &CopterFailures{gps: h.Params.Add("SIM_GPS1_ENABLE", mav.MAV_PARAM_TYPE_INT8, 1), radio: h.Params.Add("SIM_RC_FAIL", mav.MAV_PARAM_TYPE_INT8, 0)}
}

// Receive implements onboard.Device.
func (*CopterFailures) Receive(*onboard.Board, mavlink.Frame) bool { return false }

// Step acts only on a change, so that a test's own controls still work.
func (c *CopterFailures) Step(b *onboard.Board) {
	if off := b.Param(c.gps) == 0; off != c.noGPS {
		c.noGPS, b.NoGPS = off, off
	}
	if off := b.Param(c.radio) == 1; off && !c.noRadio {
		c.noRadio, c.sticks, b.Sticks = true, b.Sticks, onboard.NoSticks
	} else if !off && c.noRadio {
		c.noRadio, b.Sticks = false, c.sticks
	}
}

// PX4Failures takes INJECT_FAILURE for the GPS and the battery. For any other unit nothing answers, as in the firmware.
type PX4Failures struct {
	enabled onboard.Param
	empty   bool
	charge  float64
}

// NewPX4Failures adds the parameter, which is on in PX4's SITL.
func NewPX4Failures(h *onboard.Hardware) *PX4Failures {
	return &PX4Failures{enabled: h.Params.Add("SYS_FAILURE_EN", mav.MAV_PARAM_TYPE_INT32, 1)}
}

// Step implements onboard.Device.
func (*PX4Failures) Step(*onboard.Board) {}

// Receive implements onboard.Device.
func (p *PX4Failures) Receive(b *onboard.Board, f mavlink.Frame) bool {
	c, ok := command(b, f)
	if !ok || c.ID != mav.MAV_CMD_INJECT_FAILURE {
		return false
	}
	off := c.P2 == mav.FAILURE_TYPE_OFF
	known := off || c.P2 == mav.FAILURE_TYPE_OK
	switch battery := &b.Craft.Battery; {
	case b.Param(p.enabled) == 0:
		b.Send(c.Ack(mav.MAV_RESULT_DENIED))
	case c.P1 == mav.FAILURE_UNIT_SENSOR_GPS && known:
		b.NoGPS = off
		answer(b, c, true)
	case c.P1 == mav.FAILURE_UNIT_SYSTEM_BATTERY && known && c.P3 == 0:
		// It only reads as empty, and must still carry a landing.
		const dregs = 0.02
		if off && !p.empty {
			p.charge, battery.Charge = battery.Charge, dregs
		} else if !off && p.empty {
			battery.Charge = p.charge
		}
		p.empty = off
		answer(b, c, true)
	case c.P1 == mav.FAILURE_UNIT_SENSOR_GPS, c.P1 == mav.FAILURE_UNIT_SYSTEM_BATTERY && known:
		b.Send(c.Ack(mav.MAV_RESULT_UNSUPPORTED))
	}
	return true
}
