package action

import "fmt"

type (
	// SetServo sets the pulse on one of ArduCopter's outputs.
	SetServo struct {
		Channel int `json:"channel"`
		Pulse   int `json:"pwm_us"`
		// Payload is set by the gate when the vehicle's parameters say that the output drives a payload.
		Payload bool `json:"payload"`
	}
	// SetActuator sets an output to a share of its range.
	SetActuator struct {
		Index int `json:"index"`
		// Value is from -1 to 1.
		Value float64 `json:"value"`
		// Payload is as in SetServo.
		Payload bool `json:"payload"`
	}
	// SetRelay switches a relay that has no function of the firmware's.
	SetRelay struct {
		// Relay counts from 1, as the parameters do.
		Relay int  `json:"relay"`
		On    bool `json:"on"`
	}
)

// Name implements Action.
func (SetServo) Name() string { return "set_servo" }

// Name implements Action.
func (SetActuator) Name() string { return "set_actuator" }

// Name implements Action.
func (SetRelay) Name() string { return "set_relay" }

const mayBeAMotor = "; mavgate cannot know what it drives, so IT MAY START A MOTOR or release a load"

// Summary implements Summarised.
func (s SetServo) Summary() string {
	return fmt.Sprintf("set output %d to %d microseconds", s.Channel, s.Pulse) + mayBeAMotor
}

// Summary implements Summarised.
func (s SetActuator) Summary() string {
	return fmt.Sprintf("set output %d to %g of its range from -1 to 1", s.Index, s.Value) + mayBeAMotor
}

// Summary implements Summarised.
func (s SetRelay) Summary() string {
	return fmt.Sprintf("switch relay %d to on=%t, which may release a load", s.Relay, s.On)
}

func (SetServo) tier() Tier    { return Fly }
func (SetActuator) tier() Tier { return Fly }
func (SetRelay) tier() Tier    { return Fly }
