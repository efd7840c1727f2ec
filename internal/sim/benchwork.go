package sim

import (
	"fmt"
	"slices"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/ardupilot"
	"mavgate/internal/sim/card"
	"mavgate/internal/sim/onboard"
	"mavgate/internal/sim/service"
)

var (
	_ = fits(func(c Config, _ *onboard.Hardware) onboard.Device {
		if c.Firmware != PX4 {
			return nil
		}
		return &service.Power{}
	})
	_ = stocks(func(c Config, files *card.Card) {
		if c.Firmware == ArduPilot {
			files.Generate("@PARAM/param.pck", 0, ardupilot.PackedParams)
		}
	})
	_ = fits(func(Config, *onboard.Hardware) onboard.Device { return service.NewPeripheral() })
	_ = fitsPayload("outputs", service.NewOutputs)
	_ = fits(func(c Config, _ *onboard.Hardware) onboard.Device {
		return service.NewCalibration(c.Firmware == PX4, !slices.Contains(c.Without, "gimbal"))
	})
	_ = fitsPayload("failures", func(h *onboard.Hardware, px4 bool) onboard.Device {
		if px4 {
			return service.NewPX4Failures(h)
		}
		return service.NewCopterFailures(h)
	})
)

// PadParams adds parameters that do nothing, until there are as many as a real firmware has. They pack about as well as its own.
func (c *Controls) PadParams(total int) {
	const perFamily = 14
	c.with(func(h *onboard.Hardware) {
		for i := len(h.Params.Table); i < total; i++ {
			h.Params.Add(fmt.Sprintf("PAD%d_%c%04d", i/perFamily, 'A'+i%perFamily, i), mav.MAV_PARAM_TYPE_INT32, float64(i))
		}
	})
}
