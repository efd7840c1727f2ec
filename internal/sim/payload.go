package sim

import (
	"slices"

	"mavgate/internal/sim/onboard"
	"mavgate/internal/sim/payload"
)

// PayloadDevices are the names that Config.Without takes for an autopilot that carries nothing, as in its SITL.
var PayloadDevices = []string{"camera", "shutter", "gimbal", "gripper", "winch", "buzzer"}

func fitsPayload[D onboard.Device](name string, build func(h *onboard.Hardware, px4 bool) D) bool {
	return fits(func(c Config, h *onboard.Hardware) onboard.Device {
		if slices.Contains(c.Without, name) {
			return nil
		}
		return build(h, c.Firmware == PX4)
	})
}

// The camera comes before the shutter, so that it is the one that a mission's items reach.
var (
	_ = fitsPayload("camera", payload.NewCamera)
	_ = fitsPayload("shutter", payload.NewShutter)
	_ = fitsPayload("gimbal", payload.NewGimbal)
	_ = fitsPayload("gripper", payload.NewGripper)
	_ = fitsPayload("winch", payload.NewWinch)
	_ = fitsPayload("buzzer", payload.NewBuzzer)
)
