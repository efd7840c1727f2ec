package action

import "fmt"

// Sensor is what a calibration is of.
type Sensor string

// The calibrations.
const (
	Gyroscope           Sensor = "gyroscope"
	Accelerometer       Sensor = "accelerometer"
	AccelerometerQuick  Sensor = "accelerometer_quick"
	Magnetometer        Sensor = "magnetometer"
	Level               Sensor = "level"
	Barometer           Sensor = "barometer"
	GimbalAccelerometer Sensor = "gimbal_accelerometer"
)

type (
	// Calibrate runs one of the firmware's calibrations to its end.
	Calibrate struct {
		Sensor Sensor `json:"sensor"`
	}
	// InjectFailure makes a part of the vehicle fail, or work again.
	InjectFailure struct {
		Unit string `json:"unit"`
		Type string `json:"type"`
		// Instance counts from 1, and 0 is all.
		Instance int `json:"instance"`
	}
)

// Name implements Action.
func (Calibrate) Name() string { return "calibrate_sensor" }

// Name implements Action.
func (InjectFailure) Name() string { return "inject_failure" }

// Summary implements Summarised.
func (c Calibrate) Summary() string {
	return fmt.Sprintf("replace the %q calibration, for which the vehicle must stand still and level unless it asks to be turned", c.Sensor)
}

// Summary implements Summarised.
func (f InjectFailure) Summary() string {
	which := fmt.Sprintf("%q number %d", f.Unit, f.Instance)
	if f.Instance == 0 {
		which = fmt.Sprintf("every %q", f.Unit)
	}
	if f.Type == "ok" {
		return "end the injected failure of " + which
	}
	return fmt.Sprintf("MAKE %s FAIL (%q), which can bring a real aircraft down", which, f.Type)
}

func (Calibrate) tier() Tier     { return Configure }
func (InjectFailure) tier() Tier { return Critical }

func (Calibrate) grounded() {}
