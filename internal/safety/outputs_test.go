package safety

import (
	"testing"

	"mavgate/internal/action"
	"mavgate/internal/geo"
)

var _ = cases(
	verdict{"the first servo's shortest pulse", allowed, input(action.SetServo{Channel: 1, Pulse: 500})},
	verdict{"the last servo's longest pulse", allowed, input(action.SetServo{Channel: 32, Pulse: 2500})},
	verdict{"servo 0", "output.range", input(action.SetServo{Pulse: 1500})},
	verdict{"servo 33", "output.range", input(action.SetServo{Channel: 33, Pulse: 1500})},
	verdict{"too short a pulse", "output.range", input(action.SetServo{Channel: 9, Pulse: 499})},
	verdict{"too long a pulse", "output.range", input(action.SetServo{Channel: 9, Pulse: 2501})},
	verdict{"an actuator at its end", allowed, input(action.SetActuator{Index: 1, Value: -1})},
	verdict{"an actuator past its end", "output.range", input(action.SetActuator{Index: 1, Value: above(1.0)})},
	verdict{"an actuator at NaN", "output.range", input(action.SetActuator{Index: 1, Value: nan})},
	verdict{"actuator 0", "output.range", input(action.SetActuator{})},
	verdict{"an actuator on a parked PX4", "output.disarmed", input(action.SetActuator{Index: 1}, parked)},
	verdict{"an actuator on a parked ArduCopter", allowed, input(action.SetActuator{Index: 9}, parked, func(in *Input) { in.State.Identity.Firmware = "ardupilot" })},
	verdict{"the last relay", allowed, input(action.SetRelay{Relay: 16})},
	verdict{"relay 17", "output.range", input(action.SetRelay{Relay: 17})},
	verdict{"a calibration", allowed, input(action.Calibrate{Sensor: action.Level}, parked)},
	verdict{"a calibration while idling", "state.armed", input(action.Calibrate{Sensor: action.Level}, idling)},
)

func TestAnOutputThatMayBeAMotorIsCritical(t *testing.T) {
	for a, want := range map[action.Action]action.Tier{
		action.SetRelay{}: action.Fly, action.SetServo{}: action.Critical, action.SetServo{Payload: true}: action.Fly,
		action.SetActuator{}: action.Critical, action.SetActuator{Payload: true}: action.Fly,
	} {
		if got := input(a, parked).Tier(); got != want {
			t.Errorf("%+v is %s; want %s", a, got, want)
		}
		if got := input(a).Tier(); got != action.Critical {
			t.Errorf("%+v is %s in the air", a, got)
		}
	}
}

func TestWhatCouldFoolTheRulesOrThePilotIsCritical(t *testing.T) {
	copter := all(parked, func(in *Input) { in.State.Identity.Firmware = "ardupilot" })
	for i, c := range []struct {
		in   Input
		want action.Tier
	}{
		{input(action.Reboot{}, copter, charge(95)), action.Configure}, {input(action.Reboot{}, copter, charge(below(95.0))), action.Critical},
		{input(action.Reboot{}, copter, oldBattery), action.Critical}, {input(action.Reboot{}, parked, charge(40)), action.Configure},
		{input(action.Calibrate{Sensor: action.Gyroscope}, parked), action.Configure}, {input(action.Calibrate{Sensor: action.Level}, parked), action.Critical},
		{input(action.Calibrate{Sensor: action.AccelerometerQuick}, parked), action.Critical},
	} {
		if got := c.in.Tier(); got != c.want {
			t.Errorf("case %d, %s, is %s; want %s", i, c.in.Action.Name(), got, c.want)
		}
	}
}

func TestHomeMovesWithoutTheOperatorOnlyToKnownGround(t *testing.T) {
	to := func(north geo.Meters) action.SetHome { return action.SetHome{At: new(home.Offset(0, north))} }
	for want, inputs := range map[action.Tier][]Input{
		action.Configure: {input(to(40), parked, at(0, 40)), input(to(4), at(0, 40))},
		action.Critical:  {input(to(40), at(0, 40)), input(to(6), parked)},
	} {
		for i, in := range inputs {
			if got := in.Tier(); got != want {
				t.Errorf("case %d of the %s tier is %s", i, want, got)
			}
		}
	}
}
