package service

import (
	"fmt"
	"math"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

const channels, relays, actuatorSets = 16, 6, 6

// Outputs are the spare servo outputs and the relays. A reboot resets them.
type Outputs struct {
	px4            bool
	function       [channels]onboard.Param
	relayFunction  [relays]onboard.Param
	relayPin       onboard.Param // of the first; the firmware hides those of relays that are not in use
	board          *onboard.Board
	pulses         [channels]uint16
	sets           [actuatorSets]float64
	relaysSwitched uint16
}

// NewOutputs adds the outputs' parameters, with four motors on the first four.
func NewOutputs(h *onboard.Hardware, px4 bool) *Outputs {
	const motors, firstCopterMotor, firstPX4Motor = 4, 33, 101
	o := &Outputs{px4: px4}
	for i := range channels {
		motor := float64(min(max(motors-i, 0), 1))
		if px4 {
			o.function[i] = h.Params.Add(fmt.Sprintf("PWM_MAIN_FUNC%d", i+1), mav.MAV_PARAM_TYPE_INT32, motor*float64(firstPX4Motor+i))
			continue
		}
		o.function[i] = h.Params.Add(fmt.Sprintf("SERVO%d_FUNCTION", i+1), mav.MAV_PARAM_TYPE_INT16, motor*float64(firstCopterMotor+i))
		h.Params.Add(fmt.Sprintf("SERVO%d_MIN", i+1), mav.MAV_PARAM_TYPE_INT16, 1100)
		h.Params.Add(fmt.Sprintf("SERVO%d_MAX", i+1), mav.MAV_PARAM_TYPE_INT16, 1900)
	}
	if px4 {
		h.Params.Add("PWM_MAIN_REV", mav.MAV_PARAM_TYPE_INT32, 0)
		return o
	}
	for i := range relays {
		o.relayFunction[i] = h.Params.Add(fmt.Sprintf("RELAY%d_FUNCTION", i+1), mav.MAV_PARAM_TYPE_INT8, float64(max(1-i, 0)))
	}
	o.relayPin = h.Params.Add("RELAY1_PIN", mav.MAV_PARAM_TYPE_INT16, 13)
	return o
}

// Pulse is what a command has put on an output, counted from 1, in microseconds, or 0.
func (o *Outputs) Pulse(channel int) uint16 {
	const firstSet, disarmed = 301, 900
	if !o.px4 {
		return o.pulses[channel-1]
	}
	set := int(o.board.Param(o.function[channel-1])) - firstSet
	switch {
	case set < 0 || set >= actuatorSets:
		return 0
	case !o.board.Armed || math.IsNaN(o.sets[set]):
		return disarmed
	}
	return uint16(math.Round(1500 + 500*min(max(o.sets[set], -1), 1)))
}

// Relay reports whether a relay, counted from 1, is on.
func (o *Outputs) Relay(n int) bool { return o.relaysSwitched>>(n-1)&1 == 1 }

// Step implements onboard.Device.
func (o *Outputs) Step(b *onboard.Board) {
	if b == o.board {
		return
	}
	o.board, o.pulses, o.relaysSwitched = b, [channels]uint16{}, 0
	for i := range o.sets {
		o.sets[i] = math.NaN()
	}
	amend(b, mav.MsgServoOutputRaw, o.addPulses)
}

// amend lets a device change a message of the firmware's until the next boot.
func amend[M mav.Message](b *onboard.Board, id int, change func(M)) {
	if s := b.Streams.Find(id); s != nil {
		build := s.Build
		s.Build = func() mav.Message {
			m := build()
			if own, ok := m.(M); ok {
				change(own)
			}
			return m
		}
	}
}

func (o *Outputs) addPulses(m *mav.ServoOutputRaw) {
	for i, raw := range []*uint16{&m.Servo1Raw, &m.Servo2Raw, &m.Servo3Raw, &m.Servo4Raw, &m.Servo5Raw, &m.Servo6Raw, &m.Servo7Raw, &m.Servo8Raw,
		&m.Servo9Raw, &m.Servo10Raw, &m.Servo11Raw, &m.Servo12Raw, &m.Servo13Raw, &m.Servo14Raw, &m.Servo15Raw, &m.Servo16Raw} {
		if pulse := o.Pulse(i + 1); pulse != 0 {
			*raw = pulse
		}
	}
}

// Receive implements onboard.Device.
func (o *Outputs) Receive(b *onboard.Board, f mavlink.Frame) bool {
	c, ok := command(b, f)
	if !ok {
		return false
	}
	o.Step(b)
	switch {
	case o.px4 && c.ID == mav.MAV_CMD_DO_SET_ACTUATOR:
		for i, v := range []float64{c.P1, c.P2, c.P3, c.P4, float64(c.At.Lat), float64(c.At.Lon)} {
			if c.Z == 0 && !math.IsNaN(v) {
				o.sets[i] = v
			}
		}
		answer(b, c, true) // whether or not an output is set up
	case !o.px4 && c.ID == mav.MAV_CMD_DO_SET_SERVO:
		answer(b, c, o.setServo(onboard.Whole(c.P1), onboard.Whole(c.P2)))
	case !o.px4 && c.ID == mav.MAV_CMD_DO_SET_RELAY:
		answer(b, c, o.setRelay(onboard.Whole(c.P1), c.P2))
	case requests(c, mav.MsgServoOutputRaw) && b.Streams.Find(mav.MsgServoOutputRaw) == nil:
		m := &mav.ServoOutputRaw{TimeUsec: uint32(b.Now.Microseconds())}
		o.addPulses(m)
		answer(b, c, true)
		b.Send(m)
	case !o.px4 && requests(c, mav.MsgRelayStatus):
		answer(b, c, true)
		b.Send(o.relayStatus())
	default:
		return false
	}
	return true
}

func (o *Outputs) setServo(channel, pulse int) bool {
	if channel < 1 || channel > channels {
		return false
	}
	switch f := o.board.Param(o.function[channel-1]); {
	case f == 0, f == 1, f == 22, f == 23, f == 28, f >= 51 && f <= 66:
		o.pulses[channel-1] = uint16(pulse)
		return true
	}
	say(o.board, mav.MAV_SEVERITY_INFO, "ServoRelayEvent: Channel %d is already in use", channel)
	return false
}

func (o *Outputs) setRelay(i int, to float64) bool {
	if i != 0 || o.board.Param(o.relayFunction[i]) != 1 || o.board.Param(o.relayPin) == -1 {
		return false
	}
	if on := o.Relay(i + 1); on && to != 1 || !on && to != 0 { // any third value toggles
		o.relaysSwitched ^= 1 << i
	}
	return true
}

func (o *Outputs) relayStatus() *mav.RelayStatus {
	m := &mav.RelayStatus{TimeBootMs: o.board.Millis()}
	for i, p := range o.relayFunction {
		if o.board.Param(p) != 0 {
			m.Present |= 1 << i
		}
	}
	m.On = o.relaysSwitched & m.Present
	return m
}
