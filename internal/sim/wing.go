package sim

import (
	"mavgate/internal/sim/onboard"
	"mavgate/internal/sim/vtol"
)

var _ = fits(func(c Config, _ *onboard.Hardware) onboard.Device {
	if c.Firmware != PX4 {
		return nil // ArduPilot's VTOLs run ArduPlane
	}
	return &vtol.Wing{}
})
