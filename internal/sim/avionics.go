package sim

import (
	"slices"

	"mavgate/internal/sim/avionics"
	"mavgate/internal/sim/card"
	"mavgate/internal/sim/onboard"
)

var _ = fits(func(c Config, _ *onboard.Hardware) onboard.Device {
	return &avionics.Receivers{Relays: c.Firmware == PX4}
})

var _ = fits(func(c Config, _ *onboard.Hardware) onboard.Device {
	if c.Firmware != PX4 {
		return nil
	}
	return &avionics.Events{}
})

var _ = stocks(func(c Config, files *card.Card) {
	if c.Firmware == PX4 && !slices.Contains(c.Without, "metadata") {
		for path, data := range avionics.Files() {
			files.Put(path, data)
		}
	}
})
