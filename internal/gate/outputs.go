package gate

import (
	"context"
	"fmt"
	"math"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// outputInUse is the rule id for an output that the firmware drives, or that is not set up.
const outputInUse = "output.unavailable"

// Output is what the gate learns of an output, and reports in Outcome.Value.
type Output struct {
	// Name is as in the parameters, such as SERVO9 or PWM_MAIN5.
	Name string
	// Pulse is what the vehicle reports in microseconds, or 0 for an output that it does not report.
	Pulse int

	// channel counts from 1 in SERVO_OUTPUT_RAW, and is 0 for an output that is not there.
	channel     int
	least, most float64
	reversed    bool
}

func (o Output) pulseAt(value float64) int {
	if o.reversed {
		value = -value
	}
	return int(math.Round(o.least + (o.most-o.least)*(value+1)/2))
}

var (
	_ = prepares((*job).learnServo)
	_ = prepares((*job).learnActuator)
	_ = prepares((*job).learnRelay)
	_ = sends((*session).setServo)
	_ = sends((*session).setActuator)
	_ = sends((*session).setRelay)
)

// readPulses reads an output's range. PX4's simulated outputs have none to read.
func (j *job) readPulses(ctx context.Context, o *Output, format string, n int) error {
	least, has, err := j.readSetting(ctx, format, "MIN", n)
	if o.least, o.most = 1000, 2000; !has {
		return err
	}
	most, has, err := j.readSetting(ctx, format, "MAX", n)
	if has {
		o.least, o.most = least, most
	}
	return err
}

// copterOutput allows the functions for which ArduCopter takes DO_SET_SERVO as it is, and reports whether it is a payload's.
func (j *job) copterOutput(ctx context.Context, channel int) (o Output, payload bool, err error) {
	const none, passThrough, sprayerPump, sprayerSpinner, gripper, firstRC, lastRC = 0, 1, 22, 23, 28, 51, 66
	o = Output{Name: fmt.Sprintf("SERVO%d", channel), channel: channel}
	function, has, err := j.readSetting(ctx, "%s_FUNCTION", o.Name)
	payload = function == sprayerPump || function == sprayerSpinner
	switch {
	case err != nil:
		return o, false, err
	case !has:
		return o, false, fault.New(outputInUse, "choose another", "this vehicle has no output %d", channel)
	case !payload && function != none && function != passThrough && function != gripper && (function < firstRC || function > lastRC):
		return o, false, fault.New(outputInUse, "choose an output whose function is 0", "the firmware drives output %d itself: %s_FUNCTION is %g", channel, o.Name, function)
	}
	return o, payload, j.readPulses(ctx, &o, "SERVO%[2]d_%[1]s", channel)
}

func (j *job) learnServo(ctx context.Context, a action.SetServo) error {
	if err := safety.OutputInRange(a); err != nil {
		return err
	}
	o, payload, err := j.copterOutput(ctx, a.Channel)
	if pulse := float64(a.Pulse); err == nil && (pulse < o.least || pulse > o.most) {
		// ArduCopter would send it all the same, and a servo that is driven against its stop burns out.
		return fault.New("output.range", "give a value in that range", "the pulse is %d, outside the %g to %g of %s_MIN and %[4]s_MAX", a.Pulse, o.least, o.most, o.Name)
	}
	a.Payload = payload
	j.Action, j.outcome.Value = a, o
	return err
}

func (j *job) learnActuator(ctx context.Context, a action.SetActuator) (err error) {
	if err := safety.OutputInRange(a); err != nil {
		return err
	}
	if a.Payload = j.forPX4(); a.Payload {
		j.outcome.Value, err = j.px4Output(ctx, a.Index)
	} else {
		j.outcome.Value, a.Payload, err = j.copterOutput(ctx, a.Index)
	}
	j.Action = a
	return err
}

// px4Output finds the output that has been given to an actuator set. PX4 accepts the command when there is none.
func (j *job) px4Output(ctx context.Context, index int) (Output, error) {
	const sets, firstSet, mostChannels = 6, 301, 16
	if index > sets {
		return Output{}, fault.New("output.range", "give a value in that range", "the index is %d, outside PX4's 1 to %d", index, sets)
	}
	for _, bank := range []string{"PWM_MAIN", "PWM_AUX", "UAVCAN_SV", "PCA9685"} {
		for n := 1; n <= mostChannels; n++ {
			function, has, err := j.readSetting(ctx, "%s_FUNC%d", bank, n)
			if err != nil {
				return Output{}, err
			}
			if !has {
				break
			}
			if int(function) != firstSet+index-1 {
				continue
			}
			o := Output{Name: fmt.Sprint(bank, n)}
			if bank != "PWM_MAIN" {
				return o, nil
			}
			reversed, _, err := j.readSetting(ctx, "PWM_MAIN_REV")
			if o.channel, o.reversed = n, int(reversed)>>(n-1)&1 == 1; err == nil {
				err = j.readPulses(ctx, &o, "PWM_MAIN_%s%d", n)
			}
			return o, err
		}
	}
	return Output{}, fault.New(outputInUse, fmt.Sprintf("the operator must set the function of the right output, such as PWM_AUX_FUNC1, to %d", firstSet+index-1),
		"no output is set up as actuator %d, so nothing would move", index)
}

func (x *session) setServo(ctx context.Context, a action.SetServo, _ *state.Snapshot) error {
	return x.drive(ctx, a.Pulse, exchange.Command{ID: mav.MAV_CMD_DO_SET_SERVO, Params: [7]float32{float32(a.Channel), float32(a.Pulse)}})
}

func (x *session) setActuator(ctx context.Context, a action.SetActuator, s *state.Snapshot) error {
	pulse := x.outcome.Value.(Output).pulseAt(a.Value)
	if !x.forPX4() {
		return x.setServo(ctx, action.SetServo{Channel: a.Index, Pulse: pulse}, s)
	}
	keep := float32(math.NaN())
	c := exchange.Command{ID: mav.MAV_CMD_DO_SET_ACTUATOR, Params: [7]float32{keep, keep, keep, keep, keep, keep}}
	c.Params[a.Index-1] = float32(a.Value)
	return x.drive(ctx, pulse, c)
}

// drive sends a command until the vehicle reports the pulse.
func (x *session) drive(ctx context.Context, pulse int, c exchange.Command) error {
	const perPort, rounding = 16, 1
	o := x.outcome.Value.(Output)
	if c.What = "the setting of " + o.Name; o.channel == 0 {
		return exchange.Run(ctx, x, c)
	}
	return exchange.RunUntilReported(ctx, x, c, mav.MsgServoOutputRaw, func(f mavlink.Frame) bool {
		m := mavlink.Decode[mav.ServoOutputRaw](f)
		o.Pulse = int([perPort]uint16{m.Servo1Raw, m.Servo2Raw, m.Servo3Raw, m.Servo4Raw, m.Servo5Raw, m.Servo6Raw, m.Servo7Raw, m.Servo8Raw,
			m.Servo9Raw, m.Servo10Raw, m.Servo11Raw, m.Servo12Raw, m.Servo13Raw, m.Servo14Raw, m.Servo15Raw, m.Servo16Raw}[(o.channel-1)%perPort])
		shows := int(m.Port) == (o.channel-1)/perPort && o.Pulse >= pulse-rounding && o.Pulse <= pulse+rounding
		if shows {
			x.outcome.Value = o
		}
		return shows
	})
}

// A relay may be given to the parachute, the ignition or the camera, and is then the firmware's.
func (j *job) learnRelay(ctx context.Context, a action.SetRelay) error {
	const plainRelay = 1
	if err := safety.OutputInRange(a); err != nil {
		return err
	}
	function, has, err := j.readSetting(ctx, "RELAY%d_FUNCTION", a.Relay)
	switch {
	case err != nil || function == plainRelay:
		return err
	case !has:
		return fault.New(outputInUse, "choose another; relays need ArduCopter 4.5 or later", "this vehicle has no RELAY%d_FUNCTION", a.Relay)
	}
	return fault.New(outputInUse, "choose a relay whose function is 1", "relay %d is not set up as a plain relay: RELAY%[1]d_FUNCTION is %g", a.Relay, function)
}

func (x *session) setRelay(ctx context.Context, a action.SetRelay, _ *state.Snapshot) error {
	c, bit := exchange.Command{ID: mav.MAV_CMD_DO_SET_RELAY, What: "the switching of the relay", Params: [7]float32{float32(a.Relay - 1)}}, uint16(1)<<(a.Relay-1)
	if a.On {
		c.Params[1] = 1
	}
	return exchange.RunUntilReported(ctx, x, c, mav.MsgRelayStatus, func(f mavlink.Frame) bool {
		m := mavlink.Decode[mav.RelayStatus](f)
		return m.Present&bit != 0 && m.On&bit != 0 == a.On
	})
}
