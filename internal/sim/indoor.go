package sim

import "mavgate/internal/sim/onboard"

// SetIndoor changes Config.Indoor. The firmware must be rebooted afterwards.
func (c *Controls) SetIndoor(indoor bool) { c.with(func(h *onboard.Hardware) { h.Indoor = indoor }) }
