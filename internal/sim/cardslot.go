package sim

import (
	"slices"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/card"
	"mavgate/internal/sim/onboard"
)

var stockers []func(Config, *card.Card)

// stocks declares files that the autopilot serves over FTP. A file calls it as `var _ = stocks(...)`.
func stocks(put func(Config, *card.Card)) bool {
	stockers = append(stockers, put)
	return true
}

func (f Firmware) dialect() card.Dialect {
	if f == PX4 {
		return card.PX4
	}
	return card.ArduPilot
}

var _ = fits(func(c Config, _ *onboard.Hardware) onboard.Device {
	if slices.Contains(c.Without, "card") {
		return nil
	}
	files := card.New()
	for _, put := range stockers {
		put(c, files)
	}
	return card.NewServer(files, c.Firmware.dialect(), mav.MAV_COMP_ID_AUTOPILOT1)
})
