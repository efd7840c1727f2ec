package safety

import (
	"math"

	"mavgate/internal/action"
)

var (
	_ = admit[action.SetServo](outputRange)
	_ = admit[action.SetActuator](outputRange, outputDormant)
	_ = admit[action.SetRelay](outputRange)
	_ = raise(func(in Input, a action.SetServo) action.Tier { return outputTier(in, a.Payload) })
	_ = raise(func(in Input, a action.SetActuator) action.Tier { return outputTier(in, a.Payload) })
	_ = raise(func(in Input, _ action.SetRelay) action.Tier { return outputTier(in, true) })

	_ = admit[action.Calibrate]()
	// These two take whatever slope the vehicle stands on for level, and need no person's hands.
	_ = raise(func(_ Input, a action.Calibrate) action.Tier {
		return criticalIf(a.Sensor == action.Level || a.Sensor == action.AccelerometerQuick)
	})
	_ = admit[action.InjectFailure]()
)

// Anything may be wired to an output that the owner has not given to a payload, a motor's controller included.
// And a payload's may be a release.
func outputTier(in Input, payload bool) action.Tier { return criticalIf(!payload || in.aloft()) }

// The ranges of outputs.
const (
	lastOutput, lastRelay       = 32, 16
	shortestPulse, longestPulse = 500, 2500
)

var outputRange = Rule{ID: "output.range", Refuses: "a servo, an actuator or a relay whose number or value is out of range",
	check: func(in Input) *refusal {
		outside := func(what string, v, least, most int) *refusal {
			if v >= least && v <= most {
				return nil
			}
			return refuse("give a value in that range", "%s is %d, outside %d to %d", what, v, least, most)
		}
		switch a := in.Action.(type) {
		case action.SetServo:
			if r := outside("the channel", a.Channel, 1, lastOutput); r != nil {
				return r
			}
			return outside("the pulse", a.Pulse, shortestPulse, longestPulse)
		case action.SetActuator:
			if !(math.Abs(a.Value) <= 1) { // negated, so NaN is refused
				return refuse("give a value in that range", "the value is %g, outside -1 to 1", a.Value)
			}
			return outside("the index", a.Index, 1, lastOutput)
		case action.SetRelay:
			return outside("the relay", a.Relay, 1, lastRelay)
		}
		return nil
	}}

var outputDormant = Rule{ID: "output.disarmed", Refuses: "an actuator on a disarmed PX4, which would move only at the next arming",
	check: func(in Input) *refusal {
		if _, ok := in.Action.(action.SetActuator); !ok || in.State.Identity.Firmware != "px4" || !in.State.Disarmed() {
			return nil
		}
		return refuse("set it once the vehicle is armed", "PX4 holds its outputs still while disarmed, and this one would jump at the next arming")
	}}

// OutputInRange refuses, before anything is asked of the vehicle about an output, a number or a value that none has.
func OutputInRange(a action.Action) error {
	if f := first([]Rule{outputRange}, Input{Action: a}); f != nil {
		return f
	}
	return nil
}
