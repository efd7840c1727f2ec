package sim

import (
	"mavgate/internal/sim/onboard"
	"mavgate/internal/sim/service"
)

var _ = fits(func(c Config, _ *onboard.Hardware) onboard.Device {
	if c.Firmware != PX4 {
		return nil
	}
	return &service.Power{}
})
