package sim

import "mavgate/internal/geo"

// Pad is where the vehicle starts.
func (c Config) Pad() Home {
	if c.Home != nil {
		return *c.Home
	}
	field := c.Firmware.profile().Field
	return Home{At: field.Origin, AMSL: geo.AMSL(field.AMSL)}
}
