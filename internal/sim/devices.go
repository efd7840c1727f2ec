package sim

import "mavgate/internal/sim/onboard"

var fitters []func(Config, *onboard.Hardware) onboard.Device

// fits declares a device, which may be nil for a vehicle that lacks it. A file calls it as `var _ = fits(...)`.
func fits(fit func(Config, *onboard.Hardware) onboard.Device) bool {
	fitters = append(fitters, fit)
	return true
}

func fitDevices(c Config, h *onboard.Hardware) (devices []onboard.Device) {
	for _, fit := range fitters {
		if d := fit(c, h); d != nil {
			devices = append(devices, d)
		}
	}
	return devices
}

// Inspect lets a test look at, or meddle with, the device of type T. It reports whether the vehicle has one.
func Inspect[T onboard.Device](c *Controls, look func(T)) (fitted bool) {
	c.with(func(*onboard.Hardware) {
		for _, d := range c.core.devices {
			if device, ok := d.(T); ok {
				look(device)
				fitted = true
			}
		}
	})
	return fitted
}
